# The terms that TensorRT-LLM's records share. Its guards were read in revisions of its repository that are
# tied to no release, so each record gives a warning.

terms:
  tp: --tensor_parallel_size or 1
  ep: --moe_expert_parallel_size or 1
  transfer_buffer: --cache_transceiver_config.max_tokens_in_buffer
  block: --kv_cache_config.tokens_per_block or 32
