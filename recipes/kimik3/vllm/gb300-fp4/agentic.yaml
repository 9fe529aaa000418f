# With more memory on each GPU, the model fits half as many as on GB200.
schema: 2
name: kimik3-fp4-gb300-agentic
fragments: [models/kimik3-vllm-agentic, hardware/nvl72]
resources: {gpu_type: gb300}
roles:
  agg:
    nodes: 2
    gpus: 8
    args:
      tensor-parallel-size: 8
      decode-context-parallel-size: 8
