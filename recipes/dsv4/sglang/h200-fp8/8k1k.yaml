# Two entries share this file. Rows with `spec-decoding: mtp` find the variant that speculates.
schema: 2
base:
  name: dsv4-fp8-h200-8k1k
  fragments: [engines/sglang-single-node]
  resources: {gpu_type: h200, gpus_per_node: 8}
  roles:
    agg:
      gpus: 8
      args:
        tensor-parallel-size: 8
        # The weights take about 0.91 of a GPU, and over 0.93 with the draft layers. The KV cache gets the rest.
        mem-fraction-static: 0.94
        # The experts are 4-bit, which Hopper has no native kernels for.
        moe-runner-backend: marlin
        chunked-prefill-size: 4096
        max-running-requests: ${{ point.conc }}
        # Random prompts share no prefix.
        disable-radix-cache: true

override_stp: {}

override_mtp:
  roles:
    agg:
      args:
        speculative-algorithm: EAGLE
        speculative-num-steps: 3
        speculative-eagle-topk: 1
        speculative-num-draft-tokens: 4
