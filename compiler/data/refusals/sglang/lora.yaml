version: 1
engine: sglang
refusals:
  sglang-lora-without-adapters:
    when: [--enable-lora, not --lora-paths and not (--max-lora-rank and --lora-target-modules)]
    reason: >-
      enable-lora without lora-paths cannot size its buffers unless max-lora-rank and lora-target-modules are both set
    fix: set lora-paths, or both of those flags
    confirmed: [0.5.23, 1.0.1]
    example: {args: {enable-lora: true}}

  sglang-lora-loaded-count:
    when: [--max-loaded-loras < (--max-loras-per-batch or 8), lora]
    reason: >-
      max-loaded-loras {--max-loaded-loras} is fewer than the {--max-loras-per-batch or 8} adapters that one batch may
      use
    fix: raise max-loaded-loras, or lower max-loras-per-batch
    releases: {before: 1.0.0}
    confirmed: [0.5.23]
    example: {args: {enable-lora: true, max-lora-rank: 16, lora-target-modules: all, max-loaded-loras: 4}}

  sglang-lora-overlap-loading:
    when:
      - --enable-lora-overlap-loading
      - lora
      - not --max-loaded-loras or --max-loaded-loras > 2 * (--max-loras-per-batch or 8)
    reason: enable-lora-overlap-loading needs max-loaded-loras, at no more than twice max-loras-per-batch
    fix: set max-loaded-loras within that bound
    releases: {before: 1.0.0}
    confirmed: [0.5.23]
    example: {args: {enable-lora: true, max-lora-rank: 16, lora-target-modules: all, enable-lora-overlap-loading: true}}

  sglang-lora-speculation:
    when:
      - lora
      - algorithm == 'STANDALONE' or (eagle and (--speculative-adaptive or $SGLANG_ENABLE_OVERLAP_PLAN_STREAM))
    reason: LoRA cannot run beside a standalone draft, adaptive speculation or the overlapped plan stream
    fix: delete one of them
    releases: {from: 0.5.19}
    confirmed: [0.5.23, 1.0.1]
    example:
      args: {enable-lora: true, max-lora-rank: 16, lora-target-modules: all, speculative-algorithm: EAGLE, speculative-adaptive: true}

  sglang-lora-runner:
    when:
      - --moe-runner-backend in ['lora_cutedsl', 'lora_marlin', 'lora_triton']
      - runner == --moe-runner-backend
      - not lora or (--lora-backend or 'csgmv') != 'triton_v2' or a2a != 'none' or dp_attention or --enable-eplb or amd
    reason: >-
      moe-runner-backend {runner} is for LoRA with lora-backend triton_v2 on NVIDIA GPUs, without DP attention, EPLB
      or an all-to-all backend
    fix: use another runner
    releases: {from: 0.5.23}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {moe-runner-backend: lora_triton}}

  sglang-lora-draft-runner:
    when:
      - --speculative-moe-runner-backend in ['lora_cutedsl', 'lora_marlin', 'lora_triton']
      - --speculative-algorithm
    reason: a draft has no adapters, so it cannot use the runner {--speculative-moe-runner-backend}
    fix: use another speculative-moe-runner-backend
    releases: {from: 0.5.23}
    confirmed: [0.5.23, 1.0.1]
    example:
      args: {speculative-algorithm: EAGLE, speculative-num-steps: 3, speculative-eagle-topk: 1, speculative-num-draft-tokens: 4,
        speculative-moe-runner-backend: lora_triton}
