allow-keys: [benchmark.warmup_req_rate]
rules: {unused-variant: error}
waivers:
  - {rule: moving-image, reason: An example of a waiver.}
curves:
  - {model-prefix: [qwen3], curve: qwen3_mtp}
