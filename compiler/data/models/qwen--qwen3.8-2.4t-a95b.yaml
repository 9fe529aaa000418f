# Made by infx catalog model.
version: 1
name: Qwen/Qwen3.8-2.4T-A95B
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
quantization: none
bits: 16
features:
- bfloat16
- float32-states
- mtp
weights:
  embedding: {parameters: 2034237440, bits: 16}
  head: {parameters: 2034237440, bits: 16}
  experts: {parameters: 2370821947392, bits: 16}
  shared: {parameters: 4630511616, bits: 16}
  copied: {parameters: 385875968, bits: 16}
  attention: {parameters: 39359348736, bits: 16}
  kv: {parameters: 385875968, bits: 16}
