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
