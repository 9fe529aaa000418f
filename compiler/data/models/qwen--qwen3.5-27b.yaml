# Made by infx catalog model.
version: 1
name: Qwen/Qwen3.5-27B
architecture: Qwen3_5ForConditionalGeneration
model-type: qwen3_5
layers: 64
attention:
- linear
heads: 24
kv-heads: 4
linear-heads: 48
linear-key-heads: 16
dense-width: 17408
positions: 262144
quantization: none
bits: 16
features:
- vision
- bfloat16
- float32-states
- mtp
weights:
  embedding: {parameters: 1271398400, bits: 16}
  head: {parameters: 1271398400, bits: 16}
  dense: {parameters: 17112760320, bits: 16}
  attention: {parameters: 7046430720, bits: 16}
  kv: {parameters: 167772160, bits: 16}
