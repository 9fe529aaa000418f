# What to benchmark on NVIDIA GPUs. An entry owns the image, the model and the workload; its rows name
# the recipes that hold the tuning. `infx matrix` lists the jobs.
#
# These entries are examples. The tuning is illustrative and has not run on a GPU, and the paths in
# clusters/ are placeholders.

# Single node, AgentX

dsv4-fp4-b200-sglang-agentic-hicache:
  image: lmsysorg/sglang:nightly-dev-cu13-20260707-b4155233
  model: deepseek-ai/DeepSeek-V4-Pro
  model-prefix: dsv4
  precision: fp4
  framework: sglang
  runner: cluster:b200-nscale
  multinode: false
  srt-recipe-dir: dsv4/sglang/b200-fp4
  scenarios:
    agentic-coding:
      - dram-utilization: 0.8
        search-space:
          - {tp: 8, kv-offloading: none, conc-list: [2, 8], srt-recipe: agentic.yaml}
          - tp: 8
            kv-offloading: dram
            kv-offload-backend: {name: hicache}
            conc-list: [16]
            srt-recipe: agentic.yaml
          - tp: 8
            ep: 8
            dp-attn: true
            kv-offloading: dram
            kv-offload-backend: {name: hicache}
            conc-list: [32, 64]
            srt-recipe: agentic.yaml

dsv4-fp4-b300-sglang-agentic-hicache:
  image: lmsysorg/sglang:nightly-dev-cu13-20260707-b4155233
  model: deepseek-ai/DeepSeek-V4-Pro
  model-prefix: dsv4
  precision: fp4
  framework: sglang
  runner: cluster:b300-dsxe
  multinode: false
  srt-recipe-dir: dsv4/sglang/b300-fp4
  scenarios:
    agentic-coding:
      - dram-utilization: 0.8
        search-space:
          - {tp: 4, kv-offloading: none, conc-list: [2, 8], srt-recipe: agentic.yaml}
          - {tp: 8, kv-offloading: none, conc-list: [4, 16], srt-recipe: agentic.yaml}
          - {tp: 4, ep: 4, dp-attn: true, kv-offloading: none, conc-list: [16, 32], srt-recipe: agentic.yaml}
          - tp: 4
            ep: 4
            dp-attn: true
            kv-offloading: dram
            kv-offload-backend: {name: hicache}
            conc-list: [48, 64]
            srt-recipe: agentic.yaml
          - {tp: 8, ep: 8, dp-attn: true, kv-offloading: none, conc-list: [128, 256], srt-recipe: agentic.yaml}

# Single node, fixed sequence lengths

dsv4-fp8-h200-sglang:
  image: lmsysorg/sglang:deepseek-v4-hopper
  model: deepseek-ai/DeepSeek-V4-Pro
  model-prefix: dsv4
  precision: fp8
  framework: sglang
  runner: h200
  multinode: false
  srt-recipe-dir: dsv4/sglang/h200-fp8
  scenarios:
    fixed-seq-len:
      - isl: 8192
        osl: 1024
        search-space:
          # A range doubles: 4, 8, 16, 32.
          - {tp: 8, conc-start: 4, conc-end: 32, srt-recipe: 8k1k.yaml}

dsv4-fp8-h200-sglang-mtp:
  image: lmsysorg/sglang:deepseek-v4-hopper
  model: deepseek-ai/DeepSeek-V4-Pro
  model-prefix: dsv4
  precision: fp8
  framework: sglang
  runner: h200
  multinode: false
  srt-recipe-dir: dsv4/sglang/h200-fp8
  scenarios:
    fixed-seq-len:
      - isl: 8192
        osl: 1024
        search-space:
          - {tp: 8, spec-decoding: mtp, conc-start: 1, conc-end: 4, srt-recipe: 8k1k.yaml}

dsr1-fp4-b200-trt:
  image: nvcr.io#nvidia/tensorrt-llm/release:1.3.0rc24
  model: nvidia/DeepSeek-R1-0528-NVFP4-v2
  model-prefix: dsr1
  precision: fp4
  framework: trt
  runner: b200
  multinode: false
  srt-recipe-dir: dsr1/trtllm/b200-fp4
  scenarios:
    fixed-seq-len:
      - isl: 8192
        osl: 1024
        search-space:
          - {tp: 4, conc-list: [4, 16], srt-recipe: 8k1k.yaml}
          - {tp: 8, ep: 8, dp-attn: true, conc-list: [256], srt-recipe: 8k1k.yaml}

# Multi-node, fixed sequence lengths: each row is one job, which runs all its concurrencies.

