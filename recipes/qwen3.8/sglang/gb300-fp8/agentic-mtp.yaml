# This project has no acceptance curves, so the job measures the draft layers' real acceptance.
schema: 2
name: qwen3.8-fp8-gb300-agentic-mtp
fragments: [engines/sglang-disagg, frontends/dynamo, hardware/nvl72]
resources: {gpu_type: gb300}
roles:
  prefill:
    nodes: 1
    workers: 1
    gpus: 4
    args:
      # Prefill speculates too, so that it hands over the draft layers' KV cache.
      <<: &both
        tensor-parallel-size: 4
        mem-fraction-static: 0.85
        speculative-algorithm: NEXTN
        speculative-num-steps: 3
        speculative-eagle-topk: 1
        speculative-num-draft-tokens: 4
      enable-hierarchical-cache: true
      # Each rank has its own host pool: its share of the row's dram-utilization.
      hicache-size: "@dram.per-gpu-gb"
  decode:
    nodes: 1
    workers: 1
    gpus: 4
    args:
      <<: *both
      max-running-requests: ${{ point.conc * 2 }}
      cuda-graph-max-bs-decode: ${{ point.conc * 2 }}
