# Made by infx catalog model.
version: 1
name: meta-llama/Meta-Llama-3.1-8B
architecture: LlamaForCausalLM
model-type: llama
layers: 32
heads: 32
kv-heads: 8
dense-width: 14336
positions: 131072
rope-type: llama3
rope-factor: 8.0
rope-original: 8192
quantization: none
bits: 16
features:
- bfloat16
weights:
  embedding: {parameters: 525336576, bits: 16}
  head: {parameters: 525336576, bits: 16}
  dense: {parameters: 5637144576, bits: 16}
  attention: {parameters: 1073741824, bits: 16}
  kv: {parameters: 268435456, bits: 16}
