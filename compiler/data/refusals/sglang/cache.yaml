version: 1
engine: sglang
refusals:
  sglang-chunk-in-pages:
    when: [--chunked-prefill-size > 0, "role != 'decode'", rank_chunk % page_unit != 0]
    reason: chunked-prefill-size gives each attention rank {rank_chunk} tokens, which is no multiple of {page_unit} as page-size requires
    fix: make chunked-prefill-size a multiple of the page size times the attention DP size
    confirmed: [0.5.23, 1.0.1]
    example: {args: {tp-size: 8, dp-size: 8, enable-dp-attention: true, chunked-prefill-size: 8448, page-size: 64}}

  sglang-hicache-without-radix:
    when: [--disable-radix-cache, --enable-hierarchical-cache, not --disaggregation-decode-enable-radix-cache]
    reason: enable-hierarchical-cache extends the radix cache, which disable-radix-cache removes
    fix: delete one of the two
    confirmed: [0.5.23, 1.0.1]
    example: {args: {enable-hierarchical-cache: true, disable-radix-cache: true}}

  sglang-hicache-on-decode:
    when:
      - --enable-hierarchical-cache
      - role == 'decode' and not --disable-radix-cache and not --disaggregation-decode-enable-radix-cache
    reason: enable-hierarchical-cache extends the radix cache, which a decode worker turns off
    fix: keep enable-hierarchical-cache on the prefill role only
    confirmed: [0.5.23, 1.0.1]
    example: {role: decode, args: {enable-hierarchical-cache: true}}

  sglang-hicache-ratio:
    when: [--hicache-ratio < 1, --enable-hierarchical-cache, not --hicache-size, not deepseek_v4, not model.hybrid]
    reason: hicache-ratio {--hicache-ratio} makes the host pool smaller than the GPU's, and it must be larger
    fix: raise hicache-ratio above 1
    releases: {before: 0.5.15}
    example: {model: {architecture: LlamaForCausalLM}, args: {enable-hierarchical-cache: true, hicache-ratio: 0.5}}

  sglang-hicache-buffer-only:
    when:
      - --hicache-host-memory-mode == 'buffer_only'
      - >-
        --enable-hierarchical-cache or (role == 'decode' and since('0.5.21') and
        (--disaggregation-decode-retraction-backup or 'host_pool') == 'host_pool')
      - not --hicache-storage-backend or role == 'decode'
    reason: hicache-host-memory-mode buffer_only needs a hicache-storage-backend, and is not for decode workers
    fix: set hicache-storage-backend, or delete the mode
    releases: {from: 0.5.19}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {enable-hierarchical-cache: true, hicache-host-memory-mode: buffer_only}}

  sglang-hicache-dcp:
    when:
      - --dcp-size > 1
      - --enable-hierarchical-cache
      - >-
        not model.mla or --enable-hisparse or (--hicache-storage-backend and not since('0.5.23'))
        or (--speculative-algorithm and not since('0.5.18')) or (algorithm != 'DSPARK' and not since('1.0.1'))
    reason: >-
      enable-hierarchical-cache with dcp-size is for MLA models without HiSparse; storage backends came in 0.5.23, and
      speculation is limited to DSPARK, from 0.5.18
    fix: delete dcp-size or enable-hierarchical-cache
    releases: {from: 0.5.17}
    confirmed: [0.5.23, 1.0.1]
    example: {model: {architecture: LlamaForCausalLM}, args: {tp-size: 8, dcp-size: 2, enable-hierarchical-cache: true}}

  sglang-linker-company:
    when: [--enable-unified-cache-external-linker, --enable-hierarchical-cache or --hicache-storage-backend]
    reason: enable-unified-cache-external-linker takes the place of the hierarchical cache and of its storage backend
    fix: delete enable-hierarchical-cache and hicache-storage-backend
    releases: {from: 0.5.20}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {enable-unified-cache-external-linker: true, enable-hierarchical-cache: true}}

  sglang-linker-without-radix:
    when: [--enable-unified-cache-external-linker, not radix_cache]
    reason: enable-unified-cache-external-linker attaches to the radix cache, which disable-radix-cache removes
    fix: delete one of the two; a decode worker has no radix cache without disaggregation-decode-enable-radix-cache
    releases: {from: 0.5.23}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {enable-unified-cache-external-linker: true, disable-radix-cache: true}}

  sglang-lmcache-company:
    when:
      - --enable-lmcache
      - >-
        role != 'agg' or --enable-hierarchical-cache or --disable-radix-cache or --speculative-algorithm
        or dp_attention or dcp > 1
    reason: enable-lmcache is for an aggregated worker with its radix cache, and without HiCache, speculation, DP attention or DCP
    fix: delete enable-lmcache, or what it excludes
    releases: {from: 0.5.21}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {enable-lmcache: true, disable-radix-cache: true}}

  sglang-swa-ratio:
    when: [--swa-full-tokens-ratio <= 0 or --swa-full-tokens-ratio > 1]
    reason: swa-full-tokens-ratio is {--swa-full-tokens-ratio}, and must be above 0 and at most 1
    fix: choose a ratio in that range
    confirmed: [0.5.23, 1.0.1]
    example: {args: {swa-full-tokens-ratio: 1.5}}

  sglang-hisparse-radix:
    when: [--enable-hisparse, not --disable-radix-cache, "role != 'decode'"]
    reason: enable-hisparse needs disable-radix-cache
    fix: add disable-radix-cache
    releases: {from: 0.5.10}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {enable-hisparse: true}}

  sglang-hisparse-model:
    when: [--enable-hisparse, not model.sparse, not deepseek_v4, "'MiniMaxM3' not in model.architecture", "'KimiK3' not in model.architecture"]
    reason: enable-hisparse is for models with sparse attention, which {model.architecture} is not
    fix: delete enable-hisparse
    releases: {from: 0.5.10}
    confirmed: [0.5.23, 1.0.1]
    example: {model: {architecture: LlamaForCausalLM}, args: {enable-hisparse: true, disable-radix-cache: true}}

  sglang-hisparse-company:
    when: [--enable-hisparse, --enable-mixed-chunk or --speculative-eagle-topk > 1]
    reason: enable-hisparse excludes enable-mixed-chunk and trees of drafts
    fix: delete enable-mixed-chunk, and set speculative-eagle-topk to 1
    releases: {from: 0.5.22}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {enable-hisparse: true, disable-radix-cache: true, enable-mixed-chunk: true}}

  sglang-unified-memory-company:
    when:
      - --enable-unified-memory
      - >-
        (not since('0.5.18') and (role != 'agg' or --speculative-algorithm))
        or (not since('0.5.22') and algorithm != 'DSPARK') or (not since('0.5.20') and dcp > 1)
        or (not since('0.5.21') and --enable-hierarchical-cache) or --enable-lmcache
        or (since('0.5.20') and --enable-two-batch-overlap) or (role != 'agg' and (pp > 1 or --enable-hisparse))
    reason: this release's enable-unified-memory cannot be combined with the role's disaggregation, speculation, cache tier or parallelism
    fix: delete enable-unified-memory; later releases allow more beside it
    releases: {from: 0.5.15}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {enable-unified-memory: true, enable-lmcache: true}}

  sglang-page-major-layout:
    when: [--enable-page-major-kv-layout, not --enable-unified-memory]
    reason: enable-page-major-kv-layout is refused without enable-unified-memory
    fix: add enable-unified-memory, or delete the layout
    releases: {from: 0.5.19}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {enable-page-major-kv-layout: true}}

  sglang-extra-buffer-without-radix:
    when: ["mamba_strategy in ['extra_buffer', 'extra_buffer_lazy']", --disable-radix-cache, "role != 'decode'", model.hybrid]
    reason: the mamba strategy {mamba_strategy} keeps states for the radix cache, which disable-radix-cache removes
    fix: use no_buffer, or delete disable-radix-cache
    releases: {from: 0.5.10, before: 0.5.14}
    example: {model: {attention: [mamba]}, args: {mamba-scheduler-strategy: extra_buffer, disable-radix-cache: true}}

  sglang-hybrid-speculation-with-radix:
    when:
      - --speculative-algorithm
      - role != 'decode' and radix_cache and not extra_buffer and not amd
      - model.architecture in ['Qwen3NextForCausalLM', 'Qwen3_5MoeForConditionalGeneration', 'Qwen3_5ForConditionalGeneration']
    reason: this hybrid model cannot speculate beside a radix cache unless mamba-scheduler-strategy is extra_buffer
    fix: set mamba-scheduler-strategy to extra_buffer, or add disable-radix-cache
    releases: {from: 0.5.10, before: 0.5.14}
    example: {model: {architecture: Qwen3NextForCausalLM}, args: {speculative-algorithm: EAGLE}}

  sglang-mamba-track-interval:
    when:
      - mamba_strategy in ['extra_buffer', 'extra_buffer_lazy']
      - model.hybrid and radix_cache
      - (--mamba-track-interval or 256) % --page-size != 0 or --mamba-track-interval < --speculative-num-draft-tokens
    at: --mamba-track-interval
    reason: mamba-track-interval {--mamba-track-interval or 256} must be a multiple of page-size, and at least the draft tokens
    fix: raise mamba-track-interval to a multiple of the page size
    confirmed: [0.5.23, 1.0.1]
    example: {model: {attention: [mamba]}, args: {mamba-radix-cache-strategy: extra_buffer, mamba-track-interval: 96, page-size: 64}}

  sglang-no-buffer-setup:
    when:
      - mamba_strategy == 'no_buffer'
      - model.hybrid and radix_cache
      - --page-size > 1 or --attention-backend == 'trtllm_mha' or (not --disable-overlap-schedule and pp == 1)
    reason: with a radix cache the mamba strategy no_buffer needs page-size 1, disable-overlap-schedule and no trtllm_mha
    fix: use extra_buffer, or add disable-radix-cache
    releases: {from: 0.5.14}
    confirmed: [0.5.23, 1.0.1]
    example: {model: {attention: [mamba]}, args: {mamba-radix-cache-strategy: no_buffer, page-size: 64}}

  sglang-lazy-buffer-company:
    when:
      - mamba_strategy == 'extra_buffer_lazy'
      - model.hybrid and radix_cache
      - >-
        (--speculative-num-draft-tokens and not since('0.5.17')) or (--disable-overlap-schedule and since('0.5.16'))
        or (since('0.5.17') and (role == 'decode' or (role == 'prefill' and not since('1.0.1'))))
    reason: extra_buffer_lazy needs the overlap scheduler, and in this release excludes the role's speculation or disaggregation
    fix: use extra_buffer
    releases: {from: 0.5.13}
    example: {model: {attention: [mamba]}, args: {mamba-radix-cache-strategy: extra_buffer_lazy, disable-overlap-schedule: true}}

  sglang-extra-buffer-without-states:
    when: ["mamba_strategy in ['extra_buffer', 'extra_buffer_lazy']", radix_cache, plain_text_model]
    reason: the mamba strategy {mamba_strategy} is refused for {model.architecture}, which has no such states
    fix: delete the strategy
    releases: {from: 0.5.21}
    confirmed: [0.5.23, 1.0.1]
    example: {model: {architecture: Qwen3ForCausalLM}, args: {mamba-radix-cache-strategy: extra_buffer}}

  sglang-mamba-states-per-path:
    when: [--mamba-max-states-per-path == 0 or --mamba-max-states-per-path < -1]
    reason: mamba-max-states-per-path must be positive, or -1 for no limit
    fix: set it to -1, or to a positive number
    releases: {from: 0.5.17}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {mamba-max-states-per-path: 0}}

  sglang-int8-checkpoint-company:
    when: [--enable-int8-mamba-checkpoint, --enable-hierarchical-cache or --radix-cache-backend]
    reason: enable-int8-mamba-checkpoint works only with the built-in cache on the GPU
    fix: delete enable-int8-mamba-checkpoint
    releases: {from: 0.5.14}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {enable-int8-mamba-checkpoint: true, enable-hierarchical-cache: true}}

  sglang-stochastic-rounding:
    when:
      - --enable-mamba-cache-stochastic-rounding
      - (--mamba-ssm-dtype or 'unset') != 'float16' or amd or ((--mamba-backend or 'triton') == 'triton' and not sm100)
    reason: enable-mamba-cache-stochastic-rounding needs mamba-ssm-dtype float16 and an NVIDIA GPU, with Triton an SM100 one
    fix: set mamba-ssm-dtype to float16 and mamba-backend to flashinfer, or delete the rounding
    releases: {from: 0.5.15}
    confirmed: [0.5.23, 1.0.1]
    example: {gpu: b200, args: {enable-mamba-cache-stochastic-rounding: true}}

  sglang-replayssm-company:
    when: [--enable-linear-replayssm, "role != 'agg' or extra_buffer or --enable-linear-replayssm-spec"]
    reason: enable-linear-replayssm is for aggregated workers with the no_buffer strategy, and excludes its speculative form
    fix: delete enable-linear-replayssm
    releases: {from: 0.5.15}
    confirmed: [0.5.23, 1.0.1]
    example: {role: decode, args: {enable-linear-replayssm: true}}

  sglang-replayssm-spec-company:
    when: [--enable-linear-replayssm-spec, "role == 'prefill' or --speculative-eagle-topk > 1"]
    reason: enable-linear-replayssm-spec verifies a chain of drafts, so it excludes prefill workers and trees
    fix: delete it from the prefill role, and set speculative-eagle-topk to 1
    releases: {from: 0.5.17}
    confirmed: [0.5.23, 1.0.1]
    example: {role: prefill, args: {enable-linear-replayssm-spec: true}}

  sglang-fp4-cache-renamed:
    when: ["--kv-cache-dtype == 'fp4_e2m1'"]
    reason: kv-cache-dtype fp4_e2m1 is refused when the pool is built, since it became fp4_mx_block16
    fix: write fp4_mx_block16
    releases: {from: 0.5.16, before: 0.5.21}
    example: {args: {kv-cache-dtype: fp4_e2m1}}

  sglang-nvfp4-cache-decode-backend:
    when: ["--kv-cache-dtype == 'nvfp4'", "--decode-attention-backend != 'trtllm_mha'"]
    reason: only trtllm_mha decodes from kv-cache-dtype nvfp4, not {--decode-attention-backend}
    fix: delete decode-attention-backend
    releases: {from: 0.5.21}
    confirmed: [0.5.23, 1.0.1]
    example: {gpu: b200, args: {kv-cache-dtype: nvfp4, decode-attention-backend: triton}}

  sglang-dequant-without-nvfp4:
    when: ["--prefill-kv-cache-dequant-dtype != 'auto'", "(--kv-cache-dtype or 'auto') != 'nvfp4'"]
    reason: prefill-kv-cache-dequant-dtype is refused unless kv-cache-dtype is nvfp4
    fix: delete prefill-kv-cache-dequant-dtype
    releases: {from: 0.5.21}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {prefill-kv-cache-dequant-dtype: nvfp4}}

  sglang-extra-buffer-on-amd:
    when:
      - amd and model.hybrid and radix_cache
      - >-
        extra_buffer or (since('0.5.14') and (mamba_strategy or 'auto') == 'auto'
        and (not --disable-overlap-schedule or --page-size > 1) and (--linear-attn-backend or 'triton') == 'triton'
        and ('Qwen3' in model.architecture or 'NemotronH' in model.architecture))
    reason: the state cache's strategy extra_buffer, which from 0.5.14 is the default under overlap or pages, is refused on ROCm
    fix: |-
      set mamba-radix-cache-strategy (before 0.5.14, mamba-scheduler-strategy) to no_buffer,
      with disable-overlap-schedule and page-size 1; or use 0.5.16 or later
    releases: {before: 0.5.16}
    example: {gpu: mi355x, model: {architecture: Qwen3NextForCausalLM, attention: [linear]}, args: {mamba-scheduler-strategy: extra_buffer}}

  sglang-no-cache-setup:
    when:
      - --prefill-only-disable-kv-cache
      - >-
        not --is-embedding or (--chunked-prefill-size or 0) != -1 or not --disable-radix-cache or --enable-hisparse or
        --enable-prefill-cp or attention_cp > 1
      - not --enable-mis
    reason: >-
      prefill-only-disable-kv-cache is for an embedding server (is-embedding) without chunked prefill, a radix cache,
      HiSparse or CP
    fix: delete prefill-only-disable-kv-cache
    releases: {from: 0.5.12}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {prefill-only-disable-kv-cache: true}}

  sglang-tlru-without-threshold:
    when: [--radix-eviction-policy == 'tlru', not --radix-eviction-policy-config]
    reason: radix-eviction-policy tlru needs a threshold, which has no default
    fix: set threshold in radix-eviction-policy-config, or use another policy
    releases: {from: 0.5.21}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {radix-eviction-policy: tlru}}

  sglang-linker-dedup:
    when:
      - --enable-linker-mla-dedup
      - not --enable-unified-cache-external-linker or --unified-cache-external-linker-backend != 'mooncake'
    reason: enable-linker-mla-dedup is for the external linker with its Mooncake backend
    fix: delete enable-linker-mla-dedup
    releases: {from: 0.5.21}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {enable-linker-mla-dedup: true}}

  sglang-host-memory-fraction:
    when: [--hicache-host-memory-fraction <= 0 or --hicache-host-memory-fraction > 1]
    reason: hicache-host-memory-fraction {--hicache-host-memory-fraction} is not above 0 and at most 1
    fix: give a fraction in that range
    releases: {from: 0.5.21}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {hicache-host-memory-fraction: 2}}

  sglang-sharding-role:
    when: [--enable-kv-cache-sharding, role != 'prefill']
    reason: enable-kv-cache-sharding is for prefill workers only
    fix: delete enable-kv-cache-sharding from this role
    releases: {from: 0.5.22}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {enable-kv-cache-sharding: true}}

  sglang-sharding-company:
    when:
      - --enable-kv-cache-sharding
      - role == 'prefill'
      - >-
        --enable-hisparse or --enable-lmcache or --enable-flexkv or --enable-unified-memory or
        --enable-streaming-session or --enable-session-radix-cache or --enable-two-batch-overlap or dcp > 1 or
        $SGLANG_DISAGG_STAGING_BUFFER or (--speculative-algorithm and model.architecture != 'GlmMoeDsaForCausalLM')
    reason: >-
      enable-kv-cache-sharding takes no other cache layer, sessions, staging buffer, two-batch overlap or DCP, and
      speculation only for GLM
    fix: delete enable-kv-cache-sharding, or the other feature
    releases: {from: 0.5.22}
    confirmed: [0.5.23, 1.0.1]
    example: {role: prefill, args: {enable-kv-cache-sharding: true, enable-streaming-session: true}}

  sglang-sharding-layout:
    when:
      - --enable-kv-cache-sharding
      - role == 'prefill' and not --enable-prefill-cp and attention_cp == 1
      - not model.mla or dp_attention or tp == 1 or model.sparse
    reason: >-
      enable-kv-cache-sharding splits the cache among CP ranks, or among the TP ranks of a dense MLA model without DP
      attention, and this worker has neither
    fix: turn prefill CP on, or delete enable-kv-cache-sharding
    releases: {from: 0.5.22}
    confirmed: [0.5.23, 1.0.1]
    example: {role: prefill, model: {architecture: LlamaForCausalLM}, args: {enable-kv-cache-sharding: true}}

  sglang-unified-memory-backend:
    when:
      - --enable-unified-memory
      - not --prefill-attention-backend or not --decode-attention-backend
      - >-
        main_backend not in ['triton', 'fa3', 'fa4', 'flashinfer', 'flashmla', 'trtllm_mla', 'trtllm_mha',
        'cutedsl_mla', 'tokenspeed_mla', 'aiter']
      - not since('1.0.1') or main_backend not in ['dsa', 'nsa']
    reason: the attention backend {main_backend} cannot read the cache layout of enable-unified-memory
    fix: delete enable-unified-memory
    releases: {from: 0.5.19}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {enable-unified-memory: true, attention-backend: torch_native}}

  sglang-unified-memory-speculation:
    when:
      - --enable-unified-memory
      - >-
        algorithm in ['NGRAM', 'STANDALONE'] or --speculative-eagle-topk > 1 or (eagle and
        (--enable-hierarchical-cache or deepseek_v3 or dsa_model or model.architecture in ['LlamaForCausalLM',
        'Qwen3ForCausalLM', 'Qwen3MoeForCausalLM']))
    reason: >-
      enable-unified-memory takes no NGRAM, standalone or tree draft, and EAGLE only on a model with windows or
      states, without the hierarchical cache
    fix: delete enable-unified-memory, or the speculation
    releases: {from: 0.5.22}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {enable-unified-memory: true, speculative-algorithm: NGRAM}}

  sglang-encoder-replay-model:
    when: [--enable-encoder-swa-bounded-replay, model.architecture != 'DeepseekV41ForCausalLM' or role == 'decode']
    reason: enable-encoder-swa-bounded-replay is for DeepSeek V4.1, and not for its decode workers
    fix: delete enable-encoder-swa-bounded-replay
    releases: {from: 0.5.21}
    confirmed: [0.5.23, 1.0.1]
    example: {model: {architecture: LlamaForCausalLM}, args: {enable-encoder-swa-bounded-replay: true}}

  sglang-fp4-cache-backend:
    when:
      - --kv-cache-dtype in ['fp4_e2m1', 'fp4_mx_block16']
      - not --prefill-attention-backend and not --decode-attention-backend
      - >-
        --attention-backend == 'fa3' or (--attention-backend == 'flashinfer' and not model.mla) or
        (--attention-backend == 'triton' and model.mla)
    reason: attention-backend {--attention-backend} cannot read this model's cache as {--kv-cache-dtype}
    fix: use trtllm_mla for latent attention, and otherwise triton or trtllm_mha
    example: {args: {kv-cache-dtype: fp4_mx_block16, attention-backend: fa3}}

  sglang-nvfp4-cache-prefill-backend:
    when:
      - --kv-cache-dtype == 'nvfp4'
      - (--prefill-kv-cache-dequant-dtype or 'auto') == 'auto'
      - (--prefill-attention-backend or main_backend) not in ['flashinfer', 'trtllm_mha']
    reason: >-
      with kv-cache-dtype nvfp4, prefill must use flashinfer or trtllm_mha, not {--prefill-attention-backend or
      main_backend}
    fix: use another cache type, or one of those backends
    releases: {from: 0.5.21}
    confirmed: [0.5.23, 1.0.1]
    example: {gpu: b200, args: {kv-cache-dtype: nvfp4, attention-backend: triton}}

  sglang-nvfp4-cache-company:
    when:
      - --kv-cache-dtype == 'nvfp4'
      - sm100
      - >-
        role != 'agg' or --enable-hierarchical-cache or --enable-lmcache or --enable-unified-memory or algorithm in
        ['DFLASH', 'DSPARK', 'STANDALONE']
    reason: >-
      on SM100, a cache of nvfp4 cannot be sent to another worker or to host memory, and takes only EAGLE or NGRAM
      drafts
    fix: use kv-cache-dtype fp8_e4m3
    releases: {from: 0.5.21}
    confirmed: [0.5.23, 1.0.1]
    example: {gpu: b200, role: prefill, args: {kv-cache-dtype: nvfp4}}

  sglang-weight-versions-company:
    when:
      - --enable-prefill-weight-versions
      - >-
        role != 'agg' or --enable-hierarchical-cache or --enable-lmcache or --enable-unified-memory or
        --enable-unified-cache-external-linker or algorithm in ['DSPARK', 'NGRAM', 'STANDALONE']
    reason: >-
      enable-prefill-weight-versions is for an aggregated worker whose cache stays on the GPU, with no draft but EAGLE
      or DFLASH
    fix: delete enable-prefill-weight-versions
    releases: {from: 1.0.1}
    confirmed: [1.0.1]
    example: {args: {enable-prefill-weight-versions: true, enable-hierarchical-cache: true}}

  sglang-unified-keys-company:
    when:
      - --hicache-storage-key-scheme == 'unified'
      - --enable-hierarchical-cache
      - --speculative-algorithm or not --hicache-storage-backend or dcp > 1
    reason: hicache-storage-key-scheme unified needs a storage backend, and takes no speculation or DCP
    fix: delete the key scheme
    releases: {from: 1.0.1}
    confirmed: [1.0.1]
    example: {args: {enable-hierarchical-cache: true, hicache-storage-key-scheme: unified}}

  sglang-hisparse-adaptive:
    when: [--enable-hisparse, --speculative-adaptive and --speculative-algorithm]
    reason: enable-hisparse sizes its buffers for one draft length, which speculative-adaptive would vary
    fix: delete one of the two
    releases: {from: 0.5.22}
    confirmed: [0.5.23, 1.0.1]
    example:
      model: {architecture: GlmMoeDsaForCausalLM, attention: [dsa]}
      args: {enable-hisparse: true, disable-radix-cache: true, speculative-algorithm: EAGLE, speculative-adaptive: true}

  sglang-qwen4-cache-dtype:
    when: ["--kv-cache-dtype == 'fp4_e4m3_block16'", "'Qwen4' not in model.architecture"]
    reason: kv-cache-dtype fp4_e4m3_block16 is read only by Qwen 4's sparse attention, which {model.architecture} lacks
    fix: use fp8_e4m3
    releases: {from: 1.0.1}
    confirmed: [1.0.1]
    example: {gpu: b200, model: {architecture: LlamaForCausalLM}, args: {kv-cache-dtype: fp4_e4m3_block16}}

  sglang-memory-fraction:
    when: [--mem-fraction-static > 1, not --max-total-tokens]
    reason: mem-fraction-static is {--mem-fraction-static}, so the KV cache is sized beyond the GPU's memory
    fix: write a fraction, such as 0.85
    severity: warning
    example: {args: {mem-fraction-static: 85}}
