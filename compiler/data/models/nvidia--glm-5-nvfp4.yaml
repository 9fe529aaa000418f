# Made by infx catalog model.
version: 1
name: nvidia/GLM-5-NVFP4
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
quantization: nvfp4
bits: 4
parameters: 724775731200
features:
- mtp
