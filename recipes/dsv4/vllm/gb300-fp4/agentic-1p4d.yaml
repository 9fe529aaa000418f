schema: 2
name: dsv4-fp4-gb300-agentic-1p4d
fragments: [frontends/dynamo, hardware/nvl72]
resources: {gpu_type: gb300}
engine: {type: vllm, connector: nixl}
roles:
  # vLLM spells DEP4 as TP 1 and DP 4. The row says tp: 4, because it counts the worker's GPUs.
  prefill:
    nodes: 1
    workers: 1
    gpus: 4
    args:
      <<: &both
        served-model-name: ${{ point.model }}
        trust-remote-code: true
        enable-prefix-caching: true
        # Both sides of a KV transfer must agree on these two.
        kv-cache-dtype: fp8
        block-size: 256
      tensor-parallel-size: 1
      data-parallel-size: 4
      enable-expert-parallel: true
      max-num-batched-tokens: 16384
  decode:
    nodes: 8
    workers: 4
    gpus: 8
    args:
      <<: *both
      tensor-parallel-size: 8
      # Twice a worker's even share, since sessions do not spread evenly.
      max-num-seqs: ${{ point.conc * 2 // point.decode.num_worker }}
