# SGLang prefill and decode workers. The anchor keeps the two sides alike; a recipe can still change one.
engine: sglang
roles:
  prefill: &worker
    args:
      served-model-name: ${{ point.model }}
      trust-remote-code: true
      watchdog-timeout: 1800
      # Both sides of a KV transfer must agree on these two.
      kv-cache-dtype: fp8_e4m3
      disaggregation-transfer-backend: ${{ point.kv_p2p_transfer }}
    env:
      # Under load a request can queue on the other side for longer than the default five minutes.
      SGLANG_DISAGGREGATION_BOOTSTRAP_TIMEOUT: "1800"
      SGLANG_DISAGGREGATION_WAITING_TIMEOUT: "1800"
  decode: *worker
