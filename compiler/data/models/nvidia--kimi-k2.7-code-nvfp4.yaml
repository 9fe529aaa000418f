# Made by infx catalog model.
version: 1
name: nvidia/Kimi-K2.7-Code-NVFP4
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
quant-method: modelopt
features:
- vision
- bfloat16
- no-mtp
weights:
  embedding: {parameters: 1174405120, bits: 16}
  head: {parameters: 1174405120, bits: 16}
  experts: {parameters: 1014686023680, bits: 4.5}
  shared: {parameters: 2642411520, bits: 16}
  copied: {parameters: 1088618496, bits: 14.095}
  dense: {parameters: 396361728, bits: 4.5}
  attention: {parameters: 5244977152, bits: 15.811}
