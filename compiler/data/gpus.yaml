# The GPU types that the checks know.
#
#   memory-mib  the device's total as nvidia-smi reports it, the largest where reports differ;
#               nominal for AMD; for a type that is sold in several sizes, the largest
#   capability  CUDA's compute capability without its dot; a GPU without one is no CUDA device

a100: {memory-mib: 81920, generation: ampere, capability: 80}
l4: {memory-mib: 24576, generation: ada, capability: 89}
l20: {memory-mib: 49140, generation: ada, capability: 89}
l40: {memory-mib: 49140, generation: ada, capability: 89}
l40s: {memory-mib: 49140, generation: ada, capability: 89}
h20: {memory-mib: 143771, generation: hopper, capability: 90}
h800: {memory-mib: 81559, generation: hopper, capability: 90}
gh200: {memory-mib: 146831, generation: hopper, capability: 90}
h100: {memory-mib: 81559, generation: hopper, capability: 90}
h200: {memory-mib: 143771, generation: hopper, capability: 90}
b200: {memory-mib: 183359, generation: blackwell, capability: 100}
gb200: {memory-mib: 189471, generation: blackwell, capability: 100}
b300: {memory-mib: 275040, generation: blackwell, capability: 103}
gb300: {memory-mib: 284208, generation: blackwell, capability: 103}
rtx5090: {memory-mib: 32768, generation: blackwell, capability: 120}
rtx6000pro: {memory-mib: 97887, generation: blackwell, capability: 120}
rtxpro6000: {memory-mib: 97887, generation: blackwell, capability: 120}
mi300x: {memory-mib: 196608, generation: cdna3}
mi325x: {memory-mib: 262144, generation: cdna3}
mi350x: {memory-mib: 294912, generation: cdna4}
mi355x: {memory-mib: 294912, generation: cdna4}
