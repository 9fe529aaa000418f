# Made by infx catalog model.
version: 1
name: Qwen/Qwen3.5-397B-A17B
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
quantization: none
bits: 16
features:
- vision
- bfloat16
- float32-states
- mtp
weights:
  embedding: {parameters: 1017118720, bits: 16}
  head: {parameters: 1017118720, bits: 16}
  experts: {parameters: 386547056640, bits: 16}
  shared: {parameters: 754974720, bits: 16}
  copied: {parameters: 125829120, bits: 16}
  attention: {parameters: 6794772480, bits: 16}
  kv: {parameters: 62914560, bits: 16}
