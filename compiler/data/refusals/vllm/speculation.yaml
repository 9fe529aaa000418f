version: 1
engine: vllm
refusals:
  vllm-draft-tokens-positive:
    when: [--speculative-config.num_speculative_tokens < 1]
    reason: num_speculative_tokens in speculative-config must be at least 1
    fix: delete speculative-config to turn speculation off
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {speculative-config: '{"method": "mtp", "num_speculative_tokens": 0}'}}

  vllm-draft-tokens-missing:
    when: [method, "mtp or method in ['ngram', 'ngram_gpu', 'eagle', 'eagle3', 'dflash', 'draft_model', 'extract_hidden_states']", not stated(--speculative-config.num_speculative_tokens), not --spec-tokens, not draft_model]
    reason: speculative-config has no num_speculative_tokens, and no draft model to take it from
    fix: set num_speculative_tokens
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {speculative-config: '{"method": "mtp"}'}}

  vllm-draft-model-missing:
    when: ["method in ['eagle', 'eagle3', 'dflash', 'draft_model', 'medusa']", draft_tokens, not draft_model]
    reason: the method {method} drafts with a model of its own, and speculative-config names none
    fix: set model in speculative-config
    releases: {before: 0.35.0}
    confirmed: [0.27.1]
    example: {args: {speculative-config: '{"method": "eagle3", "num_speculative_tokens": 3}'}}

  vllm-speculation-twice:
    when:
      - >-
        (--spec-method and --speculative-config.method) or (--spec-model and --speculative-config.model)
        or (--spec-tokens and --speculative-config.num_speculative_tokens)
    reason: a setting is given both as spec-method, spec-model or spec-tokens and in speculative-config
    fix: delete one of the two
    releases: {from: 0.22.0}
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {spec-tokens: 3, speculative-config: '{"method": "mtp", "num_speculative_tokens": 3}'}}

  vllm-draft-tp-key:
    when: [--speculative-config.tensor_parallel_size]
    reason: speculative-config refuses the key tensor_parallel_size
    fix: write draft_tensor_parallel_size
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {speculative-config: '{"method": "mtp", "num_speculative_tokens": 1, "tensor_parallel_size": 1}'}}

  vllm-draft-tp-size:
    when: ["--speculative-config.draft_tensor_parallel_size not in [1, tp]", "method not in ['ngram', 'ngram_gpu', 'suffix']"]
    reason: draft_tensor_parallel_size in speculative-config must be 1 or the target's TP size, {tp}
    fix: delete draft_tensor_parallel_size
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {tensor-parallel-size: 8, speculative-config: '{"method": "mtp", "num_speculative_tokens": 1, "draft_tensor_parallel_size": 2}'}}

  vllm-ngram-window:
    when: [--speculative-config.prompt_lookup_min > --speculative-config.prompt_lookup_max]
    reason: prompt_lookup_min is above prompt_lookup_max in speculative-config
    fix: swap them
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {speculative-config: '{"method": "ngram", "num_speculative_tokens": 3, "prompt_lookup_min": 5, "prompt_lookup_max": 2}'}}

  vllm-synthetic-length:
    when: [--speculative-config.synthetic_acceptance_length < 1 or --speculative-config.synthetic_acceptance_length > draft_tokens + 1]
    reason: >-
      synthetic_acceptance_length {--speculative-config.synthetic_acceptance_length} must lie between 1 and one more than
      num_speculative_tokens
    fix: use the acceptance length that was measured at this number of draft tokens
    releases: {from: 0.20.0}
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {speculative-config: '{"method": "mtp", "num_speculative_tokens": 1, "rejection_sample_method": "synthetic", "synthetic_acceptance_length": 2.5}'}}

  vllm-synthetic-needs-one-source:
    when:
      - --speculative-config.rejection_sample_method == 'synthetic'
      - stated(--speculative-config.synthetic_acceptance_length) == stated(--speculative-config.synthetic_acceptance_rates)
    reason: rejection_sample_method synthetic takes exactly one of synthetic_acceptance_length and synthetic_acceptance_rates
    fix: set one of the two in speculative-config
    releases: {from: 0.20.0}
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {speculative-config: '{"method": "mtp", "num_speculative_tokens": 1, "rejection_sample_method": "synthetic"}'}}

  vllm-synthetic-without-method:
    when:
      - --speculative-config.synthetic_acceptance_length or --speculative-config.synthetic_acceptance_rates
      - (--speculative-config.rejection_sample_method or 'default') != 'synthetic'
    reason: a synthetic acceptance in speculative-config is refused unless rejection_sample_method is synthetic
    fix: set rejection_sample_method to synthetic, or delete the acceptance
    releases: {from: 0.20.0}
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {speculative-config: '{"method": "mtp", "num_speculative_tokens": 1, "synthetic_acceptance_length": 1.8}'}}

  vllm-synthetic-rates:
    when: [count(--speculative-config.synthetic_acceptance_rates) != draft_tokens]
    reason: synthetic_acceptance_rates needs one rate for each of the {draft_tokens} draft tokens
    fix: give as many rates as num_speculative_tokens
    releases: {from: 0.20.0}
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {speculative-config: '{"method": "mtp", "num_speculative_tokens": 2, "rejection_sample_method": "synthetic", "synthetic_acceptance_rates": [0.9]}'}}

  vllm-async-scheduling-drafts:
    when: [--async-scheduling, "method in ['ngram', 'suffix', 'medusa', 'mlp_speculator'] or --speculative-config.disable_padded_drafter_batch"]
    reason: async-scheduling cannot wait for drafts made on the CPU, by Medusa or in unpadded batches
    fix: delete async-scheduling
    releases: {before: 0.33.0}
    confirmed: [0.27.1]
    example: {args: {async-scheduling: true, speculative-config: '{"method": "ngram", "num_speculative_tokens": 3}'}}

  vllm-fast-prefill-with-eagle:
    when: [--kv-sharing-fast-prefill, "method in ['eagle', 'eagle3', 'mtp']"]
    reason: kv-sharing-fast-prefill skips the hidden states that the method {method} drafts from
    fix: delete kv-sharing-fast-prefill
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {kv-sharing-fast-prefill: true, speculative-config: '{"method": "mtp", "num_speculative_tokens": 1}'}}

  vllm-adaptive-verification:
    when:
      - --speculative-config.enable_adaptive_verification
      - >-
        (method != 'dspark' and not since('0.30.0')) or (since('0.29.0') and (--enable-lora or pp > 1 or --enforce-eager or graph_mode == 'NONE'))
        or (since('0.30.0') and graph_mode == 'PIECEWISE')
    reason: enable_adaptive_verification needs full CUDA graphs, no pipeline stages and no LoRA, and before 0.30.0 the method dspark
    fix: delete enable_adaptive_verification from this role's speculative-config
    releases: {from: 0.28.0}
    confirmed: [0.35.0, 0.36.0]
    example: {args: {enforce-eager: true, speculative-config: '{"method": "dspark", "num_speculative_tokens": 5, "enable_adaptive_verification": true}'}}

  vllm-draft-metrics-without-drafts:
    when: ["--per-request-spec-decode-metrics != 'none'", not speculates]
    reason: per-request-spec-decode-metrics is refused on a worker that does not speculate
    fix: delete it from this role
    releases: {from: 0.29.0}
    confirmed: [0.35.0, 0.36.0]
    example: {args: {per-request-spec-decode-metrics: summary}}

  vllm-drafts-fill-the-step:
    when:
      - method in ['dflash', 'dspark'] or --speculative-config.parallel_drafting
      - --max-num-batched-tokens <= (draft_tokens - 1) * --max-num-seqs
    at: --max-num-batched-tokens
    reason: >-
      drafting in parallel reserves {(draft_tokens - 1) * --max-num-seqs} tokens for max-num-seqs requests, which leaves
      nothing of max-num-batched-tokens {--max-num-batched-tokens}
    fix: raise max-num-batched-tokens, or lower max-num-seqs
    releases: {from: 0.20.0, before: 0.28.0}
    example: {args: {max-num-batched-tokens: 2048, max-num-seqs: 512, speculative-config: '{"method": "dflash", "model": "/draft", "num_speculative_tokens": 8}'}}

  vllm-dspark-below-block:
    when: ["method == 'dspark'", not draft_model, draft_tokens < model.draft_block]
    at: --speculative-config.num_speculative_tokens
    reason: num_speculative_tokens {draft_tokens} is below the checkpoint's dspark_block_size, {model.draft_block}
    fix: set num_speculative_tokens to that size or more
    releases: {from: 0.26.0, before: 0.28.0}
    example: {model: {draft-block: 5}, args: {speculative-config: '{"method": "dspark", "num_speculative_tokens": 2}'}}

  vllm-draft-without-method:
    when: [draft_tokens, not method, not draft_model, not --speculative-config.subfolder]
    reason: a number of speculative tokens is given, but neither a method nor a draft model
    fix: set method in speculative-config, such as mtp, or delete the number
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {speculative-config: '{"num_speculative_tokens": 3}'}}

  # A warning, since the checkpoint may have the draft in a folder of the method's name.
  vllm-draft-folder-missing:
    when: ["method in ['eagle', 'eagle3', 'dflash', 'draft_model']", draft_tokens, not draft_model, not --speculative-config.subfolder]
    severity: warning
    reason: speculative-config names no model, so the checkpoint must hold the draft in a folder named {method}
    fix: set model in speculative-config
    releases: {from: 0.35.0}
    confirmed: [0.35.0, 0.36.0]
    example: {args: {speculative-config: '{"method": "eagle3", "num_speculative_tokens": 3}'}}

  vllm-mtp-without-layers:
    when: [method, mtp, not draft_model, not --speculative-config.subfolder, "'no-mtp' in model.features"]
    reason: the method {method} drafts with the checkpoint's own MTP layers, and its config says that it has none
    fix: use a method with a draft model, such as eagle3 or dspark, and set model in speculative-config
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example:
      model: {architecture: KimiK3ForConditionalGeneration, features: [no-mtp]}
      args: {speculative-config: '{"method": "mtp", "num_speculative_tokens": 1}'}

  vllm-option-of-other-method:
    when:
      - >-
        (stated(--speculative-config.dspark_draft_topk) and method != 'dspark')
        or (stated(--speculative-config.index_share_for_mtp_iteration) and method in ['eagle', 'eagle3', 'dflash', 'dspark', 'ngram'])
    reason: dspark_draft_topk is only for the method dspark, and index_share_for_mtp_iteration only for mtp
    fix: delete the key from speculative-config
    releases: {from: 0.34.0}
    confirmed: [0.35.0, 0.36.0]
    example: {args: {speculative-config: '{"method": "mtp", "num_speculative_tokens": 1, "dspark_draft_topk": 8}'}}

  vllm-draft-dcp-size:
    when: ["--speculative-config.draft_decode_context_parallel_size not in [1, dcp]", "method not in ['ngram', 'ngram_gpu', 'suffix']"]
    reason: draft_decode_context_parallel_size in speculative-config must be 1 or the target's, {dcp}
    fix: delete draft_decode_context_parallel_size
    releases: {from: 0.34.0}
    confirmed: [0.35.0, 0.36.0]
    example: {args: {speculative-config: '{"method": "mtp", "num_speculative_tokens": 1, "draft_decode_context_parallel_size": 2}'}}

  vllm-draft-context:
    when: [--speculative-config.max_model_len > --max-model-len, --max-model-len > 0, "method not in ['ngram', 'ngram_gpu', 'suffix']"]
    reason: max_model_len in speculative-config is above the target's max-model-len {--max-model-len}
    fix: delete max_model_len from speculative-config
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {max-model-len: 8192, speculative-config: '{"method": "mtp", "num_speculative_tokens": 1, "max_model_len": 16384}'}}

  vllm-fly-window:
    when: ["--speculative-config.rejection_sample_method == 'fly'", draft_tokens < 2 or --speculative-config.fly_window_size >= draft_tokens]
    reason: rejection_sample_method fly needs two or more speculative tokens, and a fly_window_size below their number
    fix: raise num_speculative_tokens, or lower fly_window_size
    releases: {from: 0.33.0}
    confirmed: [0.35.0, 0.36.0]
    example: {args: {speculative-config: '{"method": "mtp", "num_speculative_tokens": 1, "rejection_sample_method": "fly"}'}}

  vllm-draft-only-fills-cache:
    when: [--speculative-config.prefill_context_kv_only, "not connector or --kv-transfer-config.kv_role == 'kv_consumer'"]
    reason: prefill_context_kv_only in speculative-config is for a worker that sends its KV cache to another
    fix: delete it from this role
    releases: {from: 0.35.0}
    confirmed: [0.35.0, 0.36.0]
    example: {args: {speculative-config: '{"method": "dspark", "num_speculative_tokens": 5, "prefill_context_kv_only": true}'}}

  vllm-lora-drafts-fill-the-step:
    when: [--enable-lora, --max-num-batched-tokens < --max-num-seqs * (draft_tokens + 1)]
    at: --max-num-batched-tokens
    reason: with LoRA, max-num-batched-tokens must hold {draft_tokens + 1} tokens for each of max-num-seqs {--max-num-seqs}
    fix: raise max-num-batched-tokens, or lower max-num-seqs
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example:
      args: {enable-lora: true, max-num-batched-tokens: 512, max-num-seqs: 256, speculative-config: '{"method": "mtp", "num_speculative_tokens": 3}'}
