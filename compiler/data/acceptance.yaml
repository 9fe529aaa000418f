# How a golden acceptance length is forced on each engine, and which curve holds it.

engines:
  # `length` is the variable that takes the acceptance length plus `offset`; `env` goes with it.
  sglang:
    length: SGLANG_SIMULATE_ACC_LEN
    env: {SGLANG_SIMULATE_ACC_METHOD: match-expected, SGLANG_SIMULATE_ACC_TOKEN_MODE: real-draft-token}
  trtllm:
    length: TLLM_SPEC_DECODE_FORCE_NUM_ACCEPTED_TOKENS
    offset: -1  # it counts draft tokens, without the one that the target model adds
  tilert:
    length: TILERT_SIMULATE_ACC_LEN
    env: {TILERT_SIMULATE_ACC_METHOD: match-expected}
    roles: [decode]
  atom:
    argument: spec-decode-acceptance-length
  vllm:
    config: {method: rejection_sample_method, forced: synthetic, real: block, length: synthetic_acceptance_length}

single-node-methods: [eagle, eagle3, nextn, mtp, dspark]

# The first rule that matches names the curve; with none it is {prefix}_{method}.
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
