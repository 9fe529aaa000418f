# Dynamo's stand-in for an engine. `model/engine.py` says what each key means.
title: Dynamo's mocker

srtctl:
  options:
    2: [engine_type, speedup_ratio, decode_speedup_ratio, num_gpu_blocks_override, max_num_seqs,
        max_num_batched_tokens, block_size, data_parallel_size, num_workers, startup_time,
        kv_transfer_bandwidth, kv_cache_dtype, enable_prefix_caching, enable_chunked_prefill, preemption_mode]
    1: [mocker_config, engine_type, speedup_ratio, decode_speedup_ratio, num_gpu_blocks_override,
        max_num_seqs, max_num_batched_tokens, block_size, data_parallel_size, num_workers, startup_time,
        kv_transfer_bandwidth, kv_cache_dtype, enable_prefix_caching, enable_chunked_prefill, preemption_mode]
