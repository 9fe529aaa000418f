# Which curve holds a golden acceptance length.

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
