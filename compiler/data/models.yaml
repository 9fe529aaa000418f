# The models that the checks know, by the last part of a master's `model`, in lower case.
#
# A name is one of `names`, then any number of `suffixes`. Anything else, such as a distilled or
# pruned relative, is an unknown model and is not checked.
#
#   suffixes      a pattern, and the bits of one expert weight that it announces (null: none)
#   architecture  the first of `architectures` in the model's config.json
#   experts       parameters in the routed experts alone, in billions
#   bits          the narrowest that one of them is in a checkpoint without a narrower suffix
#   attention     what SGLang's graph rules ask about: mla, dsa, kda, compressed

suffixes:
  '(nv|mx)?fp4|int4|w4a16|w4a8|w4afp8|awq': 4
  '(mx)?fp8': 8
  'bf16|v\d|\d{4}|preview': null

models:
  - names: [deepseek-r1]
    architecture: DeepseekV3ForCausalLM
    experts: 653.9
    bits: 8
    attention: [mla]
  - names: [deepseek-v4-pro]
    architecture: DeepseekV4ForCausalLM
    experts: 1547.4
    bits: 4
    attention: [compressed]
  - names: [qwen3.5-397b-a17b]
    architecture: Qwen3_5MoeForConditionalGeneration
    experts: 386.5
    bits: 8
  - names: [qwen3.6-27b, qwen3.5-27b]
    architecture: Qwen3_5ForConditionalGeneration
  - names: [glm-5, glm-5.1, glm-5.2]
    architecture: GlmMoeDsaForCausalLM
    experts: 724.8
    bits: 8
    attention: [dsa]
  - names: [kimi-k2.5, kimi-k2.6]
    architecture: KimiK25ForConditionalGeneration
    experts: 1014.7
    bits: 4
    attention: [mla]
  - names: [kimi-k3]
    architecture: KimiK3ForConditionalGeneration
    experts: 2722.7
    bits: 4
    attention: [mla, kda]
  - names: [minimax-m3]
    architecture: MiniMaxM3SparseForConditionalGeneration
    experts: 413.1
    bits: 8
