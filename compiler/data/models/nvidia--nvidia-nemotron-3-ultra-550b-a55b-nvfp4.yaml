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
features:
- bfloat16
- float32-states
- mtp
weights:
  embedding: {parameters: 1073741824, bits: 16}
  head: {parameters: 1073741824, bits: 4.5}
  experts: {parameters: 515396075520, bits: 4.5}
  shared: {parameters: 8053063680, bits: 4.5}
  copied: {parameters: 201326592, bits: 4.5}
  attention: {parameters: 20937965568, bits: 4.5}
  kv: {parameters: 50331648, bits: 4.5}
