# What srtctl allows with what. The schemas hold every key; these tables say which go together.

# The keys of `engine` (schema 2) or `backend` (older layout) that belong to each engine.
# An engine that is not listed takes any.
engine-options:
  2:
    sglang: [gpu_type]
    vllm: [connector, set_visible_devices, allow_prefill_decode_colocation,
           allow_prefill_decode_colocation_across_nodes, dp_launch_mode, vllm_serve_binary, failover]
    trtllm: [served_model_name, publish_metrics, publish_events_and_metrics, sequential_node_start,
             numa_memory_bind, numa_cpu_bind]
    atom: [connector, mooncake_protocol]
    tilert: [served_model_name]
    mocker: [engine_type, speedup_ratio, decode_speedup_ratio, num_gpu_blocks_override, max_num_seqs,
             max_num_batched_tokens, block_size, data_parallel_size, num_workers, startup_time,
             kv_transfer_bandwidth, kv_cache_dtype, enable_prefix_caching, enable_chunked_prefill,
             preemption_mode]
  1:
    sglang: [sglang_config, kv_events_config, mooncake_kv_store, gpu_type]
    vllm: [vllm_config, kv_events_config, mooncake_kv_store, connector, set_cuda_visible_devices,
           allow_prefill_decode_colocation, allow_prefill_decode_colocation_across_nodes, dp_launch_mode]
    trtllm: [trtllm_config, prefill_extra_args, decode_extra_args, aggregated_extra_args,
             publish_events_and_metrics, sequential_node_start, numa_memory_bind]
    atom: [atom_config, connector, mooncake_protocol]
    mocker: [mocker_config, engine_type, speedup_ratio, decode_speedup_ratio, num_gpu_blocks_override,
             max_num_seqs, max_num_batched_tokens, block_size, data_parallel_size, num_workers,
             startup_time, kv_transfer_bandwidth, kv_cache_dtype, enable_prefix_caching,
             enable_chunked_prefill, preemption_mode]

# The keys of a schema 2 `benchmark` that belong to each type.
benchmark-keys:
  custom: [command, container_image, env]
  sa-bench: [isl, osl, req_rate, random_range_ratio, num_prompts_mult, num_warmup_mult, dataset_name,
             dataset_path, custom_tokenizer, use_chat_template, reuse_http_connections,
             slow_down_sleep_time, slow_down_wait_time, endpoint, dataset_cache_dir, env]
  sglang-bench: [isl, osl, req_rate]
  router: [isl, osl, num_requests, concurrency, prefix_ratios]
  mmlu: [num_examples, max_tokens, repeat, num_threads]
  gpqa: [num_examples, max_tokens, repeat, num_threads]
  gsm8k: [num_examples, max_tokens, repeat, num_threads, num_shots, top_k, temperature, top_p]
  longbenchv2: [num_examples, max_tokens, num_threads, max_context_length, categories]
  mooncake-router: [ttft_threshold_ms, itl_threshold_ms, mooncake_workload]
  trace-replay: [ttft_threshold_ms, itl_threshold_ms, trace_file]
  agentperf: [isl, concurrency, agentperf_client_dir, agentperf_config, container_image, env]
  manual: []
  lm-eval: []

# Another type's key may be written at its default, which is null unless it is here.
benchmark-defaults: {env: {}, req_rate: inf, use_chat_template: true, reuse_http_connections: false}

# The benchmark types that power telemetry can follow, by layout.
telemetry-benchmarks:
  2: [sa-bench, custom, manual]
  1: [sa-bench]

# The `options` of each type of service. A type that is not listed takes any.
service-options:
  generic: []
  etcd: []
  nats: [max_payload_mb]
  mooncake-master: [store_config, device_names_by_gpu]
  mooncake-store: []
  dcgm-exporter: [port, collect_interval_ms]
  node-exporter: [port]
  process-exporter: [port, binary]
  ray: [port, dashboard_port, num_gpus]

# The services that may be `dedicated` or `external`.
infrastructure-services: [etcd, nats, mooncake-master]

# What each frontend needs at load, by layout.
#   engine   the engine of every role, or of each
#   single   enable_multiple_frontends must be false
frontends:
  2:
    sglang: {engine: sglang, single: true}
    vllm: {engine: vllm, single: true}
    sglang-router: {engine: sglang}
    vllm-router: {engine: vllm}
    trtllm_serve: {engine: trtllm, single: true}
    atomesh: {engine: atom}
    tilert-router: {engine: {prefill: vllm, decode: tilert}, single: true}
  1:
    vllm: {engine: vllm, single: true}
    trtllm_serve: {engine: trtllm, single: true}

# Arguments that srtctl writes itself and refuses in a recipe. The frontend's fail at load, and the
# engines' only when the job starts.
reserved-frontend-args:
  tilert-router: [vllm-url, decode, host, port]
reserved-engine-args:
  atom: [model, host, server-port, tp, tensor-parallel-size, kv-transfer-config]
  tilert: [engine, http-port, ctrl-port]

# The placeholders that srtctl fills in: in workers' variables, and in mounts and the log folder.
env-placeholders: [node, node_id]
path-placeholders: [job_id, run_name, head_node_ip, log_dir, model_path, container_image, gpus_per_node]

# The Dynamo release that is installed when a recipe names none.
default-dynamo: "0.8.0"
