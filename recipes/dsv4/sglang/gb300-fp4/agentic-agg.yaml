# One TP8 worker across two four-GPU nodes: aggregated, and still a multi-node job.
schema: 2
name: dsv4-fp4-gb300-agentic-agg
fragments: [engines/sglang-agg, frontends/dynamo, hardware/nvl72]
resources: {gpu_type: gb300}
roles:
  agg:
    nodes: 2
    gpus: 8
    args:
      tensor-parallel-size: 8
      mem-fraction-static: 0.90
      moe-runner-backend: flashinfer_mxfp4
      max-running-requests: ${{ point.conc * 2 }}
      cuda-graph-max-bs-decode: ${{ point.conc * 2 }}
      # SGLang turns prefill graphs off for DeepSeek-V4 anyway. Saying so records it as a choice.
      cuda-graph-backend-prefill: disabled
