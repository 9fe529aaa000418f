schema: 2
name: dsr1-fp8-mi355x-atom-8k1k
resources: {gpu_type: mi355x, gpus_per_node: 8}
# ATOM works behind no other frontend.
frontend: {type: atomesh, enable_multiple_frontends: false}
engine: atom
roles:
  agg:
    nodes: 1
    workers: 1
    # srtctl passes this as the TP size, and refuses one in args.
    gpus: 8
    # ATOM's flags are passed exactly as written, so the mixed spelling matters.
    args:
      kv_cache_dtype: fp8
      max-model-len: ${{ point.max_model_len }}
      max-num-seqs: ${{ point.conc }}
