version: 1
engine: sglang
refusals:
  sglang-roles-page-size:
    when: ["role == 'decode'", page != prefill(page), not --enable-hisparse]
    at: --page-size
    reason: page-size comes to {page} on decode but {prefill(page)} on prefill, and decode refuses such a peer
    fix: give both roles one page-size
    example: {role: decode, args: {page-size: 64}, prefill: {args: {page-size: 32}}}

  sglang-roles-cache-dtype:
    when:
      - --kv-cache-dtype != prefill(--kv-cache-dtype)
      - role == 'decode' and 'auto' not in [--kv-cache-dtype, prefill(--kv-cache-dtype)]
      - "('fp8' in --kv-cache-dtype) != ('fp8' in prefill(--kv-cache-dtype)) or 'fp8_e5m2' in [--kv-cache-dtype, prefill(--kv-cache-dtype)]"
    reason: kv-cache-dtype is {--kv-cache-dtype} on decode but {prefill(--kv-cache-dtype)} on prefill, and decode refuses such a peer
    fix: give both roles one kv-cache-dtype
    releases: {from: 0.5.10}
    example: {role: decode, args: {kv-cache-dtype: fp8_e4m3}, prefill: {args: {kv-cache-dtype: bf16}}}

  sglang-roles-one-cache-dtype:
    when:
      - role == 'decode'
      - ((--kv-cache-dtype or 'auto') == 'auto') != prefill((--kv-cache-dtype or 'auto') == 'auto')
      - "'fp8' in --kv-cache-dtype or 'fp8' in prefill(--kv-cache-dtype)"
      - not certainly(deepseek_v4 or model.sparse or model.quantization == 'nvfp4')
    at: --kv-cache-dtype
    severity: warning
    reason: only one role sets an FP8 kv-cache-dtype, and unless the checkpoint asks for the same, decode refuses the peer
    fix: give both roles one kv-cache-dtype
    example: {role: decode, args: {kv-cache-dtype: fp8_e4m3}, prefill: {}}

  sglang-roles-one-transfer-backend:
    when:
      - role == 'decode'
      - stated(--disaggregation-transfer-backend) != prefill(stated(--disaggregation-transfer-backend))
      - (--disaggregation-transfer-backend or prefill(--disaggregation-transfer-backend)) in ['nixl', 'mori']
    at: --disaggregation-transfer-backend
    severity: warning
    reason: >-
      disaggregation-transfer-backend comes to {transfer_backend} on decode but {prefill(transfer_backend)} on prefill,
      so no KV cache can pass
    fix: give both roles one disaggregation-transfer-backend
    example: {role: decode, args: {disaggregation-transfer-backend: nixl}, prefill: {}}

  sglang-fake-prefill:
    when: ["--disaggregation-transfer-backend == 'fake'", "role == 'prefill'"]
    reason: disaggregation-transfer-backend fake is only for a decode worker
    fix: give prefill a real backend
    releases: {from: 0.5.10}
    confirmed: [0.5.23, 1.0.1]
    example: {role: prefill, args: {disaggregation-transfer-backend: fake}}

  sglang-peer-sizes-on-decode:
    when: [--disaggregation-decode-tp or --disaggregation-decode-dp, "role == 'decode'"]
    reason: disaggregation-decode-tp and -dp tell prefill about its peer, and a decode worker refuses them
    fix: keep them on the prefill role only
    releases: {before: 0.5.10}
    example: {role: decode, args: {disaggregation-decode-tp: 8}}

  sglang-peer-tp-multiple:
    when: [--disaggregation-decode-tp, "role == 'prefill'", "max(tp, --disaggregation-decode-tp) % min(tp, --disaggregation-decode-tp) != 0"]
    reason: neither of tp-size {tp} and disaggregation-decode-tp {--disaggregation-decode-tp} is a multiple of the other
    fix: choose sizes of which one divides the other
    releases: {before: 0.5.10}
    example: {role: prefill, args: {tp-size: 8, disaggregation-decode-tp: 12}}

  sglang-decode-offload:
    when:
      - --disaggregation-decode-enable-offload-kvcache
      - role != 'decode' or (since('0.5.10') and not --hicache-storage-backend) or (not since('0.5.10') and $SGLANG_ENABLE_SPEC_V2)
    reason: >-
      disaggregation-decode-enable-offload-kvcache is for decode workers, with a hicache-storage-backend from 0.5.10 and
      without SGLANG_ENABLE_SPEC_V2 before
    fix: keep it on the decode role only, and set hicache-storage-backend there
    confirmed: [0.5.23, 1.0.1]
    example: {role: prefill, args: {disaggregation-decode-enable-offload-kvcache: true}}

  sglang-decode-radix-speculation:
    when:
      - --disaggregation-decode-enable-radix-cache
      - role == 'decode' and --speculative-algorithm
      - not (algorithm == 'DSPARK' and since('0.5.21')) and not (eagle and since('0.5.23'))
    reason: disaggregation-decode-enable-radix-cache excludes speculative-algorithm {algorithm}
    fix: delete one of the two from the decode role
    releases: {from: 0.5.11, before: 1.0.0}
    confirmed: [0.5.23]
    example: {role: decode, args: {disaggregation-decode-enable-radix-cache: true, speculative-algorithm: NGRAM}}

  sglang-decode-radix-company:
    when:
      - --disaggregation-decode-enable-radix-cache
      - role == 'decode'
      - >-
        --enable-hisparse or transfer_backend == 'fake' or (transfer_backend == 'mori' and not since('0.5.14'))
        or (transfer_backend == 'mooncake' and not since('0.5.12'))
        or (model.hybrid and since('0.5.13') and not since('0.5.21')) or (dcp > 1 and since('0.5.17') and not since('0.5.21'))
    reason: this release's disaggregation-decode-enable-radix-cache excludes the role's HiSparse, DCP, transfer backend or hybrid model
    fix: delete disaggregation-decode-enable-radix-cache
    releases: {from: 0.5.11}
    confirmed: [0.5.23, 1.0.1]
    example: {role: decode, args: {disaggregation-decode-enable-radix-cache: true, enable-hisparse: true}}

  sglang-decode-dcp-transfer:
    when: [--dcp-size > 1, "role == 'decode'", "transfer_backend == 'mori'"]
    reason: a decode worker with dcp-size receives its cache over mooncake or nixl, not mori
    fix: delete dcp-size, or use 0.5.22 or later
    releases: {from: 0.5.17, before: 0.5.22}
    example: {role: decode, args: {tp-size: 8, dcp-size: 2, disaggregation-transfer-backend: mori}}

  sglang-retraction-backup:
    when: ["--disaggregation-decode-retraction-backup == 'host_pool'", "role != 'decode' or dcp > 1 or --disaggregation-decode-enable-offload-kvcache"]
    reason: disaggregation-decode-retraction-backup host_pool is for decode workers without DCP or KV offload
    fix: delete it from this role
    releases: {from: 0.5.18}
    confirmed: [0.5.23, 1.0.1]
    example: {role: prefill, args: {disaggregation-decode-retraction-backup: host_pool}}

  sglang-staging-backend:
    when:
      - $SGLANG_DISAGG_STAGING_BUFFER
      - role != 'agg'
      - transfer_backend in ['mori', 'fake'] or (transfer_backend == 'nixl' and not since('0.5.12'))
    reason: SGLANG_DISAGG_STAGING_BUFFER does not work with disaggregation-transfer-backend {transfer_backend}
    fix: delete the variable, or use mooncake
    releases: {from: 0.5.10}
    confirmed: [0.5.23, 1.0.1]
    example: {role: decode, env: {SGLANG_DISAGG_STAGING_BUFFER: "1"}, args: {disaggregation-transfer-backend: mori}}

  sglang-staging-mla:
    when: [$SGLANG_DISAGG_STAGING_BUFFER, "role == 'decode'", model.mla, not model.hybrid, not deepseek_v4]
    reason: SGLANG_DISAGG_STAGING_BUFFER regroups KV heads, and is refused for a model with latent attention
    fix: delete the variable
    releases: {from: 0.5.11}
    example: {role: decode, model: {architecture: DeepseekV3ForCausalLM, attention: [mla]}, env: {SGLANG_DISAGG_STAGING_BUFFER: "1"}}

  sglang-staging-prefill:
    when: [$SGLANG_DISAGG_STAGING_BUFFER, "role == 'prefill'", "--chunked-prefill-size < 1 or (pp > 1 and not since('0.5.18'))"]
    reason: SGLANG_DISAGG_STAGING_BUFFER needs chunked prefill, and in 0.5.17 excludes pipeline stages
    fix: give chunked-prefill-size a positive value, or delete the variable
    releases: {from: 0.5.17}
    example: {role: prefill, env: {SGLANG_DISAGG_STAGING_BUFFER: "1"}, args: {chunked-prefill-size: -1}}

  sglang-pdmux-setup:
    when: [--enable-pdmux, "role != 'agg' or pp > 1 or (--chunked-prefill-size or 0) != -1 or not --disable-overlap-schedule"]
    reason: enable-pdmux is for an aggregated worker with chunked-prefill-size -1, disable-overlap-schedule and no pipeline
    fix: set those, or delete enable-pdmux
    releases: {before: 1.0.0}
    confirmed: [0.5.23]
    example: {args: {enable-pdmux: true}}

  sglang-window-cache-across-tp:
    when:
      - role == 'decode' and attention_tp != prefill(attention_tp)
      - model.window and not model.mla and not --disable-hybrid-swa-memory and not prefill(--disable-hybrid-swa-memory)
      - >-
        model.architecture in ['GptOssForCausalLM', 'MiMoV2FlashForCausalLM', 'MiMoV2ForCausalLM',
        'Gemma4ForConditionalGeneration', 'Step3p5ForCausalLM']
      - transfer_backend == 'nixl' or (transfer_backend == 'mooncake' and not since('0.5.22'))
      - not --enable-hierarchical-cache and not prefill(--enable-hierarchical-cache) and not --speculative-algorithm
    at: --tp-size
    reason: >-
      attention's TP size is {attention_tp} on decode and {prefill(attention_tp)} on prefill, and {transfer_backend}
      cannot move a sliding-window cache between different sizes, so every transfer fails
    fix: give both roles one tp-size, or the same size for each DP attention group
    releases: {from: 0.5.12}
    example:
      role: decode
      model: {architecture: GptOssForCausalLM, window: 128}
      args: {tp-size: 8, disaggregation-transfer-backend: nixl}
      prefill: {gpus: 4, args: {tp-size: 4}}

  sglang-late-allocation-setup:
    when:
      - --disaggregation-decode-allocation-policy == 'prefill_complete'
      - >-
        role == 'agg' or --enable-hisparse or --enable-pd-role-switch or attention_cp > 1 or transfer_backend not in
        ['mooncake', 'nixl'] or (not since('1.0.1') and (transfer_backend == 'nixl' or pp > 1 or dcp > 1 or
        attention_tp > 1))
    reason: >-
      the allocation policy prefill_complete is for prefill and decode over Mooncake, without CP, HiSparse or role
      switching; before 1.0 it also needs attention TP 1 and no pipeline stages
    fix: delete disaggregation-decode-allocation-policy
    releases: {from: 0.5.22}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {disaggregation-decode-allocation-policy: prefill_complete}}

  sglang-role-switch-company:
    when:
      - --enable-pd-role-switch
      - role != 'agg'
      - --speculative-algorithm or a2a != 'none' or ep > 1 or pp > 1 or dcp > 1
    reason: enable-pd-role-switch cannot rebuild speculation, expert parallelism, pipeline stages or DCP
    fix: delete enable-pd-role-switch
    releases: {from: 0.5.21}
    confirmed: [0.5.23, 1.0.1]
    example: {role: prefill, args: {tp-size: 8, ep-size: 8, enable-pd-role-switch: true}}

  sglang-host-receive-threshold:
    when: [--disaggregation-decode-host-receive-threshold < 0 or --disaggregation-decode-host-receive-threshold > 1]
    reason: disaggregation-decode-host-receive-threshold is a fraction, from 0 to 1
    fix: give a fraction in that range
    releases: {from: 0.5.21}
    confirmed: [0.5.23, 1.0.1]
    example: {role: decode, args: {disaggregation-decode-host-receive-threshold: 2}}

  sglang-prompt-only-cache:
    when: [--disaggregation-decode-radix-cache-prompt-only, role != 'decode' or not radix_cache]
    reason: disaggregation-decode-radix-cache-prompt-only is for a decode worker that has a radix cache
    fix: set disaggregation-decode-enable-radix-cache on decode, or delete the flag
    releases: {from: 1.0.1}
    confirmed: [1.0.1]
    example: {role: decode, args: {disaggregation-decode-radix-cache-prompt-only: true}}

  sglang-v4-cache-checksum:
    when: [--disaggregation-enable-kv-checksum, role != 'agg', deepseek_v4]
    reason: disaggregation-enable-kv-checksum cannot read DeepSeek V4's cache
    fix: delete the flag
    releases: {from: 1.0.1}
    confirmed: [1.0.1]
    example:
      role: prefill
      model: {architecture: DeepseekV4ForCausalLM}
      args: {disaggregation-enable-kv-checksum: true}
