# Made by infx catalog model.
version: 1
name: Qwen/Qwen3-32B-FP8
architecture: Qwen3ForCausalLM
model-type: qwen3
layers: 64
heads: 64
kv-heads: 8
dense-width: 25600
positions: 40960
quantization: fp8
block: 128
blocked:
- dense
bits: 8
quant-method: fp8
features:
- bfloat16
weights:
  embedding: {parameters: 777912320, bits: 16}
  head: {parameters: 777912320, bits: 16}
  dense: {parameters: 25165824000, bits: 8}
  attention: {parameters: 5368709120, bits: 8}
  kv: {parameters: 671088640, bits: 8}
