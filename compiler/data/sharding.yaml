# How each engine divides a model among a worker's GPUs, and how long it lets a request be. What an
# engine leaves out here is not checked. Read in SGLang 0.5.8 to 1.0.1 and vLLM 0.20.1 to 0.35.0, in ATOM
# 0.1.2 and 0.1.5, and for TensorRT-LLM in the attention module of one commit.
#
#   overrides   the argument whose JSON replaces keys of config.json
#   other-model patterns of arguments with which the record may not describe what is loaded
#   unknown     patterns of arguments with which the engine chooses parallel sizes itself
#   heads       the counts that the attention ranks must divide. kv-heads may instead divide the ranks,
#               and are then copied; spare-ranks is decode context parallelism, which uses those copies
#   experts     ep-is-tp-with: values of an argument that raise EP to TP
#               redundant: the argument, and the key in its JSON, that adds copies of experts
#               even-with: arguments (and their value) without which the engine splits experts unevenly
#   blocks      by feed-forward part, when a shard must be a whole number of FP8 blocks or AWQ groups, on CUDA
#               to: the last release that refuses; later ones refine the scales or pad the shard
#               unless: arguments or variables, and a pattern for their value, that lift the need
#               chosen-unless: an argument that the engine chooses, if it is unset, on any GPU but these
#   layers      partition: the variable that lists each stage's layers; fill: every stage needs a layer
#   context     allow: the variable that lifts the model's limit; allowed-on-amd: ROCm images set it
#               scaling: how rope scaling counts. The first entry that holds gives the length that is
#               multiplied by its factor; with none, the config's positions are the context

sglang:
  overrides: json-model-override-args
  other-model: [config, decrypted-config-file]
  unknown: ["*dwdp*", "enable-*prefill-c[op]*", elastic-ep-initial-size]
  heads: [heads, kv-heads, linear-heads]
  experts:
    ep-is-tp-with:
      moe-a2a-backend: deepep.*|mooncake|nixl|mori|pplx|megamoe|ascend_.*|flashinfer(_megamoe|_nvlink_one_sided)?
    redundant: [ep-num-redundant-experts]
  blocks:
    experts:
      to: 0.5.23
      unless: {moe-runner-backend: flashinfer_trtllm.*, moe-data-parallel-size: .*, moe-dp-size: .*}
      chosen-unless: {moe-runner-backend: [hopper]}
    shared:
      unless:
        moe-a2a-backend: (?!none$).*
        enforce-shared-experts-fusion: .*
        SGLANG_SHARED_EXPERT_TP1: 1|true|yes|y|on
    dense:
      unless: {moe-dense-tp-size: "1"}
  layers: {partition: SGLANG_PP_LAYER_PARTITION, fill: true}
  context:
    allow: SGLANG_ALLOW_OVERWRITE_LONGER_CONTEXT_LEN
    allowed-on-amd: true
    scaling:
      - {except: [llama3], has-original: false, multiplies: positions}

vllm:
  overrides: hf-overrides
  other-model: [config, hf-config-path, hf-overrides.*, rope-scaling]
  unknown: ["*dwdp*"]
  heads: [heads, kv-heads, linear-heads, spare-ranks]
  experts:
    redundant: [eplb-config, num_redundant_experts]
    even-with: {enable-eplb: .*, moe-backend: deep_gemm_mega_moe}
  blocks:
    experts: {to: 0.28.0}
    shared:
      unless: {moe-backend: .*(mega|moe_ep).*, kernel-config: .*, kernel-config.moe-backend: .*}
    dense: {}
  layers: {partition: VLLM_PP_LAYER_PARTITION}
  context:
    allow: VLLM_ALLOW_LONG_MAX_MODEL_LEN
    scaling:
      - {to: 0.29.0, types: [yarn], has-original: true, multiplies: original}
      - {except: [su, longrope, llama3, yarn], multiplies: positions}

trtllm:
  other-model: [model_kwargs]
  unknown: ["*dwdp*"]
  heads: [heads]

atom:
  other-model: [hf-overrides]
  unknown: ["*context-parallel*"]
  heads: [heads, kv-heads]
