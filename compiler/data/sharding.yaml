# How each engine divides a model among a worker's GPUs, and how long it lets a request be. What an
# engine leaves out here is not checked. Its file in engines/ names the releases that were read; for
# TensorRT-LLM it was the attention module of one commit.
#
#   overrides   the argument whose JSON replaces keys of config.json
#   other-model patterns of arguments with which the record may not describe what is loaded
#   unknown     patterns of arguments with which the engine chooses parallel sizes itself
#   heads       the counts that the attention ranks must divide. kv-heads may instead divide the ranks,
#               and are then copied; spare-ranks is decode context parallelism, which uses those copies
#   experts     redundant: the flag, or the part of one, that adds copies of experts
#               even: when the experts must divide evenly among the expert-parallel ranks
#   blocks      by feed-forward part, when a shard must be a whole number of FP8 blocks or AWQ groups, on
#               CUDA. It is unknown where the engine may choose kernels that pad the shard
#   layers      partition: the variable that lists each stage's layers; fill: every stage needs a layer
#   context     tokens: the model's context after rope scaling
#               allow: the variable that lifts that limit; allowed-on-amd: ROCm images set it
#
# `even`, `blocks` and `tokens` are written as the conditions of a refusal record are, with its terms.

sglang:
  overrides: json-model-override-args
  other-model: [config, decrypted-config-file]
  unknown: ["*dwdp*", "enable-*prefill-c[op]*", elastic-ep-initial-size]
  heads: [heads, kv-heads, linear-heads]
  experts: {redundant: ep-num-redundant-experts}
  blocks:
    experts: >-
      not since('1.0.0') and not --moe-dp-size and 'flashinfer_trtllm' not in (--moe-runner-backend or '')
      and ((--moe-runner-backend or 'auto') != 'auto' or hopper or unknown)
    shared: a2a == 'none' and not --enforce-shared-experts-fusion and not $SGLANG_SHARED_EXPERT_TP1
    dense: (--moe-dense-tp-size or 0) != 1
  layers: {partition: SGLANG_PP_LAYER_PARTITION, fill: true}
  context:
    allow: SGLANG_ALLOW_OVERWRITE_LONGER_CONTEXT_LEN
    allowed-on-amd: true
    tokens: >-
      model.context if model.rope_type == 'llama3' or model.rope_original else model.context * model.rope_factor

vllm:
  overrides: hf-overrides
  other-model: [config, hf-config-path, hf-overrides.*, rope-scaling]
  unknown: ["*dwdp*"]
  heads: [heads, kv-heads, linear-heads, spare-ranks]
  experts:
    redundant: eplb-config.num_redundant_experts
    # From 0.34.0, EPLB adds as many copies as it takes, unless their number is stated.
    even: >-
      stated(--eplb-config.num_redundant_experts) or not since('0.34.0') if --enable-eplb
      else moe_backend == 'deep_gemm_mega_moe'
  blocks:
    experts: not since('0.29.0')
    shared: >-
      not --kernel-config and 'mega' not in (moe_backend or '') and 'moe_ep' not in (moe_backend or '')
    dense: "true"
  layers: {partition: VLLM_PP_LAYER_PARTITION}
  context:
    allow: VLLM_ALLOW_LONG_MAX_MODEL_LEN
    tokens: >-
      model.rope_original * model.rope_factor
      if model.rope_type == 'yarn' and model.rope_original and not since('0.30.0')
      else model.context if model.rope_type in ['su', 'longrope', 'llama3', 'yarn']
      else model.context * model.rope_factor

trtllm:
  other-model: [model_kwargs]
  unknown: ["*dwdp*"]
  heads: [heads]

atom:
  other-model: [hf-overrides]
  unknown: ["*context-parallel*"]
  heads: [heads, kv-heads]
