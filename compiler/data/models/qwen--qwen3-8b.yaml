# Made by infx catalog model.
version: 1
name: Qwen/Qwen3-8B
architecture: Qwen3ForCausalLM
model-type: qwen3
layers: 36
heads: 32
kv-heads: 8
dense-width: 12288
positions: 40960
quantization: none
bits: 16
features:
- bfloat16
weights:
  embedding: {parameters: 622329856, bits: 16}
  head: {parameters: 622329856, bits: 16}
  dense: {parameters: 5435817984, bits: 16}
  attention: {parameters: 1207959552, bits: 16}
  kv: {parameters: 301989888, bits: 16}
