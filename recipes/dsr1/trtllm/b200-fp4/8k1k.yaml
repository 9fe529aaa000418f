# The row's sizes fill this in, so it needs no variants.
schema: 2
name: dsr1-fp4-b200-trt-8k1k
resources: {gpu_type: b200, gpus_per_node: 8}
frontend: {type: trtllm_serve, enable_multiple_frontends: false}
engine:
  type: trtllm
  served_model_name: ${{ point.model }}
roles:
  agg:
    nodes: 1
    workers: 1
    gpus: ${{ point.tp }}
    # These become TensorRT-LLM's own YAML file, not flags: underscores and nesting are kept.
    args:
      tensor_parallel_size: ${{ point.tp }}
      moe_expert_parallel_size: ${{ point.ep }}
      enable_attention_dp: ${{ point.dp_attn }}
      # With attention DP the limit applies to each rank.
      max_batch_size: ${{ point.conc // point.tp if point.dp_attn else point.conc }}
      max_seq_len: ${{ point.max_model_len }}
      max_num_tokens: ${{ point.max_model_len }}
      kv_cache_config:
        dtype: fp8
        free_gpu_memory_fraction: 0.8
        # Random prompts share no prefix.
        enable_block_reuse: false
