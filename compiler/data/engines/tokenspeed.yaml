# `model/engine.py` says what each key means.
title: TokenSpeed
frameworks: [tokenspeed]
image-words: [tokenspeed]

passing:
  folds: true

settings:
  tp: [attn-tp-size]
  dp: [data-parallel-size]
  ep: [ep-size]
  pp: [pipeline-parallel-size]
  dcp: [decode-context-parallel-size]

parallelism:
  width: [tp, dp, pp]
  row-tp: [tp, dp]
  selects-by: [dp-attention, tp, ep]
  must-state: [tp, dp, ep, pp]

speculation:
  method: [speculative-algorithm]
  length: speculative-num-steps
  model: [speculative-draft-model-path]
  sampling-by-method: {dspark: probabilistic}

identity:
  draft-tokens: speculative-num-draft-tokens
  top-k: speculative-eagle-topk
  verifier: speculative-rejection-sample-method
  sampling-by-argument: {sampling-backend: {greedy: greedy}}

acceptance:
  since: 2
  argument: synthetic-acceptance-length
  forced-args:
    sampling-backend: greedy
    enable-speculative-sampling: null
    speculative-rejection-sample-method: null
  real-args:
    dflash: {sampling-backend: triton, enable-speculative-sampling: true}
    mtp: {sampling-backend: flashinfer}
  chain-methods: [mtp, dflash, dspark]
  refused-args: [speculative-config]
