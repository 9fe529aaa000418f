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

speculation:
  method: [speculative-algorithm]
  length: speculative-num-steps
  model: [speculative-draft-model-path]
