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
experts: 512
expert-width: 1024
shared-width: 1024
positions: 262144
quantization: none
bits: 16
parameters: 386547056640
features:
- vision
- mtp
