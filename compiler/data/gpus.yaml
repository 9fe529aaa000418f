# The GPU types that the checks know.
#
#   memory-mib  the device's total as nvidia-smi reports it, the largest where reports differ;
#               nominal for AMD
#   cuda        false where SGLang's rules for other devices apply

h100: {memory-mib: 81559, cuda: true}
h200: {memory-mib: 143771, cuda: true}
b200: {memory-mib: 183359, cuda: true}
gb200: {memory-mib: 189471, cuda: true}
b300: {memory-mib: 275040, cuda: true}
gb300: {memory-mib: 284208, cuda: true}
mi300x: {memory-mib: 196608, cuda: false}
mi325x: {memory-mib: 262144, cuda: false}
mi355x: {memory-mib: 294912, cuda: false}
