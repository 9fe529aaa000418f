# Made by infx catalog model.
version: 1
name: nvidia/NVIDIA-Nemotron-3-Super-120B-A12B-NVFP4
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
quantization: nvfp4
bits: 4
features:
- bfloat16
- float32-states
- mtp
weights:
  embedding: {parameters: 536870912, bits: 16}
  head: {parameters: 536870912, bits: 4.5}
  experts: {parameters: 112742891520, bits: 4.5}
  shared: {parameters: 1761607680, bits: 4.5}
  copied: {parameters: 83886080, bits: 4.5}
  attention: {parameters: 4294967296, bits: 4.5}
  kv: {parameters: 16777216, bits: 4.5}
