# Made by infx catalog model.
version: 1
name: zai-org/GLM-5-FP8
architecture: GlmMoeDsaForCausalLM
model-type: glm_moe_dsa
layers: 78
attention:
- dsa
heads: 64
dense-width: 12288
experts: 256
expert-width: 2048
shared-width: 2048
positions: 202752
quantization: fp8
block: 128
blocked:
- dense
- experts
- shared
bits: 8
parameters: 724775731200
quant-method: fp8
features:
- mtp
