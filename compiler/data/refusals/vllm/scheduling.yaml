version: 1
engine: vllm
refusals:
  vllm-tokens-below-sequences:
    when: [--max-num-batched-tokens < --max-num-seqs]
    reason: max-num-batched-tokens {--max-num-batched-tokens} cannot give one token to each of max-num-seqs {--max-num-seqs}
    fix: raise max-num-batched-tokens, or lower max-num-seqs
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {max-num-batched-tokens: 256, max-num-seqs: 512}}

  vllm-tokens-below-context:
    when: [--no-enable-chunked-prefill, "--max-num-batched-tokens < (--max-model-len or model.context)"]
    at: --max-num-batched-tokens
    reason: without chunked prefill, max-num-batched-tokens {--max-num-batched-tokens} must hold a whole max-model-len
    fix: raise max-num-batched-tokens, lower max-model-len, or leave chunked prefill on
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {no-enable-chunked-prefill: true, max-num-batched-tokens: 8192, max-model-len: 9472}}

  vllm-long-prefill-threshold:
    when: [--long-prefill-token-threshold > --max-model-len, --max-model-len > 0, "since('0.27.0') or --max-num-partial-prefills > 1"]
    reason: long-prefill-token-threshold {--long-prefill-token-threshold} is above max-model-len {--max-model-len}
    fix: lower long-prefill-token-threshold
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {long-prefill-token-threshold: 16384, max-model-len: 9472}}

  vllm-partial-prefills:
    when:
      - --max-long-partial-prefills > (--max-num-partial-prefills or 1) or (--max-num-partial-prefills > 1 and --no-enable-chunked-prefill)
    reason: max-num-partial-prefills needs chunked prefill, and may not be below max-long-partial-prefills
    fix: delete both limits
    releases: {before: 0.27.0}
    example: {args: {max-long-partial-prefills: 2}}

  vllm-active-sequences:
    when: [--max-num-active-seqs > --max-num-seqs]
    reason: max-num-active-seqs {--max-num-active-seqs} is above max-num-seqs {--max-num-seqs}
    fix: lower max-num-active-seqs
    releases: {from: 0.31.0}
    confirmed: [0.35.0, 0.36.0]
    example: {args: {max-num-active-seqs: 128, max-num-seqs: 64}}

  vllm-capture-limit-twice:
    when: [--max-cudagraph-capture-size, stated(--compilation-config.max_cudagraph_capture_size)]
    reason: max-cudagraph-capture-size is given both as a flag and in compilation-config
    fix: delete one of the two
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {max-cudagraph-capture-size: 64, compilation-config: '{"max_cudagraph_capture_size": 64}'}}

  vllm-capture-sizes-twice:
    when: [--cudagraph-capture-sizes, stated(--compilation-config.cudagraph_capture_sizes)]
    reason: cudagraph-capture-sizes is given both as a flag and in compilation-config
    fix: delete one of the two
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {cudagraph-capture-sizes: [1, 2], compilation-config: '{"cudagraph_capture_sizes": [1, 2]}'}}

  vllm-capture-limit-and-list:
    when:
      - capture_limit
      - capture_sizes and not --enforce-eager and graph_mode != 'NONE'
      - not --compilation-config.pass_config.enable_sp
      - >-
        capture_limit != max(up_to(capture_sizes, --max-num-batched-tokens)) if --max-num-batched-tokens
        else capture_limit not in capture_sizes or capture_limit < max(up_to(capture_sizes, 256))
    reason: max-cudagraph-capture-size {capture_limit} is not the largest capture size that fits in max-num-batched-tokens
    fix: delete max-cudagraph-capture-size, which the list then decides
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {max-cudagraph-capture-size: 64, compilation-config: '{"cudagraph_capture_sizes": [8, 16, 32]}'}}

  vllm-capture-below-draft:
    when:
      - capture_limit < draft_tokens + 1
      - not --enforce-eager and graph_mode in ['FULL_DECODE_ONLY', 'FULL_AND_PIECEWISE']
      - not $VLLM_USE_V2_MODEL_RUNNER
    reason: max-cudagraph-capture-size {capture_limit} is less than the {draft_tokens + 1} tokens of one speculating request
    fix: count the size in tokens, as requests times one more than num_speculative_tokens
    releases: {before: 0.22.0}
    example: {args: {max-cudagraph-capture-size: 2, compilation-config: '{"cudagraph_mode": "FULL_DECODE_ONLY"}', speculative-config: '{"method": "mtp", "num_speculative_tokens": 3}'}}

  vllm-custom-ops-base:
    when: ["'all' in --compilation-config.custom_ops", "'none' in --compilation-config.custom_ops"]
    reason: custom_ops in compilation-config holds both all and none
    fix: keep one of the two
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {compilation-config: '{"custom_ops": ["all", "none"]}'}}

  vllm-attention-backend-twice:
    when: [--attention-backend, --attention-config.backend]
    reason: the backend is given both as attention-backend and in attention-config
    fix: delete one of the two
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {attention-backend: FLASHINFER, attention-config: '{"backend": "FLASHINFER"}'}}

  vllm-autotune-twice:
    when: [--enable-flashinfer-autotune or --no-enable-flashinfer-autotune, stated(--kernel-config.enable_flashinfer_autotune)]
    reason: enable-flashinfer-autotune is given both as a flag and in kernel-config
    fix: delete one of the two
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {no-enable-flashinfer-autotune: true, kernel-config: '{"enable_flashinfer_autotune": false}'}}

  vllm-new-runner-company:
    when:
      - $VLLM_USE_V2_MODEL_RUNNER
      - --enable-dbo or --enable-elastic-ep or --kv-sharing-fast-prefill or method in ['ngram', 'ngram_gpu', 'suffix', 'medusa']
    reason: VLLM_USE_V2_MODEL_RUNNER lacks dual-batch overlap, elastic EP, fast prefill of shared KV, and n-gram, suffix or Medusa drafts
    fix: delete the variable
    releases: {from: 0.22.0, before: 0.28.0}
    confirmed: [0.27.1]
    example: {env: {VLLM_USE_V2_MODEL_RUNNER: "1"}, args: {speculative-config: '{"method": "ngram", "num_speculative_tokens": 3}'}}

  vllm-tool-choice-without-parser:
    when: [--enable-auto-tool-choice, not --tool-call-parser, "frontend != 'dynamo'"]
    reason: enable-auto-tool-choice has no default for tool-call-parser
    fix: set tool-call-parser
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {enable-auto-tool-choice: true}}

  vllm-log-outputs:
    when: [--enable-log-outputs, not --enable-log-requests, "frontend != 'dynamo'"]
    reason: enable-log-outputs is refused without enable-log-requests
    fix: add enable-log-requests
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {enable-log-outputs: true}}

  vllm-request-metrics-without-stats:
    when: [--enable-per-request-metrics, --disable-log-stats, "frontend != 'dynamo'"]
    reason: enable-per-request-metrics reads the statistics that disable-log-stats turns off
    fix: delete one of the two
    releases: {from: 0.25.0}
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {enable-per-request-metrics: true, disable-log-stats: true}}

  vllm-profiler-folder:
    when:
      - --profiler-config
      - ((--profiler-config.profiler or 'none') == 'torch') != stated(--profiler-config.torch_profiler_dir)
    reason: in profiler-config, the torch profiler and torch_profiler_dir go together or not at all
    fix: set both, or neither
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {profiler-config: '{"profiler": "torch"}'}}

  vllm-retention-without-states:
    when:
      - --prefix-cache-retention-interval or $VLLM_PREFIX_CACHE_RETENTION_INTERVAL
      - retention
      - >-
        model.architecture in ['DeepseekV3ForCausalLM', 'DeepseekV32ForCausalLM', 'GlmMoeDsaForCausalLM',
        'KimiK25ForConditionalGeneration', 'LlamaForCausalLM', 'MiniMaxM2ForCausalLM', 'Qwen3MoeForCausalLM']
      - not speculates
    reason: >-
      prefix-cache-retention-interval (VLLM_PREFIX_CACHE_RETENTION_INTERVAL) is refused for {model.architecture}, which
      has neither sliding windows nor Mamba states
    fix: delete it
    releases: {from: 0.23.0}
    example: {model: {architecture: DeepseekV3ForCausalLM}, args: {prefix-cache-retention-interval: 4096}}

  vllm-retention-in-blocks:
    when: [--prefix-cache-retention-interval or $VLLM_PREFIX_CACHE_RETENTION_INTERVAL, retention % --block-size != 0, not model.hybrid]
    reason: prefix-cache-retention-interval (VLLM_PREFIX_CACHE_RETENTION_INTERVAL) {retention} is no multiple of block-size {--block-size}
    fix: round it to a multiple of block-size
    releases: {from: 0.23.0}
    example: {model: {architecture: DeepseekV4ForCausalLM}, args: {prefix-cache-retention-interval: 1000, block-size: 256}}

  vllm-retention-without-hybrid-manager:
    when: [--disable-hybrid-kv-cache-manager, retention, "model.window and (deepseek_v4 or 'sinks' in model.features)"]
    at: retention
    reason: >-
      disable-hybrid-kv-cache-manager leaves no sliding-window cache, so prefix-cache-retention-interval
      (VLLM_PREFIX_CACHE_RETENTION_INTERVAL) is refused
    fix: delete the interval, or disable-hybrid-kv-cache-manager
    releases: {from: 0.23.0}
    example: {model: {window: 128, features: [sinks]}, args: {prefix-cache-retention-interval: 4096, disable-hybrid-kv-cache-manager: true}}

  vllm-retention-with-states:
    when: [--prefix-cache-retention-interval > 0, model.hybrid]
    reason: prefix-cache-retention-interval must be 0 or left out for a model with Mamba or linear-attention states
    fix: delete prefix-cache-retention-interval
    releases: {from: 0.36.0}
    confirmed: [0.36.0]
    example: {model: {attention: [mamba]}, args: {prefix-cache-retention-interval: 4096}}

  # A video is 32 frames of 78 tokens.
  vllm-video-above-step:
    when:
      - --max-num-batched-tokens < 2496
      - "'image-prefix' in model.features and 'Gemma4' in model.architecture and (not amd or since('0.30.0'))"
      - not --language-model-only and not --limit-mm-per-prompt and not --media-io-kwargs and not --mm-processor-kwargs
    reason: >-
      this model's multimodal items cannot be cut into chunks, and its largest takes 2496 tokens, more than
      max-num-batched-tokens {--max-num-batched-tokens}
    fix: raise max-num-batched-tokens, or add language-model-only
    example: {model: {architecture: Gemma4ForConditionalGeneration, features: [image-prefix]}, args: {max-num-batched-tokens: 2048}}

  vllm-context-without-window:
    when: [--disable-sliding-window, --max-model-len > model.window * model.rope_factor, not $VLLM_ALLOW_LONG_MAX_MODEL_LEN]
    reason: disable-sliding-window cuts the context to the window of {model.window} tokens, below max-model-len {--max-model-len}
    fix: delete disable-sliding-window
    releases: {from: 0.35.0}
    example: {model: {window: 128}, args: {disable-sliding-window: true, max-model-len: 8192}}
