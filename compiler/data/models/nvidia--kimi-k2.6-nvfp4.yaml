# Made by infx catalog model.
version: 1
name: nvidia/Kimi-K2.6-NVFP4
architecture: KimiK25ForConditionalGeneration
model-type: kimi_k25
layers: 61
attention:
- mla
heads: 64
dense-width: 18432
experts: 384
expert-width: 2048
shared-width: 2048
positions: 262144
rope-type: yarn
rope-factor: 64.0
rope-original: 4096
quantization: nvfp4
bits: 4
parameters: 1014686023680
quant-method: modelopt
features:
- vision
- no-mtp
