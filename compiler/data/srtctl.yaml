# What srtctl allows with what. The schemas hold every key; these tables say which go together.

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

# The types that srtctl 1.0.68 runs. It loads any other name, and only fails, or does nothing, once the job runs.
older-types:
  frontend: [dynamo, sglang, vllm, trtllm_serve]
  benchmark: [manual, custom, sa-bench, sglang-bench, router, mmlu, gpqa, gsm8k, longbenchv2, mooncake-router,
              trace-replay, lm-eval]
  profiling: [none, nsys, nsys-time, torch]

# By schema, the keys that only some revisions have, each with any advice. `check` warns of them unless a
# checkout decides. Those of the older layout are the ones that 1.0.68 lacks.
varying-keys:
  recipe-v2:
    frontend.worker_selection: later revisions have frontend.router_policy_config.worker_selection
    output.record_launch_plan:
    profiling.detailed_trace_annotation:
    dynamo.source.router_plugin_crate:
    slurm.dedicated_partition:
    dedicated_sbatch_directives:
    chaos:
  srtslurm-v2:
    launcher:
    docker_args:
    docker_gpus:
  srtslurm-v1: &newer-reporting
    reporting.status.logging-stream-interval:
    reporting.status.token_env:
    reporting.s3.exclude:
    reporting.s3.archive:
  recipe-v1:
    <<: *newer-reporting
    resources.prefill_critical:
    resources.decode_critical:
    resources.agg_critical:
    backend.prefill_extra_args:
    backend.decode_extra_args:
    backend.aggregated_extra_args:
    observability.tachometer.collect_interval_ms: 1.0.68 has default_frequency
    observability.tachometer.default_exporters:
    observability.tachometer.default_gpu_exporter:
    observability.tachometer.process_exporter:
    observability.tachometer.shutdown_grace_secs:

varying-values:
  recipe-v1:
    backend.type: [atom]
    observability.tachometer.enabled: [null]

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
  otel-collector: [binary, port]

# The types of service that run in one way only.
#   node     where it must be placed
#   starts   when it may start
#   without  the keys that it may not have
service-limits:
  otel-collector: {node: head, starts: [infra, before_workers], without: [container, nodes]}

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
    infera: {engine: sglang}
    atomesh: {engine: atom}
    tilert-router: {engine: {prefill: vllm, decode: tilert}, single: true}
  1:
    vllm: {engine: vllm, single: true}
    trtllm_serve: {engine: trtllm, single: true}

# Arguments that srtctl writes itself, and refuses at load.
reserved-frontend-args:
  tilert-router: [vllm-url, decode, host, port]

# The placeholders that srtctl fills in: in workers' variables, and in mounts and the log folder.
env-placeholders: [node, node_id]
path-placeholders: [job_id, run_name, head_node_ip, log_dir, model_path, container_image, gpus_per_node]

# The Dynamo release that is installed when a recipe names none.
default-dynamo: "0.8.0"
