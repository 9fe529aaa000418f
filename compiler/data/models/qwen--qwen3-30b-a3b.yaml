# Made by infx catalog model.
version: 1
name: Qwen/Qwen3-30B-A3B
architecture: Qwen3MoeForCausalLM
model-type: qwen3_moe
layers: 48
heads: 32
kv-heads: 4
experts: 128
expert-width: 768
positions: 40960
quantization: none
bits: 16
features:
- bfloat16
weights:
  embedding: {parameters: 311164928, bits: 16}
  head: {parameters: 311164928, bits: 16}
  experts: {parameters: 28991029248, bits: 16}
  copied: {parameters: 12582912, bits: 16}
  attention: {parameters: 805306368, bits: 16}
  kv: {parameters: 100663296, bits: 16}
