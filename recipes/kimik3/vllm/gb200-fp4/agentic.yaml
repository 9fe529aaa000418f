schema: 2
name: kimik3-fp4-gb200-agentic
fragments: [models/kimik3-vllm-agentic, hardware/nvl72]
resources: {gpu_type: gb200}
roles:
  agg:
    nodes: 4
    gpus: 16
    args:
      tensor-parallel-size: 16
      # Shard the KV cache over the same GPUs; plain TP would keep a copy on each.
      decode-context-parallel-size: 16
