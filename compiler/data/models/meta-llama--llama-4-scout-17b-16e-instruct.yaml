# Made by infx catalog model.
version: 1
name: meta-llama/Llama-4-Scout-17B-16E-Instruct
architecture: Llama4ForConditionalGeneration
model-type: llama4
layers: 48
heads: 40
kv-heads: 8
experts: 16
expert-width: 8192
positions: 10485760
rope-type: llama3
rope-factor: 16.0
rope-original: 8192
quantization: none
bits: 16
features:
- bfloat16
weights:
  embedding: {parameters: 1034485760, bits: 16}
  experts: {parameters: 96636764160, bits: 16}
  copied: {parameters: 3932160, bits: 16}
  attention: {parameters: 2516582400, bits: 16}
  kv: {parameters: 503316480, bits: 16}
