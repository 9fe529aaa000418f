# `model/engine.py` says what each key means.
title: vLLM
frameworks: [vllm, vllm-disagg, dynamo-vllm, llmd-vllm]
image-words: [vllm]

passing:
  folds: true
  consumed: [connector]

settings:
  tp: [tensor-parallel-size]
  dp: [data-parallel-size]
  pp: [pipeline-parallel-size]
  dcp: [decode-context-parallel-size]
  pcp: [prefill-context-parallel-size]
  expert-parallel: [enable-expert-parallel]

parallelism:
  width: [tp, dp, pp, pcp]
  row-tp: [tp, dp]
  sizes-in: [config]
  selects-by: [dp-attention, tp, ep, dcp]

labelled:
  quantization: quantization
  kv-offload:
    kv-offloading-size: "[1-9]"
    kv-transfer-config: &stores offload|lmcache|mooncakestore|kvbm
    connector: *stores

limits:
  context: max-model-len
  slots: max-num-seqs

agree: [[kv-cache-dtype], [block-size]]

speculation:
  config: speculative-config
  method: [method]
  length: num_speculative_tokens
  model: [model]

identity:
  verifier: rejection_sample_method
  verifier-names: {synthetic: block}
  draft-cache-type: kv_cache_dtype
  adaptive: enable_adaptive_verification

acceptance:
  config: {method: rejection_sample_method, forced: synthetic, real: block, length: synthetic_acceptance_length}

memory:
  footprint-depends-on:
    [quantization, dtype, language-model-only, speculative-config*, eplb-config*]
  fraction: [gpu-memory-utilization, device-memory-utilization]
  sharing: [tp, pp, dp, pcp]
  unknown:
    - config
    - cpu-offload-gb
    - offload-group-size
    - mm-encoder-only
    - "*dwdp*"
    - hf-overrides*
    - quantization-config*
    - kv-cache-memory*

builds:
  repository: vllm(-openai(-rocm)?)?
  runtime: vllm-runtime
  read: [0.20.0, 0.36.0]
  package: vllm
  git: https://github.com/vllm-project/vllm
  dotted-keys: true
  variables: [VLLM_]
  wrapper: [config]
  unreleased-choices:
    moe-backend: [deep_gemm_amxf4_mega_moe]  # in the builds that InferenceX's DeepSeek V4 recipes name
  registries:
    reasoning-parser:
      unless: [reasoning-parser-plugin, tool-parser-plugin, config, VLLM_USE_RUST_FRONTEND, VLLM_PLUGINS]
    tool-call-parser:
      with: [enable-auto-tool-choice]
      unless: [reasoning-parser-plugin, tool-parser-plugin, config, VLLM_USE_RUST_FRONTEND, VLLM_PLUGINS]

srtctl:
  options:
    2: [connector, set_visible_devices, allow_prefill_decode_colocation,
        allow_prefill_decode_colocation_across_nodes, dp_launch_mode, vllm_serve_binary, failover]
    1: [vllm_config, kv_events_config, mooncake_kv_store, connector, set_cuda_visible_devices,
        allow_prefill_decode_colocation, allow_prefill_decode_colocation_across_nodes, dp_launch_mode]
  mooncake-transfer: kv-transfer-config
  features: [kv-events, sidecar, colocation, data-parallel-launch, moriio, store-config, nsys-config, name-from-path, name-per-role]
