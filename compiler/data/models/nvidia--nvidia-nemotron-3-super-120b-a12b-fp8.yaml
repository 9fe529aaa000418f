# Made by infx catalog model.
version: 1
name: nvidia/NVIDIA-Nemotron-3-Super-120B-A12B-FP8
architecture: NemotronHForCausalLM
model-type: nemotron_h
layers: 88
attention:
- mamba
heads: 32
kv-heads: 2
linear-heads: 128
experts: 512
expert-width: 2688
shared-width: 5376
positions: 262144
quantization: fp8
bits: 8
parameters: 112742891520
features:
- mtp
