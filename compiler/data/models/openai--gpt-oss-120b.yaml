# Made by infx catalog model.
version: 1
name: openai/gpt-oss-120b
architecture: GptOssForCausalLM
model-type: gpt_oss
layers: 36
heads: 64
kv-heads: 8
experts: 128
expert-width: 2880
positions: 131072
rope-type: yarn
rope-factor: 32.0
rope-original: 4096
quantization: mxfp4
bits: 4
quant-method: mxfp4
window: 128
features:
- sinks
weights:
  embedding: {parameters: 579133440, bits: 16}
  head: {parameters: 579133440, bits: 16}
  experts: {parameters: 114661785600, bits: 4.25}
  copied: {parameters: 13271040, bits: 4.25}
  attention: {parameters: 849346560, bits: 16}
  kv: {parameters: 106168320, bits: 16}
