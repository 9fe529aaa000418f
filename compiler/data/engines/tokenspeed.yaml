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

parallelism:
  width: [tp, dp, pp]
  row-tp: [tp, dp]
  selects-by: [dp-attention, tp, ep]
  must-state: [tp, dp, ep, pp]

speculation:
  method: [speculative-algorithm]
  length: speculative-num-steps
  model: [speculative-draft-model-path]

identity:
  draft-tokens: speculative-num-draft-tokens
  top-k: speculative-eagle-topk

acceptance:
  from-edition: 2
  argument: synthetic-acceptance-length
  forced-args: {sampling-backend: greedy, enable-speculative-sampling: null}
  real-args:
    dflash: {sampling-backend: triton, enable-speculative-sampling: true}
    mtp: {sampling-backend: flashinfer}
  chain-methods: [mtp, dflash]
  refused-args: [speculative-config]
