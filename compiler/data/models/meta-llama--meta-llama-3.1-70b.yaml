# Made by infx catalog model.
version: 1
name: meta-llama/Meta-Llama-3.1-70B
architecture: LlamaForCausalLM
model-type: llama
layers: 80
heads: 64
kv-heads: 8
dense-width: 28672
positions: 131072
rope-type: llama3
rope-factor: 8.0
rope-original: 8192
quantization: none
bits: 16
features:
- bfloat16
weights:
  embedding: {parameters: 1050673152, bits: 16}
  head: {parameters: 1050673152, bits: 16}
  dense: {parameters: 56371445760, bits: 16}
  attention: {parameters: 10737418240, bits: 16}
  kv: {parameters: 1342177280, bits: 16}
