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
parameters: 31205621760
quant-method: fp8
