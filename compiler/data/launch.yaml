# How InferenceX launches jobs and chooses evals.

# The arguments that a fixed-sequence eval-only job sets to MAX_MODEL_LEN. Other engines take max-model-len.
eval-context:
  sglang: [context-length]
  trtllm: [max_seq_len, max_num_tokens]

evals:
  # Of the fixed-sequence points, only those of these lengths take part.
  lengths: [8192, 1024]
  min-conc: 16
  default: {eval-framework: lm-eval, eval-suite: ""}
  # Every AgentX point of these model prefixes runs its vendor's suite.
  vendors:
    kimik3: {eval-framework: kimi-vendor, eval-suite: kimi_tool_call_schema_full}
    minimaxm3: {eval-framework: minimax-vendor, eval-suite: minimax_m3_full}
