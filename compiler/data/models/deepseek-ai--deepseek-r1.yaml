# Made by infx catalog model.
version: 1
name: deepseek-ai/DeepSeek-R1
architecture: DeepseekV3ForCausalLM
model-type: deepseek_v3
layers: 61
attention:
- mla
heads: 128
dense-width: 18432
experts: 256
expert-width: 2048
shared-width: 2048
positions: 163840
rope-type: yarn
rope-factor: 40
rope-original: 4096
quantization: fp8
block: 128
blocked:
- dense
- experts
- shared
bits: 8
parameters: 653908770816
quant-method: fp8
features:
- mtp
