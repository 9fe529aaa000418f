# Made by infx catalog model.
version: 1
name: moonshotai/Kimi-K3.1-Pro
architecture: KimiK31ForConditionalGeneration
model-type: kimi_k31
layers: 93
attention:
- dsa
- kda
heads: 96
linear-heads: 96
dense-width: 33792
experts: 896
expert-width: 3072
shared-width: 6144
positions: 1048576
quantization: mxfp4
bits: 4
quant-method: compressed-tensors
features:
- vision
- bfloat16
weights:
  embedding: {parameters: 1174405120, bits: 16}
  head: {parameters: 1174405120, bits: 16}
  experts: {parameters: 2722740830208, bits: 4.25}
  shared: {parameters: 12155092992, bits: 16}
  copied: {parameters: 954204160, bits: 8.724}
  dense: {parameters: 726663168, bits: 4.25}
  attention: {parameters: 27405582336, bits: 16}
