# `model/engine.py` says what each key means.
title: TileRT
frameworks: [tilert]
image-words: [tilert]
mounts-workspace: true

passing:
  folds: true
  repeats: true

parallelism:
  takes-all-gpus: true

speculation:
  switch: {with-mtp: mtp}
  length: num-mtp

identity:
  method-by-argument: {model: {dsv41: dspark}}

acceptance:
  variable: TILERT_SIMULATE_ACC_LEN
  env: {TILERT_SIMULATE_ACC_METHOD: match-expected}
  roles: [decode]

srtctl:
  options:
    2: [served_model_name, multi_node_launch]
  reserved-args: [engine, http-port, ctrl-port]
