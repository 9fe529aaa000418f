version: 1
engine: sglang
refusals:
  sglang-served-name-colon:
    when: ["':' in --served-model-name", "'://' not in --served-model-name"]
    reason: served-model-name may not hold a colon, which separates a model from its LoRA adapter
    fix: choose a name without one
    confirmed: [0.5.23, 1.0.1]
    example: {args: {served-model-name: "qwen:fp8"}}

  sglang-tokenizer-batching:
    when: [--enable-tokenizer-batch-encode, --enable-dynamic-batch-tokenizer]
    reason: enable-tokenizer-batch-encode and enable-dynamic-batch-tokenizer are two ways to do one thing, and exclude each other
    fix: delete one of the two
    confirmed: [0.5.23, 1.0.1]
    example: {args: {enable-tokenizer-batch-encode: true, enable-dynamic-batch-tokenizer: true}}

  sglang-worker-counts:
    when: [--tokenizer-worker-num < 1 or --detokenizer-worker-num < 1 or --pp-max-micro-batch-size < 1]
    reason: tokenizer-worker-num, detokenizer-worker-num and pp-max-micro-batch-size must be at least 1
    fix: delete the flag to get its default
    confirmed: [0.5.23, 1.0.1]
    example: {args: {tokenizer-worker-num: 0}}

  sglang-conservativeness:
    when: [--schedule-conservativeness < 0]
    reason: schedule-conservativeness may not be negative
    fix: use 0 or more
    confirmed: [0.5.23, 1.0.1]
    example: {args: {schedule-conservativeness: -1}}

  sglang-priority-policy:
    when:
      - --enable-priority-scheduling
      - --schedule-policy not in ['fcfs', 'lof']
      - --schedule-policy not in ['lpm', 'shortest-prefill-first'] or not since('1.0.1')
    reason: enable-priority-scheduling cannot order requests under schedule-policy {--schedule-policy}
    fix: use schedule-policy fcfs
    confirmed: [0.5.23, 1.0.1]
    example: {args: {enable-priority-scheduling: true, schedule-policy: random}}

  sglang-priority-retraction:
    when: ["--retraction-policy == 'priority'", not --enable-priority-scheduling]
    reason: retraction-policy priority is refused without enable-priority-scheduling
    fix: add enable-priority-scheduling, or delete the policy
    releases: {from: 0.5.16}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {retraction-policy: priority}}

  sglang-session-cache-policy:
    when: [--enable-session-radix-cache, "(--radix-eviction-policy or 'lru') != 'priority'"]
    reason: enable-session-radix-cache needs radix-eviction-policy priority
    fix: set radix-eviction-policy to priority
    releases: {from: 0.5.15, before: 0.5.17}
    example: {args: {enable-session-radix-cache: true}}

  sglang-metrics-folder:
    when: [--export-metrics-to-file, not --export-metrics-to-file-dir]
    reason: export-metrics-to-file has no default for export-metrics-to-file-dir
    fix: set export-metrics-to-file-dir, for example to /logs
    confirmed: [0.5.23, 1.0.1]
    example: {args: {export-metrics-to-file: true}}

  sglang-balancedness-variable:
    when: [stated($SGLANG_ENABLE_EPLB_BALANCEDNESS_METRIC)]
    reason: SGLANG_ENABLE_EPLB_BALANCEDNESS_METRIC became a flag, and is refused whatever its value
    fix: delete the variable
    releases: {from: 0.5.18, before: 0.5.21}
    example: {env: {SGLANG_ENABLE_EPLB_BALANCEDNESS_METRIC: "1"}}

  sglang-response-store:
    when: [--enable-response-store, role != 'agg']
    reason: enable-response-store is refused on prefill and decode workers
    fix: delete enable-response-store
    releases: {from: 0.5.20}
    confirmed: [0.5.23, 1.0.1]
    example: {role: prefill, args: {enable-response-store: true}}

  sglang-weight-cache-speculation:
    when: [--weight-cache-mode != 'off', --speculative-algorithm]
    reason: weight-cache-mode {--weight-cache-mode} cannot hold a draft's weights, so it is refused with speculation
    fix: delete weight-cache-mode
    releases: {from: 0.5.17}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {speculative-algorithm: NGRAM, weight-cache-mode: client}}

  sglang-hidden-states-method:
    when:
      - --enable-return-aux-hidden-states
      - >-
        --speculative-draft-model-path or (algorithm or 'none') not in ['EAGLE3', 'DFLASH', 'DSPARK'] or pp > 1 or
        (algorithm != 'EAGLE3' and not stated(--return-aux-hidden-state-layer-ids))
    reason: >-
      enable-return-aux-hidden-states needs speculative-algorithm EAGLE3, or DFLASH or DSPARK with layer ids, and
      takes no draft model and no pipeline stages
    fix: delete enable-return-aux-hidden-states, or set it up that way
    releases: {from: 0.5.23}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {enable-return-aux-hidden-states: true}}

  sglang-hidden-states-layers:
    when: [stated(--return-aux-hidden-state-layer-ids), not --enable-return-aux-hidden-states]
    reason: return-aux-hidden-state-layer-ids is refused without enable-return-aux-hidden-states
    fix: delete the layer ids
    releases: {from: 0.5.23}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {return-aux-hidden-state-layer-ids: [2]}}

  sglang-tls-files:
    when:
      - --ssl-keyfile or --ssl-certfile or --ssl-ca-certs or --ssl-keyfile-password or --enable-ssl-refresh
      - not (--ssl-keyfile and --ssl-certfile)
    reason: every TLS option needs both ssl-keyfile and ssl-certfile
    fix: set both files, or delete the option
    releases: {from: 0.5.10}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {enable-ssl-refresh: true}}

  sglang-shared-http-port:
    when: [--enable-http-worker-reuseport, (--tokenizer-worker-num or 1) == 1 or --enable-http2]
    reason: enable-http-worker-reuseport needs several tokenizer workers, and HTTP/1
    fix: raise tokenizer-worker-num, or delete the flag
    releases: {from: 0.5.23}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {enable-http-worker-reuseport: true}}

  sglang-watermark-company:
    when:
      - --enable-watermark
      - --dllm-algorithm or --enable-custom-logit-processor or role != 'agg' or (pp > 1 and --speculative-algorithm)
    reason: >-
      enable-watermark is for an aggregated worker without diffusion decoding, custom logit processors or pipelined
      speculation
    fix: delete enable-watermark
    releases: {from: 0.5.22}
    confirmed: [0.5.23, 1.0.1]
    example: {role: prefill, args: {enable-watermark: true}}

  sglang-canary-sweep:
    when: [--kv-canary-sweep-interval > 0, (--kv-canary or 'none') == 'none']
    reason: kv-canary-sweep-interval is refused while kv-canary is off
    fix: set kv-canary, or delete the interval
    releases: {from: 0.5.13}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {kv-canary-sweep-interval: 10}}

  sglang-gpu-numbering:
    when: [--base-gpu-id < 0 or --gpu-id-step < 1]
    reason: base-gpu-id cannot be negative, and gpu-id-step must be at least 1
    fix: delete the flag to get its default
    confirmed: [0.5.23, 1.0.1]
    example: {args: {gpu-id-step: 0}}

  sglang-negative-interval:
    when: [--prefill-decode-interval < 0 or --prefill-decode-interval-min-bs < 0]
    reason: prefill-decode-interval and its least batch size cannot be negative
    fix: delete the flag to get its default
    releases: {from: 0.5.19}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {prefill-decode-interval: -1}}

  sglang-other-hardware:
    when: [--model-impl == 'mindspore' or --sampling-backend == 'intel_xpu', gpu.vendor]
    reason: model-impl mindspore and sampling-backend intel_xpu are for other hardware than {gpu.name}
    fix: delete the flag
    confirmed: [0.5.23, 1.0.1]
    example: {args: {model-impl: mindspore}}

  sglang-expert-pack-sizes:
    when: [--load-format == 'expert_pack', tp > 1 or dp > 1 or --ep-size > 1]
    reason: load-format expert_pack runs on one GPU only
    fix: use another load-format
    releases: {from: 0.5.19}
    example: {args: {tp-size: 8, load-format: expert_pack}}

  sglang-scoring-backend:
    when:
      - --enable-mis
      - >-
        (--prefill-attention-backend or main_backend) != 'flashinfer' or (--decode-attention-backend or main_backend)
        != 'flashinfer'
    reason: enable-mis (multi-item scoring) needs the attention backend flashinfer for both prefill and decode
    fix: delete enable-mis, or use flashinfer
    releases: {from: 0.5.11}
    example: {args: {enable-mis: true, attention-backend: triton}}

  sglang-request-cap:
    when: [--max-running-requests-cap < 1 or (stated(--max-running-requests-cap) and pp > 1)]
    reason: max-running-requests-cap must be at least 1, and is refused with pipeline stages
    fix: delete max-running-requests-cap
    releases: {from: 1.0.1}
    confirmed: [1.0.1]
    example: {args: {max-running-requests-cap: 0}}

  sglang-checkpoint-on-startup:
    when: [--checkpoint-prepare-on-startup, not --enable-memory-saver or not --admin-api-key]
    reason: checkpoint-prepare-on-startup needs both enable-memory-saver and admin-api-key
    fix: set both, or delete the flag
    releases: {from: 1.0.1}
    confirmed: [1.0.1]
    example: {args: {checkpoint-prepare-on-startup: true}}

  sglang-offload-twice:
    when: [--ple-offload-embedding, --cpu-offload-gb > 0 or --offload-group-size > 0]
    reason: ple-offload-embedding cannot run beside the offloading of whole layers
    fix: delete one of the two
    releases: {from: 0.5.20}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {ple-offload-embedding: true, cpu-offload-gb: 8}}
