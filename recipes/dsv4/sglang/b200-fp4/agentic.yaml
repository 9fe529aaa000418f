# Rows name this file without a selector: each job takes the one variant that agrees with it.
schema: 2
base:
  name: dsv4-fp4-b200-agentic
  fragments: [engines/sglang-single-node, models/dsv4-sglang-agentic]
  resources: {gpu_type: b200, gpus_per_node: 8}
  roles:
    agg:
      gpus: 8
      args:
        tensor-parallel-size: 8
        mem-fraction-static: 0.88
        moe-runner-backend: flashinfer_mxfp4
        # Capture graphs for every batch that can be admitted, and no larger.
        cuda-graph-max-bs-decode: ${{ point.conc * 2 }}

# The two TP8 variants have one shape, so the KV_OFFLOADING label tells them apart.
override_tp8:
  benchmark: {env: {KV_OFFLOADING: none}}

override_tp8_hicache:
  fragments: [features/sglang-hicache]
  benchmark: {env: {KV_OFFLOADING: dram}}
  roles:
    agg:
      args:
        hicache-ratio: 2

override_dep8_hicache:
  fragments: [features/sglang-hicache]
  benchmark: {env: {KV_OFFLOADING: dram}}
  roles:
    agg:
      args:
        data-parallel-size: 8
        expert-parallel-size: 8
        enable-dp-attention: true
        moe-a2a-backend: deepep
        # null deletes a key of `base`, which leaves the choice to SGLang.
        moe-runner-backend: null
        hicache-ratio: 6
