# Made by infx catalog model.
version: 1
name: deepseek-ai/DeepSeek-V4-Flash
architecture: DeepseekV4ForCausalLM
model-type: deepseek_v4
layers: 43
attention:
- compressed
heads: 64
experts: 256
expert-width: 2048
shared-width: 2048
positions: 1048576
rope-type: yarn
rope-factor: 16
rope-original: 65536
quantization: fp8
block: 128
blocked:
- shared
bits: 4
quant-method: fp8
window: 128
features:
- bfloat16
- mtp
weights:
  embedding: {parameters: 529530880, bits: 16}
  head: {parameters: 529530880, bits: 16}
  experts: {parameters: 277025390592, bits: 4.25}
  shared: {parameters: 1082130432, bits: 8}
  copied: {parameters: 225443840, bits: 8}
  attention: {parameters: 4328521728, bits: 8}
