# Made by infx catalog model.
version: 1
name: openai/gpt-oss-20b
architecture: GptOssForCausalLM
model-type: gpt_oss
layers: 24
heads: 64
kv-heads: 8
experts: 32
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
  experts: {parameters: 19110297600, bits: 4.25}
  copied: {parameters: 2211840, bits: 4.25}
  attention: {parameters: 566231040, bits: 16}
  kv: {parameters: 70778880, bits: 16}
