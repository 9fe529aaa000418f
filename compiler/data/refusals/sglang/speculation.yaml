version: 1
engine: sglang
refusals:
  sglang-sizes-without-steps:
    when:
      - --speculative-eagle-topk or --speculative-num-draft-tokens
      - eagle and not stated(--speculative-num-steps) and not --speculative-adaptive
    reason: the three speculation sizes get defaults only when none is given, and speculative-num-steps is missing
    fix: set speculative-num-steps too
    confirmed: [0.5.23, 1.0.1]
    example: {args: {speculative-algorithm: EAGLE, speculative-eagle-topk: 1}}

  sglang-steps-without-topk:
    when: [--speculative-num-steps, eagle, not stated(--speculative-eagle-topk), not --speculative-adaptive]
    reason: the three speculation sizes get defaults only when none is given, and speculative-eagle-topk is missing
    fix: set speculative-eagle-topk, which is 1 for a chain of drafts
    confirmed: [0.5.23, 1.0.1]
    example: {args: {speculative-algorithm: EAGLE, speculative-num-steps: 3}}

  sglang-tree-on-trtllm-mha:
    when: [--speculative-eagle-topk > 1, eagle, "prefill_backend == 'trtllm_mha' or decode_backend == 'trtllm_mha'"]
    reason: trtllm_mha verifies only a chain of drafts, so speculative-eagle-topk must be 1
    fix: set speculative-eagle-topk to 1, or use another attention backend
    confirmed: [0.5.23, 1.0.1]
    example: {gpu: b200, args: {attention-backend: trtllm_mha, speculative-algorithm: EAGLE, speculative-num-steps: 3, speculative-eagle-topk: 4}}

  sglang-tree-with-pages:
    when:
      - --speculative-eagle-topk > 1
      - eagle and page_unit > 1
      - main_backend not in ['flashinfer', 'fa3', 'trtllm_mha']
      - main_backend != 'triton' or not since('0.5.13')
    reason: >-
      attention-backend {main_backend} cannot verify a tree (speculative-eagle-topk above 1) on pages of several
      tokens
    fix: set speculative-eagle-topk to 1
    confirmed: [0.5.23, 1.0.1]
    example:
      args: {attention-backend: flashmla, speculative-algorithm: EAGLE, speculative-num-steps: 3, speculative-eagle-topk: 4}

  sglang-tree-under-spec-v2:
    when: [$SGLANG_ENABLE_SPEC_V2, eagle, --speculative-eagle-topk > 1]
    reason: SGLANG_ENABLE_SPEC_V2 drafts only chains, so speculative-eagle-topk must be 1
    fix: set speculative-eagle-topk to 1, or delete the variable
    releases: {before: 0.5.11}
    example: {env: {SGLANG_ENABLE_SPEC_V2: "1"}, args: {speculative-algorithm: EAGLE, speculative-num-steps: 3, speculative-eagle-topk: 4}}

  sglang-speculation-on-flex-attention:
    when: ["--attention-backend == 'flex_attention'", --speculative-algorithm]
    reason: attention-backend flex_attention cannot verify drafts
    fix: use another attention backend
    confirmed: [0.5.23, 1.0.1]
    example: {args: {attention-backend: flex_attention, speculative-algorithm: EAGLE}}

  sglang-speculation-with-dp-attention:
    when:
      - --speculative-algorithm
      - algorithm in ['STANDALONE', 'NGRAM'] or (algorithm == 'DFLASH' and not since('0.5.23'))
      - dp_attention
    reason: speculative-algorithm {algorithm} does not work under DP attention
    fix: turn DP attention off, or use another algorithm
    confirmed: [0.5.23, 1.0.1]
    example: {args: {tp-size: 8, dp-size: 8, enable-dp-attention: true, speculative-algorithm: NGRAM}}

  sglang-block-draft-lm-head:
    when:
      - --speculative-algorithm
      - algorithm == 'DSPARK' or (algorithm == 'DFLASH' and since('0.5.23'))
      - dp_attention and not --enable-dp-lm-head
    reason: speculative-algorithm {algorithm} under DP attention needs enable-dp-lm-head
    fix: add enable-dp-lm-head
    releases: {from: 0.5.16}
    example: {args: {tp-size: 8, dp-size: 8, enable-dp-attention: true, speculative-algorithm: DSPARK}}

  sglang-dflash-draft:
    when: ["algorithm == 'DFLASH'", not --speculative-draft-model-path]
    reason: DFLASH drafts with a model of its own, and speculative-draft-model-path is missing
    fix: set speculative-draft-model-path
    releases: {from: 0.5.11}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {speculative-algorithm: DFLASH}}

  sglang-dflash-block:
    when: [--speculative-dflash-block-size != --speculative-num-draft-tokens, "algorithm == 'DFLASH'"]
    reason: speculative-dflash-block-size and speculative-num-draft-tokens are one size, but differ
    fix: delete one of the two
    releases: {from: 0.5.11}
    example: {args: {speculative-algorithm: DFLASH, speculative-draft-model-path: /draft, speculative-dflash-block-size: 8, speculative-num-draft-tokens: 16}}

  sglang-dflash-window:
    when: ["--speculative-draft-window-size < (--speculative-num-draft-tokens or --speculative-dflash-block-size)", "algorithm == 'DFLASH'"]
    reason: speculative-draft-window-size {--speculative-draft-window-size} is smaller than one block of drafts
    fix: raise speculative-draft-window-size
    releases: {from: 0.5.12}
    example: {args: {speculative-algorithm: DFLASH, speculative-draft-model-path: /draft, speculative-draft-window-size: 8, speculative-num-draft-tokens: 16}}

  sglang-block-draft-steps:
    when: [--speculative-num-steps != 1, "algorithm in ['DFLASH', 'DSPARK']"]
    reason: "{algorithm} drafts a block in one step, so speculative-num-steps must be 1"
    fix: delete speculative-num-steps, and set the block size
    releases: {from: 1.0.1}
    example: {args: {speculative-algorithm: DSPARK, speculative-num-steps: 3}}

  sglang-dspark-block:
    when: [--speculative-num-draft-tokens != --speculative-dspark-block-size + 1, "algorithm == 'DSPARK'"]
    reason: speculative-num-draft-tokens must be speculative-dspark-block-size plus 1, which is {--speculative-dspark-block-size + 1}
    fix: delete speculative-num-draft-tokens
    releases: {from: 0.5.16}
    example: {args: {speculative-algorithm: DSPARK, speculative-dspark-block-size: 5, speculative-num-draft-tokens: 5}}

  sglang-dspark-a2a:
    when:
      - algorithm == 'DSPARK'
      - dp_attention and a2a != 'none'
      - not (a2a == 'megamoe' and since('0.5.18')) and not (a2a == 'mori' and since('0.5.21'))
    reason: DSPARK under DP attention cannot use moe-a2a-backend {a2a}
    fix: delete moe-a2a-backend, or from 0.5.18 use megamoe
    releases: {from: 0.5.16, before: 1.0.0}
    example: {args: {tp-size: 8, dp-size: 8, enable-dp-attention: true, enable-dp-lm-head: true, speculative-algorithm: DSPARK, moe-a2a-backend: deepep}}

  sglang-dspark-draft-a2a:
    when: ["algorithm == 'DSPARK'", dp_attention, --speculative-moe-a2a-backend != a2a]
    reason: under DP attention DSPARK's speculative-moe-a2a-backend must be the target's, which is {a2a}
    fix: delete speculative-moe-a2a-backend
    releases: {from: 0.5.16}
    example: {args: {tp-size: 8, dp-size: 8, enable-dp-attention: true, enable-dp-lm-head: true, speculative-algorithm: DSPARK, speculative-moe-a2a-backend: deepep}}

  sglang-dspark-context-parallel:
    when: ["algorithm == 'DSPARK'", dp_attention, attention_cp > 1]
    reason: DSPARK under DP attention excludes attn-cp-size above 1
    fix: delete attn-cp-size
    releases: {from: 0.5.16}
    example: {args: {tp-size: 8, dp-size: 4, attn-cp-size: 2, enable-dp-attention: true, enable-dp-lm-head: true, speculative-algorithm: DSPARK}}

  sglang-dspark-ragged-verify:
    when:
      - $SGLANG_RAGGED_VERIFY_MODE != 'static'
      - algorithm == 'DSPARK'
      - >-
        (dp_attention and a2a != 'none' and since('0.5.18'))
        or (dcp > 1 and model.architecture == 'KimiK3ForConditionalGeneration')
    reason: DSPARK needs SGLANG_RAGGED_VERIFY_MODE static beside an all-to-all backend, and for Kimi K3 beside dcp-size
    fix: delete SGLANG_RAGGED_VERIFY_MODE
    releases: {from: 0.5.17}
    example:
      env: {SGLANG_RAGGED_VERIFY_MODE: compact}
      args: {tp-size: 8, dp-size: 8, enable-dp-attention: true, enable-dp-lm-head: true, speculative-algorithm: DSPARK, moe-a2a-backend: megamoe}

  sglang-rejection-sampling:
    when:
      - --speculative-use-rejection-sampling
      - eagle
      - >-
        algorithm == 'STANDALONE' or --speculative-eagle-topk > 1 or --speculative-accept-threshold-single != 1
        or --speculative-accept-threshold-acc != 1
    reason: speculative-use-rejection-sampling is for a chain of EAGLE drafts with both accept thresholds at 1
    fix: set speculative-eagle-topk to 1, and delete the thresholds
    releases: {from: 0.5.14}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {speculative-algorithm: EAGLE, speculative-num-steps: 3, speculative-eagle-topk: 4, speculative-use-rejection-sampling: true}}

  sglang-skip-dp-sync:
    when: [--speculative-skip-dp-mlp-sync, "(algorithm or 'none') not in ['EAGLE', 'NEXTN']"]
    reason: speculative-skip-dp-mlp-sync is refused with any algorithm but EAGLE
    fix: delete speculative-skip-dp-mlp-sync
    releases: {from: 0.5.11, before: 0.5.23}
    example: {args: {speculative-skip-dp-mlp-sync: true}}

  sglang-draft-sink:
    when: [stated(--speculative-draft-sink-size), not --speculative-draft-window-size]
    reason: speculative-draft-sink-size is refused without speculative-draft-window-size
    fix: set the window, or delete the sink
    releases: {from: 0.5.21}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {speculative-draft-sink-size: 4}}

  sglang-prefill-coordination:
    when:
      - $SGLANG_ENABLE_DP_SPEC_PREFILL_COORDINATION
      - (algorithm or 'none') not in ['EAGLE', 'EAGLE3', 'NEXTN', 'DSPARK'] or --enable-multi-layer-eagle
    reason: SGLANG_ENABLE_DP_SPEC_PREFILL_COORDINATION is refused without single-layer EAGLE or DSPARK
    fix: delete the variable from this role
    releases: {from: 0.5.21}
    confirmed: [0.5.23, 1.0.1]
    example: {env: {SGLANG_ENABLE_DP_SPEC_PREFILL_COORDINATION: "1"}}

  sglang-block-verification:
    when: [--speculative-use-block-verification, "(algorithm or 'none') not in ['EAGLE', 'EAGLE3', 'NEXTN', 'DFLASH', 'DSPARK']"]
    reason: speculative-use-block-verification is refused without EAGLE, DFLASH or DSPARK
    fix: delete speculative-use-block-verification
    releases: {from: 0.5.22}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {speculative-use-block-verification: true}}

  # From 0.5.12 the parser takes any name, since a plugin may register one.
  sglang-draft-window-size:
    when: [--speculative-draft-window-size < 1 or --speculative-draft-sink-size < 0]
    reason: speculative-draft-window-size must be at least 1, and its sink cannot be negative
    fix: delete the flag to let the draft see everything
    releases: {from: 0.5.12}
    confirmed: [0.5.23, 1.0.1]
    example:
      args: {speculative-algorithm: EAGLE, speculative-num-steps: 3, speculative-eagle-topk: 1, speculative-num-draft-tokens: 4,
        speculative-draft-window-size: 0}

  sglang-ngram-tree-with-pages:
    when:
      - algorithm == 'NGRAM'
      - (--speculative-ngram-max-bfs-breadth or 10) > 1 and page_unit > 1
      - main_backend != 'flashinfer'
    reason: NGRAM drafts a tree, which the attention backend {main_backend} cannot verify on pages of several tokens
    fix: set speculative-ngram-max-bfs-breadth to 1, or use flashinfer
    confirmed: [0.5.23, 1.0.1]
    example: {args: {speculative-algorithm: NGRAM, attention-backend: fa3, page-size: 64}}

  sglang-uno-setup:
    when:
      - algorithm == 'UNO'
      - >-
        --speculative-draft-model-path or not --uno-lora-path or tp > 1 or pp > 1 or amd or not
        --speculative-num-draft-tokens
    reason: UNO runs on one NVIDIA GPU, needs uno-lora-path and speculative-num-draft-tokens, and takes no draft model
    fix: set it up that way, or use another algorithm
    releases: {from: 0.5.20}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {speculative-algorithm: UNO}}

  sglang-dfly-company:
    when: [algorithm == 'DFLY', role != 'agg' or dp_attention or pp > 1 or attention_cp > 1 or --enable-lora or amd]
    reason: DFLY is for an aggregated worker on NVIDIA GPUs, without DP attention, CP, pipeline stages or LoRA
    fix: use another algorithm
    releases: {from: 1.0.1}
    confirmed: [1.0.1]
    example: {role: prefill, args: {speculative-algorithm: DFLY}}

  sglang-adaptive-steps:
    when:
      - --speculative-adaptive and not --speculative-adaptive-config
      - --speculative-num-steps not in [0, 1, 3, 5, 7]
      # With any of these, SGLang turns the adaptation off.
      - eagle and algorithm != 'STANDALONE' and (--speculative-eagle-topk or 1) == 1 and not dp_attention
      - not (--enable-multi-layer-eagle or --enable-two-batch-overlap or --enable-pdmux)
    at: --speculative-num-steps
    reason: speculative-adaptive moves between 0, 1, 3, 5 and 7 steps, and cannot start from {--speculative-num-steps}
    fix: delete speculative-adaptive, or choose one of those lengths
    releases: {from: 0.5.23}
    confirmed: [0.5.23, 1.0.1]
    example:
      model: {architecture: DeepseekV3ForCausalLM}
      args: {tp-size: 8, speculative-algorithm: EAGLE, speculative-eagle-topk: 1, speculative-num-steps: 2, speculative-num-draft-tokens: 3,
        speculative-adaptive: true}
