# The terms that vLLM's records share.

terms:
  tp: --tensor-parallel-size or 1
  pp: --pipeline-parallel-size or 1
  dp: --data-parallel-size or 1
  dcp: --decode-context-parallel-size or 1
  pcp: --prefill-context-parallel-size or 1
  all2all: --all2all-backend or 'allgather_reducescatter'
  moe_backend: --moe-backend or --kernel-config.moe_backend
  attention_backend: upper(--attention-backend or --attention-config.backend)
  dtype: >-
    ('bfloat16' if 'bfloat16' in model.features else unknown) if (--dtype or 'auto') == 'auto'
    else 'float16' if --dtype == 'half' else 'float32' if --dtype == 'float' else --dtype
  cache_dtype: --kv-cache-dtype or 'auto'
  method: --speculative-config.method or --spec-method
  draft_tokens: --speculative-config.num_speculative_tokens or --spec-tokens
  mtp: "'mtp' in method"
  draft_model: --speculative-config.model or --spec-model
  speculates: --speculative-config or --spec-method or --spec-model
  capture_sizes: --cudagraph-capture-sizes or --compilation-config.cudagraph_capture_sizes
  capture_limit: --max-cudagraph-capture-size or --compilation-config.max_cudagraph_capture_size
  graph_mode: upper(--compilation-config.cudagraph_mode or 'default')

  microbatches: --enable-dbo or --ubatch-size > 1
  only_tp: tp > 1 and dp == 1 and not --enable-expert-parallel
  # From 0.35.0, microbatches may overlap TP's all-reduce in place of the experts' dispatch.
  overlaps_all_reduce: since('0.35.0') and only_tp and (--dbo-schedule or 'all-reduce-overlap') == 'all-reduce-overlap'
  mamba_backend: upper(--mamba-backend or 'triton')
  kimi_linear: "'KimiK3' in model.architecture or 'KimiLinear' in model.architecture"
  # The engine's own HTTP server checks its flags. Dynamo replaces it.
  serves_http: frontend != 'dynamo'

  retention: --prefix-cache-retention-interval or ($VLLM_PREFIX_CACHE_RETENTION_INTERVAL if not since('0.30.0') else 0)

  # srtctl 1.x gained each of these with device-ids, or later.
  needs_late_srtctl: stated(option.set_cuda_visible_devices) or stated(option.dp_launch_mode) or frontend == 'vllm'
  # What srtctl makes of `connector`, whose default is nixl. It gives none to a plain `vllm serve`.
  srtctl_connector: >-
    'none' if frontend == 'vllm' else unknown if frontend != 'dynamo' and role == 'agg'
    else --connector or option.connector or ('none' if stated(option.connector) else 'nixl')
  # A recipe's own kv-transfer-config comes later on the command line, and wins.
  connector: >-
    --kv-transfer-config.kv_connector if --kv-transfer-config
    else 'NixlConnector' if srtctl_connector == 'nixl'
    else srtctl_connector if srtctl_connector not in ['none', 'null'] else False
  nixl: connector in ['NixlConnector', 'NixlPullConnector'] or (connector == 'MultiConnector' and '"NixlConnector"' in --kv-transfer-config)
  # One that cannot work with the hybrid KV cache manager.
  plain_cache_connector: >-
    not --kv-transfer-config.kv_connector_module_path and (connector in ['lmcache', 'LMCacheConnectorV1']
    or (connector == 'OffloadingConnector' and not since('0.21.0')) or (connector == 'MoRIIOConnector' and not since('0.30.0')))
  nixl_handshake: >-
    connector == 'NixlConnector' and prefill(connector) == 'NixlConnector' and role == 'decode'
    and not stated(--kv-transfer-config.kv_connector_extra_config.enforce_handshake_compat)

  amd: gpu.vendor == 'amd'
  hopper: not amd and gpu.capability == 90
  blackwell: not amd and gpu.capability >= 100
  sm100: not amd and gpu.capability // 10 == 10

  deepseek_v4: "'compressed' in model.attention"
  # Other models with a sparse indexer need not have latent attention.
  latent: >-
    unknown if $VLLM_MLA_DISABLE
    or (model.sparse and 'Deepseek' not in model.architecture and 'Glm' not in model.architecture)
    else model.mla

# What a worker asks of the things that a release's table declares.
demands:
  other-class: (--model-impl or 'auto') not in ['auto', 'vllm'] or --model-class-overrides or $VLLM_PLUGINS
  abilities:
    pipeline: --pipeline-parallel-size > 1
    lora: --enable-lora
    replayssm: --use-replayssm
    hc-sp: --enable-hc-sp and tp > 1
  draft-method: "'mtp' if certainly(mtp) else method"
  draft-model: draft_model
  attention:
    # DeepSeek V4 passes over any backend that is not its own. The MSA names choose a kernel of MiniMax M3.
    - >-
      false if not attention_backend
      else unknown if --attention-config.backend_per_kind or 'MSA' in attention_backend or attention_backend == 'AUTO'
      else false if certainly(deepseek_v4) and 'DSV4' not in attention_backend
      else attention_backend
  kinds:
    latent: latent
    plain: not latent
    sparse: latent and model.sparse
    dense: latent and not model.sparse
    sinks: "'sinks' in model.features"
    window: not latent and model.window > 0 and not --disable-sliding-window
    connector: connector and not deepseek_v4
    batch-invariance: $VLLM_BATCH_INVARIANT and not deepseek_v4
  own-backends: deepseek_v4 or not latent
  # On ROCm, a packed cache takes its own backend.
  cache: >-
    unknown if cache_dtype == 'auto' or certainly(deepseek_v4) or (amd and 'quant' in cache_dtype) else cache_dtype
  block: --block-size if not model.hybrid and not deepseek_v4 else unknown
  # A megakernel replaces the layer that asks for a backend. Records judge those.
  # Integer weights have two kernels of their own, outside that list.
  experts: >-
    unknown if --quantization or --quantization-config or 'mega' in moe_backend
    or (moe_backend in ['flydsl', 'cutlass'] and certainly(model.quantization == 'int4')) else moe_backend
