# The GPU types that the checks know.
#
#   memory-mib  the device's total as nvidia-smi reports it, the largest where reports differ;
#               nominal for AMD
#   capability  CUDA's compute capability without its dot; a GPU without one is no CUDA device

h100: {memory-mib: 81559, generation: hopper, capability: 90}
h200: {memory-mib: 143771, generation: hopper, capability: 90}
b200: {memory-mib: 183359, generation: blackwell, capability: 100}
gb200: {memory-mib: 189471, generation: blackwell, capability: 100}
b300: {memory-mib: 275040, generation: blackwell, capability: 103}
gb300: {memory-mib: 284208, generation: blackwell, capability: 103}
mi300x: {memory-mib: 196608, generation: cdna3}
mi325x: {memory-mib: 262144, generation: cdna3}
mi355x: {memory-mib: 294912, generation: cdna4}
