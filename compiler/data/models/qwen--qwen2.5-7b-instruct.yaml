# Made by infx catalog model.
version: 1
name: Qwen/Qwen2.5-7B-Instruct
architecture: Qwen2ForCausalLM
model-type: qwen2
layers: 28
heads: 28
kv-heads: 4
dense-width: 18944
positions: 32768
quantization: none
bits: 16
features:
- bfloat16
weights:
  embedding: {parameters: 544997376, bits: 16}
  head: {parameters: 544997376, bits: 16}
  dense: {parameters: 5703204864, bits: 16}
  attention: {parameters: 719323136, bits: 16}
  kv: {parameters: 102760448, bits: 16}
