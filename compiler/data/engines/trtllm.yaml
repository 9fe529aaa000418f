# `model/engine.py` says what each key means.
title: TensorRT-LLM
frameworks: [trt, dynamo-trt]
image-words: [trtllm, tensorrt]

passing:
  file: the engine's YAML file

settings:
  tp: [tensor_parallel_size]
  ep: [moe_expert_parallel_size]
  pp: [pipeline_parallel_size]
  pcp: [context_parallel_size]
  dp-attention: [enable_attention_dp]

parallelism:
  width: [tp, pp, pcp]
  row-tp: [tp]
  selects-by: [dp-attention, tp, ep]

labelled:
  kv-offload: {kv_cache_config: 'host_cache_size\W*[1-9]'}

limits:
  context: max_seq_len
  slots: max_batch_size

agree: [[kv_cache_config, dtype], [kv_cache_config, tokens_per_block], [cache_transceiver_config, backend]]

speculation:
  config: speculative_config
  method: [decoding_type]
  length: max_draft_len
  model: [speculative_model]

identity:
  verifier: use_relaxed_acceptance_for_thinking
  verifier-names: {"true": relaxed, "false": standard}

acceptance:
  variable: TLLM_SPEC_DECODE_FORCE_NUM_ACCEPTED_TOKENS
  offset: -1  # it counts draft tokens, without the one that the target model adds

memory:
  sharing: [tp, pp, pcp]
  unknown: ["*dwdp*", model_kwargs]

builds:
  repository: release|tensorrt-llm
  tag-prefix: v?
  prereleases: true
  runtime: tensorrtllm-runtime
  git: https://github.com/NVIDIA/TensorRT-LLM
  only-with: {backend: pytorch}

srtctl:
  options:
    2: [served_model_name, publish_metrics, publish_events_and_metrics, sequential_node_start,
        numa_memory_bind, numa_cpu_bind]
    1: [trtllm_config, prefill_extra_args, decode_extra_args, aggregated_extra_args,
        publish_events_and_metrics, sequential_node_start, numa_memory_bind]
  features: [extra-args, sidecar, mpi-launch, no-torch-profiling, name-from-path]
