# Made by infx catalog model.
version: 1
name: deepseek-ai/DeepSeek-V2-Lite
architecture: DeepseekV2ForCausalLM
model-type: deepseek_v2
layers: 27
attention:
- mla
heads: 16
dense-width: 10944
experts: 64
expert-width: 1408
shared-width: 2816
positions: 163840
rope-type: yarn
rope-factor: 40
rope-original: 4096
quantization: none
bits: 16
features:
- bfloat16
weights:
  embedding: {parameters: 209715200, bits: 16}
  head: {parameters: 209715200, bits: 16}
  experts: {parameters: 14394851328, bits: 16}
  shared: {parameters: 449839104, bits: 16}
  copied: {parameters: 35258368, bits: 16}
  dense: {parameters: 67239936, bits: 16}
  attention: {parameters: 339738624, bits: 16}
