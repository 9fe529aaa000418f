# A multi-node row names its variant. `base` holds what they share, and no row selects it.
schema: 2
base:
  name: dsr1-fp8-gb200-8k1k
  fragments: [engines/sglang-disagg, frontends/dynamo, hardware/nvl72]
  resources: {gpu_type: gb200}
  roles:
    prefill:
      nodes: 2
      workers: 1
      gpus: 8
      args:
        <<: &both
          attention-backend: trtllm_mla
          context-length: ${{ point.max_model_len }}
          # Random prompts share no prefix.
          disable-radix-cache: true
        tensor-parallel-size: 8
        mem-fraction-static: 0.75
    decode:
      args:
        <<: *both
        mem-fraction-static: 0.82
  benchmark:
    env:
      # srtctl mounts the staged checkpoint here, so the client needs no download.
      TOKENIZER: /model

# Low latency: many decode workers with tiny batches, on 2 + 14 nodes.
# Each list is an axis: [0] takes the first items and [1] the second. Other values go to both.
zip_override_lowlat:
  roles:
    prefill:
      args:
        chunked-prefill-size: [8192, 16384]
    decode:
      nodes: 14
      workers: 7
      gpus: 8
      args:
        tensor-parallel-size: 8
        max-running-requests: [2, 4]
        cuda-graph-max-bs-decode: [2, 4]

# Throughput: one wide decode worker, on 2 + 4 nodes.
override_dep16:
  roles:
    decode:
      nodes: 4
      workers: 1
      gpus: 16
      args:
        tensor-parallel-size: 16
        data-parallel-size: 16
        expert-parallel-size: 16
        enable-dp-attention: true
        moe-a2a-backend: deepep
        # One job runs all of a multi-node fixed-sequence row, so here point.conc is a list.
        max-running-requests: ${{ point.conc | max }}
