# Made by infx catalog model.
version: 1
name: nvidia/NVIDIA-Nemotron-3-Ultra-550B-A55B-NVFP4
architecture: NemotronHForCausalLM
model-type: nemotron_h
layers: 108
attention:
- mamba
heads: 64
kv-heads: 2
linear-heads: 256
experts: 512
expert-width: 5120
shared-width: 10240
positions: 262144
quantization: nvfp4
bits: 4
parameters: 515396075520
features:
- mtp
