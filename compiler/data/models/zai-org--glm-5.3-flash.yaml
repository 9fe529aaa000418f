# Made by infx catalog model.
version: 1
name: zai-org/GLM-5.3-Flash
architecture: Glm5NextForConditionalGeneration
model-type: glm5_next
layers: 45
attention:
- dsa
- kda
heads: 64
linear-heads: 64
dense-width: 12288
experts: 288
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
- vision
- bfloat16
- mtp
weights:
  embedding: {parameters: 634388480, bits: 16}
  head: {parameters: 634388480, bits: 16}
  experts: {parameters: 304405807104, bits: 8}
  shared: {parameters: 1056964608, bits: 8}
  copied: {parameters: 141819904, bits: 10.794}
  dense: {parameters: 452984832, bits: 8}
  attention: {parameters: 5762973696, bits: 8}
