# Which curve holds a golden acceptance length.

# The first rule that matches names the curve.
# A project's own rules, under `curves` in infx.yaml, come first.
curves:
  - {model-prefix: [dsv4, dsv4dspark, dsv4dsparkprob], method: [dspark], curve: dsv4-pro-0813-dspark}
  - {model-prefix: [minimaxm3], method: [eagle, nextn, eagle3], draft-model: "*gqa*", curve: minimaxm3_eagle3_gqa}
  - {model-prefix: [minimaxm3], method: [eagle, nextn], curve: minimaxm3_eagle3}
  - {model-prefix: [kimik3], method: [dspark], sampling: [greedy], curve: kimik3_dspark}
  - model-prefix: [kimik3]
    method: [dspark]
    sampling: [probabilistic]
    curve: kimik3_dspark_probabilistic_sample_method_block_rejection_sample_method
  - {model-prefix: [kimik3], method: [dspark], curve: null}  # the curve depends on draft_sample_method
  - {method: [eagle, nextn], curve: "{prefix}_mtp"}
  - {curve: "{prefix}_{method}"}

# The rest is for the editions that identify speculation.

# The method that a result is published under, where that is not the recipe's word. The first match holds.
algorithms:
  - {model-prefix: [minimaxm3], method: [eagle, nextn], algorithm: eagle3}
  - {method: [eagle, nextn], algorithm: mtp}

# Two names of one type for the draft's KV cache. Null leaves the choice to the engine.
cache-types: {fp8_e4m3: fp8, bfloat16: bf16, auto: null}

# What holds for some models on one engine.
#   removed-when-forced  arguments that are removed when a length is forced
#   chain-methods        the methods whose curves hold only for a draft of one chain of tokens
models:
  - model-prefix: "kimi*"
    engine: vllm
    removed-when-forced: [enable-auto-tool-choice, tool-call-parser, reasoning-parser]
  - {model-prefix: qwen3.5, engine: sglang, chain-methods: [eagle, nextn, mtp]}
