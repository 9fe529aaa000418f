# How each engine spells what infx reads from a role's arguments.
#
#   frameworks   the master `framework` values that mean this engine
#   folds        whether srtctl turns `_` into `-` in its flags
#   passes       the keys that srtctl keeps for itself; whether it repeats a flag for each item of a
#                list; the file that it writes instead of flags
#   settings     the argument names of each size or switch; any of them counts
#   speculation  `config` is the argument that holds the other keys, where they are nested

sglang:
  frameworks: [sglang, sglang-disagg, dynamo-sglang, mori-sglang]
  folds: true
  passes: {consumed: [model-path, served-model-name, nccl-port]}
  settings:
    tp: [tensor-parallel-size, tp-size, tp]
    ep: [expert-parallel-size, ep-size, ep]
    dp: [data-parallel-size, dp-size, dp]
    pp: [pipeline-parallel-size, pp-size]
    dcp: [decode-context-parallel-size, dcp-size]
    pcp: [attention-context-parallel-size, attn-cp-size]
    dp-attention: [enable-dp-attention]
    attention-dp: [attn-dp-size, attention-data-parallel-size]  # replaces dp and dp-attention in 1.0
  speculation:
    method: [speculative-algorithm, speculative-algo]
    length: speculative-num-steps
    length-by-method: {dspark: speculative-dspark-block-size}
    model: speculative-draft-model-path

vllm:
  frameworks: [vllm, vllm-disagg, dynamo-vllm]
  folds: true
  passes: {consumed: [connector]}
  settings:
    tp: [tensor-parallel-size]
    dp: [data-parallel-size]
    pp: [pipeline-parallel-size]
    dcp: [decode-context-parallel-size]
    pcp: [prefill-context-parallel-size]
    expert-parallel: [enable-expert-parallel]
  speculation:
    config: speculative-config
    method: [method]
    length: num_speculative_tokens
    model: model

trtllm:
  frameworks: [trt, dynamo-trt]
  folds: false
  passes: {file: the engine's YAML file}
  settings:
    tp: [tensor_parallel_size]
    ep: [moe_expert_parallel_size]
    pp: [pipeline_parallel_size]
    pcp: [context_parallel_size]
    dp-attention: [enable_attention_dp]
  speculation:
    config: speculative_config
    method: [decoding_type]
    length: max_draft_len
    model: speculative_model

atom:
  frameworks: [atom, atom-disagg]
  folds: false
  passes: {consumed: [extra-kv-connectors]}
  settings:
    dp: [data-parallel-size]
    pp: [pipeline-parallel-size]
    dcp: [decode-context-parallel-size]
    pcp: [prefill-context-parallel-size]
    expert-parallel: [enable-expert-parallel]
    dp-attention: [enable-dp-attention]
  speculation:
    method: [method]
    length: num-speculative-tokens
    model: draft-model
    sampling-by-method: {dspark: probabilistic}

tilert:
  frameworks: [tilert]
  mounts-workspace: true  # its jobs run scripts from the project
  folds: true
  passes: {repeats: true}
  settings: {}
  speculation:
    switch: {with-mtp: mtp}
    length: num-mtp
