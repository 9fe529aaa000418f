version: 1
engine: vllm
refusals:
  vllm-expandable-segments:
    when:
      - "'expandable_segments:True' in $PYTORCH_CUDA_ALLOC_CONF"
      - connector or --kv-offloading-size
      - not --enable-sleep-mode and not --enable-cumem-allocator
    reason: >-
      expandable_segments in PYTORCH_CUDA_ALLOC_CONF may move KV pages that a KV connector has pinned, so the pair is
      refused without the cumem allocator
    fix: |-
      delete the variable, or add enable-cumem-allocator (enable-sleep-mode on 0.21)
      srtctl adds the NIXL connector to a Dynamo worker unless connector is null
    releases: {from: 0.21.0}
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {role: prefill, env: {PYTORCH_CUDA_ALLOC_CONF: "expandable_segments:True"}}

  vllm-connector-role:
    when: [--kv-transfer-config.kv_connector, not --kv-transfer-config.kv_role]
    reason: kv-transfer-config names a kv_connector but no kv_role
    fix: add kv_role, for example kv_both
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {kv-transfer-config: '{"kv_connector": "NixlConnector"}'}}

  vllm-nixl-cache-dtype:
    when:
      - nixl_handshake
      - cache_dtype != prefill(cache_dtype)
      - not certainly(model.sparse or model.architecture == 'DeepseekV4ForCausalLM')
      - "'auto' not in [cache_dtype, prefill(cache_dtype)]"
    at: --kv-cache-dtype
    reason: kv-cache-dtype is {cache_dtype} on decode but {prefill(cache_dtype)} on prefill, so the NIXL handshake fails
    fix: spell kv-cache-dtype the same way on both roles
    example: {role: decode, args: {kv-cache-dtype: fp8}, prefill: {args: {kv-cache-dtype: bfloat16}}}

  vllm-nixl-one-cache-dtype:
    when:
      - nixl_handshake
      - (cache_dtype == 'auto') != prefill(cache_dtype == 'auto')
      - not certainly(model.sparse or model.quantization == 'nvfp4')
    at: --kv-cache-dtype
    severity: warning
    reason: only one role sets kv-cache-dtype, and unless the checkpoint asks for the same, the NIXL handshake fails
    fix: give both roles one kv-cache-dtype
    example: {role: decode, args: {kv-cache-dtype: fp8}, prefill: {}}

  vllm-nixl-dtype:
    when: [--dtype != prefill(--dtype), nixl_handshake, "'bfloat16' in [--dtype, prefill(--dtype)] and 'auto' not in [--dtype, prefill(--dtype)]"]
    reason: dtype is {--dtype} on decode but {prefill(--dtype)} on prefill, so the NIXL handshake fails
    fix: give both roles one dtype
    example: {role: decode, args: {dtype: float16}, prefill: {args: {dtype: bfloat16}}}

  vllm-nixl-attention-backend:
    when: [attention_backend != prefill(attention_backend), nixl_handshake]
    reason: the attention backend is {attention_backend} on decode but {prefill(attention_backend)} on prefill, so the NIXL handshake fails
    fix: give both roles one attention-backend
    example: {role: decode, args: {attention-backend: FLASHINFER}, prefill: {args: {attention-backend: FLASH_ATTN}}}

  vllm-nixl-hybrid-manager:
    when:
      - nixl_handshake
      - >-
        (--disable-hybrid-kv-cache-manager and prefill(--no-disable-hybrid-kv-cache-manager))
        or (--no-disable-hybrid-kv-cache-manager and prefill(--disable-hybrid-kv-cache-manager))
        or (stated(--no-disable-hybrid-kv-cache-manager) != prefill(stated(--no-disable-hybrid-kv-cache-manager))
        and not since('0.22.0'))
    at: --disable-hybrid-kv-cache-manager
    reason: the roles differ in disable-hybrid-kv-cache-manager, which before 0.22.0 a connector implies, so the NIXL handshake fails
    fix: give both roles the same one
    example: {role: decode, args: {disable-hybrid-kv-cache-manager: true}, prefill: {args: {no-disable-hybrid-kv-cache-manager: true}}}

  vllm-nixl-one-hybrid-manager:
    when:
      - nixl_handshake
      - stated(--disable-hybrid-kv-cache-manager) != prefill(stated(--disable-hybrid-kv-cache-manager))
      - not --no-disable-hybrid-kv-cache-manager and not prefill(--no-disable-hybrid-kv-cache-manager)
    at: --disable-hybrid-kv-cache-manager
    severity: warning
    reason: only one role has disable-hybrid-kv-cache-manager, and unless vLLM turns it off for the other too, the NIXL handshake fails
    fix: give both roles the flag, or neither
    releases: {from: 0.22.0}
    example: {role: decode, args: {disable-hybrid-kv-cache-manager: true}, prefill: {}}

  vllm-nixl-speculation:
    when:
      - nixl_handshake
      - >-
        method in ['eagle', 'eagle3', 'mtp', 'dflash', 'dspark'] or prefill(method) in ['eagle', 'eagle3', 'mtp', 'dflash', 'dspark']
      - >-
        not speculates or not prefill(speculates) or --speculative-config.model != prefill(--speculative-config.model)
        or (method != prefill(method) and not ('mtp' in method and 'mtp' in prefill(method)))
    at: --speculative-config
    reason: the draft's KV cache travels too, so the NIXL handshake fails unless both roles have one method and model in speculative-config
    fix: give prefill the same speculative-config; its num_speculative_tokens may differ
    releases: {from: 0.28.0}
    example: {role: decode, args: {speculative-config: '{"method": "mtp", "num_speculative_tokens": 1}'}, prefill: {}}

  vllm-nixl-release:
    when: [nixl_handshake, release != prefill(release)]
    reason: decode runs vLLM {release} and prefill {prefill(release)}, so the NIXL handshake fails
    fix: give both roles one image
    example: {role: decode, prefill: {image: "vllm/vllm-openai:v0.26.0"}}

  vllm-nixl-state-layout:
    when: ["connector == 'NixlConnector'", model.hybrid, "($VLLM_SSM_CONV_STATE_LAYOUT or 'SD') != 'DS'"]
    reason: NIXL sends a hybrid model's convolution states only when VLLM_SSM_CONV_STATE_LAYOUT is DS
    fix: set VLLM_SSM_CONV_STATE_LAYOUT to DS on every role that has the connector
    releases: {from: 0.20.0}
    example: {role: prefill, model: {architecture: NemotronHForCausalLM, attention: [mamba]}}

  vllm-nixl-dcp:
    when:
      - --decode-context-parallel-size > 1
      - nixl and pcp == 1
      - dcp != tp or not model.mla or (model.hybrid and not since('0.30.0'))
    reason: with NIXL, decode-context-parallel-size must equal TP, on a model with latent attention (before 0.30.0, no hybrid)
    fix: set decode-context-parallel-size to the TP size, or delete it
    releases: {from: 0.29.0}
    confirmed: [0.35.0, 0.36.0]
    example: {role: decode, args: {tensor-parallel-size: 8, decode-context-parallel-size: 2}}

  vllm-nixl-pcp:
    when: [--prefill-context-parallel-size > 1, "connector == 'NixlConnector'"]
    reason: the NIXL connector excludes prefill-context-parallel-size
    fix: delete prefill-context-parallel-size, or use 0.30.0 or later
    releases: {from: 0.29.0, before: 0.30.0}
    example: {role: prefill, args: {prefill-context-parallel-size: 2}}

  vllm-routed-experts-company:
    when:
      - --enable-return-routed-experts
      - >-
        pp > 1 or (since('0.28.0') and (pcp > 1 or (dcp > 1 and not since('0.36.0'))))
        or (connector and not since('0.31.0'))
    reason: enable-return-routed-experts excludes pipeline stages and, in this release, context parallelism or KV connectors
    fix: delete enable-return-routed-experts
    releases: {from: 0.22.0}
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {pipeline-parallel-size: 2, enable-return-routed-experts: true}}

  vllm-srtctl-device-ids:
    when: [schema == 2, not option.set_visible_devices]
    at: option.set_visible_devices
    reason: srtctl passes device-ids to every vLLM worker, and vLLM has that flag only from 0.24.0
    fix: "set set_visible_devices: true in engine, so that srtctl chooses GPUs by variable"
    releases: {before: 0.24.0}
    example: {options: {set_visible_devices: false}}

  vllm-srtctl-1-device-ids:
    when: [schema == 1, not option.set_cuda_visible_devices, needs_late_srtctl]
    at: image
    reason: every srtctl that takes this recipe passes device-ids to vLLM workers, and vLLM has that flag only from 0.24.0
    fix: "set set_cuda_visible_devices: true in backend, so that srtctl chooses GPUs by variable"
    releases: {before: 0.24.0}
    example: {schema: 1, options: {set_cuda_visible_devices: false}}

  # A note, since a recipe this old is usually run with a srtctl of its own time.
  vllm-srtctl-1-device-ids-on-upgrade:
    when: [schema == 1, not needs_late_srtctl]
    at: image
    severity: note
    reason: srtctl 1.0.68, unlike older pins, passes device-ids to every vLLM worker, and vLLM has that flag only from 0.24.0
    fix: "when you upgrade srtctl, set set_cuda_visible_devices: true in backend"
    releases: {before: 0.24.0}
    example: {schema: 1, frontend: dynamo}

  vllm-dynamo-prefill-without-connector:
    when: ["role == 'prefill'", "frontend == 'dynamo'", not --kv-transfer-config, not connector]
    severity: warning
    reason: a Dynamo 1.x prefill worker stops without kv-transfer-config, and with no connector srtctl passes none
    fix: set kv-transfer-config on both roles, or delete connector
    example: {role: prefill, options: {connector: null}}

  vllm-nixl-tp-ratio:
    when: [nixl_handshake, pcp * prefill(pcp) == 1, "max(tp, prefill(tp)) % min(tp, prefill(tp)) != 0"]
    reason: tensor-parallel-size is {tp} on decode and {prefill(tp)} on prefill, and NIXL needs one to be a multiple of the other
    fix: choose sizes of which one divides the other
    example: {role: decode, gpus: 6, args: {tensor-parallel-size: 6}, prefill: {gpus: 4, args: {tensor-parallel-size: 4}}}

  vllm-hybrid-manager-off:
    when:
      - model.hybrid
      - >-
        --disable-hybrid-kv-cache-manager
        or (connector and not --no-disable-hybrid-kv-cache-manager and (plain_cache_connector or not since('0.22.0')))
      - "'Qwen3' in model.architecture or 'NemotronH' in model.architecture"
    reason: >-
      this model's state and attention layers need the hybrid KV cache manager, which disable-hybrid-kv-cache-manager
      turns off, as does {'this KV connector' if since('0.22.0') and not --disable-hybrid-kv-cache-manager
      else 'any KV connector before 0.22.0'}
    fix: write no-disable-hybrid-kv-cache-manager
    releases: {from: 0.20.0}
    example: {model: {architecture: NemotronHForCausalLM, attention: [mamba]}, args: {disable-hybrid-kv-cache-manager: true}}

  vllm-hybrid-manager-with-connector:
    when: [--no-disable-hybrid-kv-cache-manager, plain_cache_connector]
    reason: the connector {connector} cannot work under no-disable-hybrid-kv-cache-manager
    fix: delete no-disable-hybrid-kv-cache-manager, or use another connector
    example: {role: decode, options: {connector: lmcache}, args: {no-disable-hybrid-kv-cache-manager: true}}

  vllm-offloading-with-hybrid-manager:
    when:
      - --kv-offloading-size
      - (--kv-offloading-backend or 'native') == 'native' and not $VLLM_USE_SIMPLE_KV_OFFLOAD
      - --no-disable-hybrid-kv-cache-manager or not (connector or --disable-hybrid-kv-cache-manager)
    severity: warning
    reason: the connector behind kv-offloading-size is added too late to turn off the hybrid KV cache manager, which it cannot work under
    fix: add disable-hybrid-kv-cache-manager, or use 0.21.0 or later
    releases: {before: 0.21.0}
    example: {args: {kv-offloading-size: 100}}

  vllm-mooncake-store-blocking-load:
    when: [--kv-transfer-config.kv_connector_extra_config.load_async == 0, "connector == 'MooncakeStoreConnector'"]
    reason: MooncakeStoreConnector asserts that load_async is true
    fix: delete load_async from kv_connector_extra_config
    releases: {from: 0.21.0}
    example:
      args:
        kv-transfer-config: >-
          {"kv_connector": "MooncakeStoreConnector", "kv_role": "kv_both", "kv_connector_extra_config": {"load_async": false}}

  vllm-routed-experts-needs:
    when:
      - --enable-return-routed-experts
      - --no-enable-prefix-caching or not model.moe or --speculative-config.enable_adaptive_verification
    reason: enable-return-routed-experts needs prefix caching and a model with experts, and excludes adaptive verification
    fix: delete enable-return-routed-experts, or turn prefix caching on
    releases: {from: 0.31.0}
    confirmed: [0.35.0, 0.36.0]
    example: {args: {enable-return-routed-experts: true, no-enable-prefix-caching: true}}

  vllm-encoder-connector-role:
    when: [--ec-transfer-config.ec_connector, not --ec-transfer-config.ec_role]
    reason: ec-transfer-config names an ec_connector but no ec_role
    fix: add ec_role
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {ec-transfer-config: '{"ec_connector": "ECExampleConnector"}'}}
