version: 1
engine: trtllm
refusals:
  trtllm-transfer-buffer-in-blocks:
    when:
      - transfer_buffer % block != 0
      - --cache_transceiver_config.backend
      - upper(--cache_transceiver_config.transceiver_runtime or 'CPP') != 'PYTHON'
    reason: max_tokens_in_buffer {transfer_buffer} is not a whole number of KV blocks of {block} tokens, as the transceiver asserts
    fix: round max_tokens_in_buffer up to a multiple of tokens_per_block
    example: {role: decode, args: {cache_transceiver_config: {backend: NIXL, max_tokens_in_buffer: 9000}}}

  trtllm-graph-limit-and-list:
    when: [--cuda_graph_config.max_batch_size, --cuda_graph_config.max_batch_size != max(--cuda_graph_config.batch_sizes)]
    reason: in cuda_graph_config, max_batch_size {--cuda_graph_config.max_batch_size} is not the largest of batch_sizes
    fix: delete max_batch_size from cuda_graph_config
    example: {args: {cuda_graph_config: {max_batch_size: 64, batch_sizes: [1, 2, 4]}}}

  trtllm-expert-sizes:
    when:
      - --moe_expert_parallel_size > 1
      - (--context_parallel_size or 1) == 1 and not --moe_cluster_parallel_size and not --dwdp_config
      - tp % --moe_expert_parallel_size != 0 or (--moe_tensor_parallel_size > 0 and --moe_tensor_parallel_size * --moe_expert_parallel_size != tp)
    reason: moe_expert_parallel_size {--moe_expert_parallel_size} and the experts' TP size must multiply to tensor_parallel_size {tp}
    fix: choose a divisor of tensor_parallel_size, and delete moe_tensor_parallel_size
    example: {args: {tensor_parallel_size: 4, moe_expert_parallel_size: 8}}

  trtllm-lm-head-without-dp:
    when: [--enable_lm_head_tp_in_adp, not --enable_attention_dp]
    reason: enable_lm_head_tp_in_adp splits the head among attention ranks, so it needs enable_attention_dp
    fix: delete enable_lm_head_tp_in_adp, or turn enable_attention_dp on
    example: {args: {enable_lm_head_tp_in_adp: true, enable_attention_dp: false}}

  trtllm-prompt-above-step:
    when: [--max_num_tokens < isl, "role != 'decode'", not --enable_chunked_prefill]
    reason: without enable_chunked_prefill a prompt must fit in max_num_tokens {--max_num_tokens}, and the benchmark's have up to {isl}
    fix: raise max_num_tokens, or turn enable_chunked_prefill on
    example: {role: prefill, isl: 8192, args: {max_num_tokens: 4096}}

  trtllm-transfer-buffer-below-prompt:
    when:
      - transfer_buffer > 0 and transfer_buffer < isl
      - role != 'agg' and upper(--cache_transceiver_config.backend) in ['NIXL', 'DEFAULT']
      - upper(--cache_transceiver_config.transceiver_runtime or 'CPP') == 'CPP'
    reason: >-
      max_tokens_in_buffer {transfer_buffer} cannot hold a prompt of {isl} tokens, and NIXL fails on the extra buffer
      that the transceiver then makes
    fix: raise max_tokens_in_buffer to the longest prompt, in whole KV blocks
    example: {role: prefill, isl: 8192, args: {cache_transceiver_config: {backend: NIXL, max_tokens_in_buffer: 4096}}}

  trtllm-roles-without-transceiver:
    when: ["role != 'agg'", --cache_transceiver_config or prefill(--cache_transceiver_config), not --cache_transceiver_config.backend]
    reason: cache_transceiver_config has no backend, so this role can neither send nor receive a KV cache
    fix: set backend in cache_transceiver_config on both roles
    example: {role: decode, prefill: {args: {cache_transceiver_config: {backend: UCX}}}}

  trtllm-engine-keys-on-pytorch:
    when:
      - >-
        stated(--build_config) or stated(--calib_config) or stated(--enable_build_cache) or stated(--fast_build)
        or stated(--embedding_parallel_mode) or stated(--extended_runtime_perf_knob_config) or stated(--workspace)
      - (--backend or 'pytorch') == 'pytorch'
    reason: build_config, calib_config and the other keys for building a TensorRT engine are refused by the PyTorch backend
    fix: delete the key; max_batch_size, max_num_tokens and max_seq_len go at the top level
    example: {args: {build_config: {max_batch_size: 64}}}
