# Made by infx catalog model.
version: 1
name: nvidia/Qwen3.5-397B-A17B-NVFP4
architecture: Qwen3_5MoeForConditionalGeneration
model-type: qwen3_5_moe
layers: 60
attention:
- linear
heads: 32
kv-heads: 2
linear-heads: 64
linear-key-heads: 16
experts: 512
expert-width: 1024
shared-width: 1024
positions: 262144
quantization: nvfp4
bits: 4
quant-method: modelopt
features:
- vision
- bfloat16
- float32-states
- mtp
weights:
  embedding: {parameters: 1017118720, bits: 16}
  head: {parameters: 1017118720, bits: 16}
  experts: {parameters: 386547056640, bits: 4.5}
  shared: {parameters: 754974720, bits: 16}
  copied: {parameters: 125829120, bits: 4.5}
  attention: {parameters: 6794772480, bits: 16}
  kv: {parameters: 62914560, bits: 16}
