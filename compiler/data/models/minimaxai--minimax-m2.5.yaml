# Made by infx catalog model.
version: 1
name: MiniMaxAI/MiniMax-M2.5
architecture: MiniMaxM2ForCausalLM
model-type: minimax_m2
layers: 62
heads: 48
kv-heads: 8
experts: 256
expert-width: 1536
positions: 196608
quantization: fp8
block: 128
blocked:
- experts
bits: 8
quant-method: fp8
features:
- mtp
weights:
  embedding: {parameters: 614596608, bits: 16}
  head: {parameters: 614596608, bits: 16}
  experts: {parameters: 224680476672, bits: 8}
  copied: {parameters: 48758784, bits: 8}
  attention: {parameters: 2340421632, bits: 8}
  kv: {parameters: 390070272, bits: 8}
