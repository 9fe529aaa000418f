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
quant-method: fp8
features:
- bfloat16
- mtp
weights:
  embedding: {parameters: 926679040, bits: 16}
  head: {parameters: 926679040, bits: 16}
  experts: {parameters: 653908770816, bits: 8}
  shared: {parameters: 2554331136, bits: 8}
  copied: {parameters: 1029898240, bits: 8}
  dense: {parameters: 1189085184, bits: 8}
  attention: {parameters: 10489954304, bits: 8}
