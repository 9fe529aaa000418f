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
quant-method: modelopt
features:
- bfloat16
- mtp
weights:
  embedding: {parameters: 614596608, bits: 16}
  head: {parameters: 614596608, bits: 16}
  experts: {parameters: 224680476672, bits: 4.5}
  copied: {parameters: 48758784, bits: 4.5}
  attention: {parameters: 2340421632, bits: 16}
  kv: {parameters: 390070272, bits: 16}
