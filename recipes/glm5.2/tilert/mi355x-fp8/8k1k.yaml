# TileRT only decodes. vLLM does the prefill, so each role has its own engine and image.
schema: 2
name: glm5.2-fp8-mi355x-tilert-8k1k
resources: {gpu_type: mi355x, gpus_per_node: 8}
frontend: {type: tilert-router, enable_multiple_frontends: false}
roles:
  prefill:
    engine: {type: vllm, connector: null}
    # The row's PREFILL_IMAGE makes the job's srtslurm.yaml resolve this name. Change them together.
    container: ghcr.io/tile-ai/tilert-rocm-prefill:0.1.6
    nodes: 1
    workers: 1
    gpus: 8
    args:
      served-model-name: ${{ point.model }}
      tensor-parallel-size: 8
      max-model-len: ${{ point.max_model_len }}
      kv-transfer-config: >-
        {"kv_connector": "TileRTConnector", "kv_role": "kv_producer",
        "kv_connector_module_path": "tilert.pd_vllm.prefill_connector"}
  decode:
    engine:
      type: tilert
      served_model_name: ${{ point.model }}
    nodes: 1
    workers: 1
    gpus: 8
    args:
      # The cluster's lane mounts /models for TileRT jobs.
      model-weights-dir: /models/GLM-5.2-FP8-tilert
      max-seq-len: ${{ point.max_model_len }}
      with-mtp: true
      num-mtp: 3
benchmark:
  env:
    # The staged checkpoint, where srtctl mounts it. The client must count tokens as the server does.
    TOKENIZER: /model
