# Made by infx catalog model.
version: 1
name: meta-llama/Meta-Llama-3.1-8B
architecture: LlamaForCausalLM
model-type: llama
layers: 32
heads: 32
kv-heads: 8
dense-width: 14336
positions: 131072
rope-type: llama3
rope-factor: 8.0
rope-original: 8192
quantization: none
bits: 16
parameters: 6979321856
