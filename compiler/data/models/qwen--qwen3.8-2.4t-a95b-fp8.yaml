# Made by infx catalog model.
version: 1
name: Qwen/Qwen3.8-2.4T-A95B-FP8
architecture: Qwen3_5MoeForCausalLM
model-type: qwen3_5_moe_text
layers: 92
attention:
- linear
heads: 64
kv-heads: 4
linear-heads: 128
linear-key-heads: 16
experts: 512
expert-width: 2048
shared-width: 2048
positions: 262144
quantization: fp8
block: 128
blocked:
- experts
bits: 8
quant-method: fp8
features:
- bfloat16
- float32-states
- mtp
weights:
  embedding: {parameters: 2034237440, bits: 16}
  head: {parameters: 2034237440, bits: 16}
  experts: {parameters: 2370821947392, bits: 8}
  shared: {parameters: 4630511616, bits: 8}
  copied: {parameters: 385875968, bits: 8}
  attention: {parameters: 39359348736, bits: 9.882}
  kv: {parameters: 385875968, bits: 16}
