# Made by infx catalog model.
version: 1
name: MiniMaxAI/MiniMax-M3
architecture: MiniMaxM3ForCausalLM
model-type: minimax_m3
layers: 60
heads: 64
kv-heads: 4
dense-width: 12288
experts: 128
expert-width: 3072
shared-width: 3072
positions: 1048576
quantization: none
bits: 16
features:
- bfloat16
- mtp
weights:
  embedding: {parameters: 1229193216, bits: 16}
  head: {parameters: 1229193216, bits: 16}
  experts: {parameters: 413122166784, bits: 16}
  shared: {parameters: 3227516928, bits: 16}
  copied: {parameters: 44826624, bits: 16}
  dense: {parameters: 679477248, bits: 16}
  attention: {parameters: 6039797760, bits: 16}
  kv: {parameters: 377487360, bits: 16}
