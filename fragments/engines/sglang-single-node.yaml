# SGLang on one node, serving the client itself.
fragments: [engines/sglang-agg]
frontend: {type: sglang, enable_multiple_frontends: false}
roles:
  agg:
    nodes: 1
