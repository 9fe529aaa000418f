# The terms that vLLM's records share.

# The first release that has each of these architectures. It narrows what an image without a version may hold.
architectures:
  KimiK3ForConditionalGeneration: 0.27.0

terms:
  tp: --tensor-parallel-size or 1
  pp: --pipeline-parallel-size or 1
  dp: --data-parallel-size or 1
  dcp: --decode-context-parallel-size or 1
  pcp: --prefill-context-parallel-size or 1
  all2all: --all2all-backend or 'allgather_reducescatter'
  moe_backend: --moe-backend or --kernel-config.moe_backend
  attention_backend: upper(--attention-backend or --attention-config.backend)
  cache_dtype: --kv-cache-dtype or 'auto'
  method: --speculative-config.method or --spec-method
  draft_tokens: --speculative-config.num_speculative_tokens or --spec-tokens
  speculates: --speculative-config or --spec-method or --spec-model
  capture_sizes: --cudagraph-capture-sizes or --compilation-config.cudagraph_capture_sizes
  capture_limit: --max-cudagraph-capture-size or --compilation-config.max_cudagraph_capture_size
  graph_mode: upper(--compilation-config.cudagraph_mode or 'default')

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
  nixl_handshake: >-
    connector == 'NixlConnector' and prefill(connector) == 'NixlConnector' and role == 'decode'
    and not stated(--kv-transfer-config.kv_connector_extra_config.enforce_handshake_compat)

  amd: gpu.vendor == 'amd'
  hopper: not amd and gpu.capability == 90
  blackwell: not amd and gpu.capability >= 100
  sm100: not amd and gpu.capability // 10 == 10
