# Made by infx catalog model.
version: 1
name: sgl-project/DeepSeek-V4-Pro-FP8
architecture: DeepseekV4ForCausalLM
model-type: deepseek_ref
layers: 61
attention:
- compressed
heads: 128
experts: 384
expert-width: 3072
shared-width: 3072
positions: 1048576
rope-type: yarn
rope-factor: 16
rope-original: 65536
quantization: fp8
block: 128
blocked:
- shared
bits: 4
quant-method: fp8
window: 128
features:
- bfloat16
- mtp
weights:
  embedding: {parameters: 926679040, bits: 16}
  experts: {parameters: 1547396186112, bits: 4.25}
  shared: {parameters: 4029677568, bits: 8}
  copied: {parameters: 839516160, bits: 8}
  attention: {parameters: 17397972992, bits: 8}
