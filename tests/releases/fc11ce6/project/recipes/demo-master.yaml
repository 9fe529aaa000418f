qwen3-fp8-h200-sglang:
  image: lmsysorg/sglang:v0.5.17-cu130
  model: Qwen/Qwen3-32B-FP8
  model-prefix: qwen3
  precision: fp8
  framework: sglang
  runner: h200  # a label in clusters/
  multinode: false
  srt-recipe-dir: qwen3  # under recipes/
  scenarios:
    fixed-seq-len:
      - isl: 1024
        osl: 1024
        search-space:
          # Each concurrency is a point, which finds the variant with its tp.
          - {gpus-per-worker: 1, tp: 1, conc-list: [4, 16], srt-recipe: single-node.yaml}
          - {gpus-per-worker: 2, tp: 2, conc-list: [64], srt-recipe: single-node.yaml}

qwen3-fp8-h200-dynamo-sglang:
  image: lmsysorg/sglang:v0.5.17-cu130
  model: Qwen/Qwen3-32B-FP8
  model-prefix: qwen3
  precision: fp8
  framework: dynamo-sglang
  runner: h200
  multinode: true
  disagg: true
  router: {name: dynamo-router, version: "1.3.1"}
  kv-p2p-transfer: nixl
  dataset: chat
  srt-recipe-dir: qwen3
  scenarios:
    fixed-seq-len:
      - isl: 8192
        osl: 1024
        search-space:
          # A multi-node row is one point, whose job runs all its concurrencies.
          - conc-list: [32, 128]
            srt-recipe: disagg.yaml
            prefill: {num-worker: 4, gpus-per-worker: 2, tp: 2, ep: 1, dp-attn: false}
            decode: {num-worker: 2, gpus-per-worker: 4, tp: 4, ep: 1, dp-attn: false}

house-fp8-h200-sglang:
  image: registry.example#team/engine:tuned
  model: example/House
  model-prefix: house
  precision: fp8
  framework: sglang
  runner: cluster:my-cluster
  multinode: false
  router: {name: house-router, version: "1.2.3"}
  srt-recipe-dir: house
  scenarios:
    agentic-coding:
      - search-space:
          - {gpus-per-worker: 8, tp: 8, spec-decoding: mtp, kv-offloading: none, conc-list: [8], srt-recipe: agentx.yaml}
