# Made by infx catalog model.
version: 1
name: nvidia/MiniMax-M2.5-NVFP4
architecture: MiniMaxM2ForCausalLM
model-type: minimax_m2
layers: 62
heads: 48
kv-heads: 8
experts: 256
expert-width: 1536
positions: 196608
quantization: nvfp4
bits: 4
parameters: 224680476672
quant-method: modelopt
features:
- mtp
