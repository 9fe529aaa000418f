# Made by infx catalog model.
version: 1
name: nvidia/MiniMax-M3-NVFP4
architecture: MiniMaxM3SparseForConditionalGeneration
model-type: minimax_m3_vl
layers: 60
heads: 64
kv-heads: 4
dense-width: 12288
experts: 128
expert-width: 3072
shared-width: 3072
positions: 1048576
quantization: nvfp4
bits: 4
quant-method: modelopt
features:
- vision
- bfloat16
- mtp
weights:
  embedding: {parameters: 1229193216, bits: 16}
  head: {parameters: 1229193216, bits: 16}
  experts: {parameters: 413122166784, bits: 4.5}
  shared: {parameters: 3227516928, bits: 4.5}
  copied: {parameters: 44826624, bits: 4.5}
  dense: {parameters: 679477248, bits: 4.5}
  attention: {parameters: 6039797760, bits: 4.5}
  kv: {parameters: 377487360, bits: 4.5}
