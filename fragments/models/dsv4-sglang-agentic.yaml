# DeepSeek-V4 under AgentX on SGLang. The B200 and B300 recipes both name this, so they cannot drift apart.
# They reach engines/sglang-agg through here and through engines/sglang-single-node; it is applied once.
fragments: [engines/sglang-agg]
roles:
  agg:
    args:
      tool-call-parser: deepseekv4
      reasoning-parser: deepseek-v4
      # An agent's session can have more than one request in flight.
      max-running-requests: ${{ point.conc * 2 }}
      # SGLang turns prefill graphs off for DeepSeek-V4 anyway. Saying so records it as a choice.
      cuda-graph-backend-prefill: disabled
    env:
      # Use the unified prefix cache, and let it free the slots that have left the sliding window.
      SGLANG_ENABLE_UNIFIED_RADIX_TREE: "1"
      SGLANG_OPT_UNIFIED_CACHE_FREE_OUT_OF_WINDOW_SLOTS: "1"
