# Made by infx catalog model.
version: 1
name: deepseek-ai/DeepSeek-V4.1-Flash
architecture: DeepseekV41ForCausalLM
model-type: deepseek_v41
layers: 40
attention:
- compressed
heads: 64
experts: 384
expert-width: 2304
shared-width: 2304
positions: 1048576
rope-type: yarn
rope-factor: 16
rope-original: 65536
quantization: fp8
block: 32
blocked:
- shared
bits: 4
quant-method: fp8
window: 128
features:
- vision
- bfloat16
- mtp
draft-block: 5
weights:
  embedding: {parameters: 661913600, bits: 16}
  head: {parameters: 661913600, bits: 16}
  experts: {parameters: 543581798400, bits: 4.25}
  shared: {parameters: 1415577600, bits: 8}
  copied: {parameters: 340787200, bits: 8}
  attention: {parameters: 4697620480, bits: 8}
