# Rows name this file without a selector: each job takes the one variant that agrees with it.
schema: 2
base:
  name: dsv4-fp4-b300-agentic
  fragments: [engines/sglang-single-node, models/dsv4-sglang-agentic]
  resources: {gpu_type: b300, gpus_per_node: 8}
  roles:
    agg:
      gpus: ${{ point.tp }}
      args:
        tensor-parallel-size: ${{ point.tp }}
        mem-fraction-static: 0.90

# TP4 and TP8 are tuned alike, so one variant serves both.
override_tp:
  benchmark: {env: {KV_OFFLOADING: none}}
  roles:
    agg:
      args:
        moe-runner-backend: flashinfer_mxfp4
        cuda-graph-max-bs-decode: ${{ point.conc * 2 }}

# The two DEP4 variants have one shape, so the KV_OFFLOADING label tells them apart.
override_dep4:
  benchmark: {env: {KV_OFFLOADING: none}}
  roles:
    agg:
      args: &dep4
        data-parallel-size: 4
        expert-parallel-size: 4
        enable-dp-attention: true
        moe-a2a-backend: deepep
        cuda-graph-max-bs-decode: 128

override_dep4_hicache:
  fragments: [features/sglang-hicache]
  benchmark: {env: {KV_OFFLOADING: dram}}
  roles:
    agg:
      args:
        <<: *dep4
        hicache-ratio: 4

override_dep8:
  benchmark: {env: {KV_OFFLOADING: none}}
  roles:
    agg:
      args:
        data-parallel-size: 8
        expert-parallel-size: 8
        enable-dp-attention: true
        moe-a2a-backend: deepep
        cuda-graph-max-bs-decode: 544
