# Made by infx catalog model.
version: 1
name: zai-org/GLM-5.2-FP8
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
positions: 1048576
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
- shared-index
- mtp
weights:
  embedding: {parameters: 951582720, bits: 16}
  head: {parameters: 951582720, bits: 16}
  experts: {parameters: 724775731200, bits: 8}
  shared: {parameters: 2831155200, bits: 8}
  copied: {parameters: 1375469568, bits: 8}
  dense: {parameters: 679477248, bits: 8}
  attention: {parameters: 11614027776, bits: 8}