dsr1-fp8-gb200-dynamo-sglang:
  image: lmsysorg/sglang:v0.5.15-cu130
  model: deepseek-ai/DeepSeek-R1-0528
  model-prefix: dsr1
  precision: fp8
  framework: dynamo-sglang
  runner: gb200
  multinode: true
  disagg: true
  router: {name: dynamo-router, version: "1.3.0"}
  kv-p2p-transfer: nixl
  srt-recipe-dir: dsr1/sglang/gb200-fp8
  scenarios:
    fixed-seq-len:
      - isl: 8192
        osl: 1024
        search-space:
          - conc-list: [4, 8]
            srt-recipe: 8k1k.yaml:zip_override_lowlat[0]
            prefill: {num-worker: 1, tp: 8, ep: 1, dp-attn: false}
            decode: {num-worker: 7, tp: 8, ep: 1, dp-attn: false}
          - conc-list: [16]
            srt-recipe: 8k1k.yaml:zip_override_lowlat[1]
            prefill: {num-worker: 1, tp: 8, ep: 1, dp-attn: false}
            decode: {num-worker: 7, tp: 8, ep: 1, dp-attn: false}
          - conc-list: [128, 256]
            srt-recipe: 8k1k.yaml:override_dep16
            power: true
            prefill: {num-worker: 1, tp: 8, ep: 1, dp-attn: false}
            decode: {num-worker: 1, tp: 16, ep: 16, dp-attn: true}

# Multi-node, AgentX: each concurrency is a job.

kimik3-fp4-gb200-dynamo-vllm-agentic:
  image: vllm/vllm-openai:v0.28.0
  model: moonshotai/Kimi-K3
  model-prefix: kimik3
  precision: fp4
  framework: dynamo-vllm
  runner: cluster:gb200-nv
  multinode: true
  router: {name: dynamo-router, version: "1.3.1"}
  srt-recipe-dir: kimik3/vllm/gb200-fp4
  scenarios:
    agentic-coding:
      - dram-utilization: 0.5
        search-space:
          # The cluster's file decides what `power` means here, and the exporter's port.
          - conc-list: [8, 32]
            srt-recipe: agentic.yaml
            power: true
            kv-offloading: dram
            kv-offload-backend: {name: mooncake}
            num-nodes: 4
            worker: {tp: 16, dcp-size: 16, ep: 1, dp-attn: false}

kimik3-fp4-gb300-dynamo-vllm-agentic:
  image: vllm/vllm-openai:v0.28.0
  model: moonshotai/Kimi-K3
  model-prefix: kimik3
  precision: fp4
  framework: dynamo-vllm
  runner: cluster:gb300-nv
  multinode: true
  router: {name: dynamo-router, version: "1.3.1"}
  srt-recipe-dir: kimik3/vllm/gb300-fp4
  scenarios:
    agentic-coding:
      - dram-utilization: 0.5
        search-space:
          - conc-list: [8, 32]
            srt-recipe: agentic.yaml
            power: true
            kv-offloading: dram
            kv-offload-backend: {name: mooncake}
            num-nodes: 2
            worker: {tp: 8, dcp-size: 8, ep: 1, dp-attn: false}

qwen3.8-fp8-gb300-dynamo-sglang-agentic-mtp:
  image: lmsysorg/sglang:v0.5.20-cu130
  model: Qwen/Qwen3.8-Flash-Next-FP8
  model-prefix: qwen3.8
  precision: fp8
  framework: dynamo-sglang
  runner: cluster:gb300-nv
  multinode: true
  disagg: true
  router: {name: dynamo-router, version: "1.5.1"}
  kv-p2p-transfer: nixl
  srt-recipe-dir: qwen3.8/sglang/gb300-fp8
  scenarios:
    agentic-coding:
      - dram-utilization: 0.6
        search-space:
          - conc-list: [16, 64]
            srt-recipe: agentic-mtp.yaml
            spec-decoding: mtp
            kv-offloading: dram
            kv-offload-backend: {name: hicache}
            prefill: {num-worker: 1, tp: 4, ep: 1, dp-attn: false}
            decode: {num-worker: 1, tp: 4, ep: 1, dp-attn: false}

dsv4-fp4-gb300-dynamo-sglang-agentic-agg:
  image: lmsysorg/sglang:v0.5.17-cu130
  model: deepseek-ai/DeepSeek-V4-Pro
  model-prefix: dsv4
  precision: fp4
  framework: dynamo-sglang
  runner: cluster:gb300-nv
  multinode: true
  router: {name: dynamo-router, version: "1.3.1"}
  srt-recipe-dir: dsv4/sglang/gb300-fp4
  scenarios:
    agentic-coding:
      - search-space:
          - conc-list: [1, 4]
            srt-recipe: agentic-agg.yaml
            num-nodes: 2
            worker: {tp: 8, ep: 1, dp-attn: false}

dsv4-fp4-gb300-dynamo-vllm-agentic:
  image: vllm/vllm-openai:v0.25.1
  model: deepseek-ai/DeepSeek-V4-Pro
  model-prefix: dsv4
  precision: fp4
  framework: dynamo-vllm
  runner: cluster:gb300-nv
  multinode: true
  disagg: true
  router: {name: dynamo-router, version: "1.3.1"}
  kv-p2p-transfer: nixl
  srt-recipe-dir: dsv4/vllm/gb300-fp4
  scenarios:
    agentic-coding:
      - search-space:
          # Throughput is divided by the GPUs that a row counts, so a DEP4 worker is tp: 4, never tp: 1.
          - conc-list: [16, 32]
            srt-recipe: agentic-1p4d.yaml
            prefill: {num-worker: 1, tp: 4, ep: 4, dp-attn: true}
            decode: {num-worker: 4, tp: 8, ep: 1, dp-attn: false}
