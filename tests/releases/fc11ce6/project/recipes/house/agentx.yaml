schema: 2
name: house
fragments: [sglang-h200]
setup_script: house-router.sh
frontend: {type: sglang, enable_multiple_frontends: false}
post_eval: {retries: 2}
roles:
  agg:
    nodes: 1
    args:
      served-model-name: ${{ point.model }}
      tensor-parallel-size: 8
      speculative-algorithm: EAGLE
      speculative-num-steps: 3
      scheduler: newest
      page-size: 64
      enable-symm-mem: true
