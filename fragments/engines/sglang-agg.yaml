# One SGLang worker that does both prefill and decode.
engine: sglang
roles:
  agg:
    workers: 1
    args:
      # The client asks for the row's model. Unnamed, the server would take its checkpoint's folder.
      served-model-name: ${{ point.model }}
      trust-remote-code: true
      # The first batches compile kernels, which the default watchdog can take for a hang.
      watchdog-timeout: 1800
