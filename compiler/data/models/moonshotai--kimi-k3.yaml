# Made by infx catalog model.
version: 1
name: moonshotai/Kimi-K3
architecture: KimiK3ForConditionalGeneration
model-type: kimi_k3
layers: 93
attention:
- mla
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
parameters: 2722740830208
quant-method: compressed-tensors
features:
- vision
- no-mtp
