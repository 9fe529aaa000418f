version: 1
engine: sglang
refusals:
  sglang-served-name-colon:
    when: ["':' in --served-model-name", "'://' not in --served-model-name"]
    reason: served-model-name may not hold a colon, which separates a model from its LoRA adapter
    fix: choose a name without one
    example: {args: {served-model-name: "qwen:fp8"}}

  sglang-tokenizer-batching:
    when: [--enable-tokenizer-batch-encode, --enable-dynamic-batch-tokenizer]
    reason: enable-tokenizer-batch-encode and enable-dynamic-batch-tokenizer are two ways to do one thing, and exclude each other
    fix: delete one of the two
    example: {args: {enable-tokenizer-batch-encode: true, enable-dynamic-batch-tokenizer: true}}

  sglang-worker-counts:
    when: [--tokenizer-worker-num < 1 or --detokenizer-worker-num < 1 or --pp-max-micro-batch-size < 1]
    reason: tokenizer-worker-num, detokenizer-worker-num and pp-max-micro-batch-size must be at least 1
    fix: delete the flag to get its default
    example: {args: {tokenizer-worker-num: 0}}

  sglang-conservativeness:
    when: [--schedule-conservativeness < 0]
    reason: schedule-conservativeness may not be negative
    fix: use 0 or more
    example: {args: {schedule-conservativeness: -1}}

  sglang-priority-policy:
    when:
      - --enable-priority-scheduling
      - --schedule-policy not in ['fcfs', 'lof']
      - --schedule-policy not in ['lpm', 'shortest-prefill-first'] or not since('1.0.1')
    reason: enable-priority-scheduling cannot order requests under schedule-policy {--schedule-policy}
    fix: use schedule-policy fcfs
    example: {args: {enable-priority-scheduling: true, schedule-policy: random}}

  sglang-priority-retraction:
    when: ["--retraction-policy == 'priority'", not --enable-priority-scheduling]
    reason: retraction-policy priority is refused without enable-priority-scheduling
    fix: add enable-priority-scheduling, or delete the policy
    releases: {from: 0.5.16}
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
    example: {args: {export-metrics-to-file: true}}

  sglang-balancedness-variable:
    when: [stated($SGLANG_ENABLE_EPLB_BALANCEDNESS_METRIC)]
    reason: SGLANG_ENABLE_EPLB_BALANCEDNESS_METRIC became a flag, and is refused whatever its value
    fix: delete the variable
    releases: {from: 0.5.18, before: 0.5.21}
    example: {env: {SGLANG_ENABLE_EPLB_BALANCEDNESS_METRIC: "1"}}
