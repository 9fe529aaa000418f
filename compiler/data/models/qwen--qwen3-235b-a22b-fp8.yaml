# Made by infx catalog model.
version: 1
name: Qwen/Qwen3-235B-A22B-FP8
architecture: Qwen3MoeForCausalLM
model-type: qwen3_moe
layers: 94
heads: 64
kv-heads: 4
experts: 128
expert-width: 1536
positions: 40960
quantization: fp8
block: 128
blocked:
- experts
bits: 8
quant-method: fp8
features:
- bfloat16
weights:
  embedding: {parameters: 622329856, bits: 16}
  head: {parameters: 622329856, bits: 16}
  experts: {parameters: 227096395776, bits: 8}
  copied: {parameters: 49283072, bits: 8}
  attention: {parameters: 6308233216, bits: 8}
  kv: {parameters: 394264576, bits: 8}
