# `model/engine.py` says what each key means.
title: SGLang
frameworks: [sglang, sglang-disagg, dynamo-sglang, mori-sglang]
image-words: [sglang, sgl-dev]

passing:
  folds: true
  consumed: [model-path, served-model-name, nccl-port]

settings:
  tp: [tensor-parallel-size, tp-size, tp]
  ep: [expert-parallel-size, ep-size, ep]
  dp: [data-parallel-size, dp-size, dp]
  pp: [pipeline-parallel-size, pp-size]
  dcp: [decode-context-parallel-size, dcp-size]
  pcp: [attention-context-parallel-size, attn-cp-size]
  dp-attention: [enable-dp-attention]
  attention-dp: [attn-dp-size, attention-data-parallel-size]  # replaces dp and dp-attention in 1.0

parallelism:
  may-raise-ep: moe-a2a-backend
  width: [tp, pp, dp]
  row-tp: [tp]
  dp-inside-tp: true
  sizes-in: [config]
  selects-by: [dp-attention, tp, ep, dp]

labelled:
  quantization: quantization
  kv-offload: {enable-hierarchical-cache: "true", enable-lmcache: "true"}

limits:
  context: context-length
  slots: max-running-requests
  split: [max-running-requests, chunked-prefill-size]

agree: [[kv-cache-dtype], [page-size], [disaggregation-transfer-backend]]

speculation:
  method: [speculative-algorithm, speculative-algo]
  length: speculative-num-steps
  length-by-method: {dspark: speculative-dspark-block-size}
  model: [speculative-draft-model-path, speculative-draft-model]

identity:
  draft-tokens: speculative-num-draft-tokens
  length-from-draft-tokens: [dflash]
  verifier: speculative-use-block-verification
  verifier-names: {"true": block, "false": standard}

acceptance:
  variable: SGLANG_SIMULATE_ACC_LEN
  env: {SGLANG_SIMULATE_ACC_METHOD: match-expected, SGLANG_SIMULATE_ACC_TOKEN_MODE: real-draft-token}

memory:
  footprint-depends-on:
    [quantization, dtype, language-only, enable-dp-lm-head, moe-dense-tp-size, ep-num-redundant-experts]
  fraction: [mem-fraction-static]
  sharing: [tp, pp]
  unknown:
    - config
    - cpu-offload-gb
    - offload-group-size
    - encoder-only
    - kt-weight-path
    - "*dwdp*"
    - "*paged-experts*"
    - json-model-override-args
    - torchao-config
    - modelopt-quant
    - quantize-and-serve

builds:
  repository: sglang(-rocm)?|sgl-dev
  dated: true
  runtime: sglang-runtime
  read: [0.5.8, 1.0.1]
  package: sglang
  git: https://github.com/sgl-project/sglang
  variables: [SGLANG_, SGL_]
  wrapper-choices:
    load-format: [gms]
    disaggregation-mode: [agg, pd, encode]

srtctl:
  options:
    2: [gpu_type]
    1: [sglang_config, kv_events_config, mooncake_kv_store, gpu_type]
  mooncake-transfer: disaggregation-transfer-backend
  features: [kv-events, sidecar, het-jobs, grpc-mode, name-from-path]
