# GB200 and GB300 racks: four GPUs to a node, with NVLink between the nodes.
resources:
  gpus_per_node: 4
# Top-level `environment` reaches every role, and beats a role's own env.
environment:
  NCCL_MNNVL_ENABLE: "1"
  NCCL_CUMEM_ENABLE: "1"
