# Made by infx catalog model.
version: 1
name: example/House
architecture: HouseForCausalLM
layers: 2
heads: 12
dense-width: 256
positions: 32768
quantization: none
bits: 16
parameters: 184320
