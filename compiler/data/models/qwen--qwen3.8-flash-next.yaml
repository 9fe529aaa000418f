# Made by infx catalog model.
version: 1
name: Qwen/Qwen3.8-Flash-Next
architecture: Qwen4ExpForConditionalGeneration
model-type: qwen4_exp
layers: 48
attention:
- linear
heads: 24
kv-heads: 2
linear-heads: 48
linear-key-heads: 16
experts: 512
expert-width: 640
shared-width: 640
positions: 262144
quantization: none
bits: 16
features:
- vision
- mtp
weights:
  embedding: {parameters: 635699200, bits: 16}
  head: {parameters: 635699200, bits: 16}
  experts: {parameters: 120795955200, bits: 16}
  shared: {parameters: 235929600, bits: 16}
  copied: {parameters: 62914560, bits: 16}
  attention: {parameters: 2453667840, bits: 16}
  kv: {parameters: 31457280, bits: 16}
