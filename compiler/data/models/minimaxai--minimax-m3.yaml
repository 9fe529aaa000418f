# Made by infx catalog model.
version: 1
name: MiniMaxAI/MiniMax-M3
architecture: MiniMaxM3ForCausalLM
model-type: minimax_m3
layers: 60
heads: 64
kv-heads: 4
dense-width: 12288
experts: 128
expert-width: 3072
shared-width: 3072
positions: 1048576
quantization: none
bits: 16
parameters: 413122166784
features:
- mtp
