# `model/engine.py` says what each key means.
title: ATOM
frameworks: [atom, atom-disagg]
image-words: [atom]

passing:
  consumed: [extra-kv-connectors]

settings:
  dp: [data-parallel-size]
  pp: [pipeline-parallel-size]
  dcp: [decode-context-parallel-size]
  pcp: [prefill-context-parallel-size]
  expert-parallel: [enable-expert-parallel]
  dp-attention: [enable-dp-attention]

parallelism:
  takes-all-gpus: true
  selects-by: [dp-attention, tp, ep, dcp]

limits:
  context: max-model-len
  slots: max-num-seqs

agree: [[kv_cache_dtype], [kv-cache-dtype], [block-size]]

speculation:
  method: [method]
  length: num-speculative-tokens
  model: [draft-model]
  sampling-by-method: {dspark: probabilistic}

acceptance:
  argument: spec-decode-acceptance-length

builds:
  repository: atom(-dev)?
  prereleases: true
  dated: true
  read: [0.1.2, 0.1.5]
  git: https://github.com/ROCm/ATOM
  variables: [ATOM_]

srtctl:
  options:
    2: [connector, mooncake_protocol]
    1: [atom_config, connector, mooncake_protocol]
  reserved-args: [model, host, server-port, tp, tensor-parallel-size, kv-transfer-config]
  only-frontend: atomesh
  only-connector: mooncake
  features: [one-node, name-per-role]
