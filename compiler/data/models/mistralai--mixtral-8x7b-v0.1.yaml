# Made by infx catalog model.
version: 1
name: mistralai/Mixtral-8x7B-v0.1
architecture: MixtralForCausalLM
model-type: mixtral
layers: 32
heads: 32
kv-heads: 8
experts: 8
expert-width: 14336
positions: 32768
quantization: none
bits: 16
features:
- bfloat16
weights:
  embedding: {parameters: 131072000, bits: 16}
  head: {parameters: 131072000, bits: 16}
  experts: {parameters: 45097156608, bits: 16}
  copied: {parameters: 1048576, bits: 16}
  attention: {parameters: 1073741824, bits: 16}
  kv: {parameters: 268435456, bits: 16}
