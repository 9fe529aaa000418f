# Names that reach the shipped records in models/, besides each record's own.
#
# The last part of a name, in lower case, is one of a family's `names`, then any number of suffixes.
# Anything else, such as a distilled or pruned relative, is an unknown model and is not checked.
#
#   record        the record that gives the family's sizes
#   names         models that have those sizes and that context
#   relatives     models that have those sizes, but whose context is not known
#   architecture  replaces the record's

# Suffixes that announce a format, and the bits of one weight in it.
formats:
  '(nv|mx)?fp4|int4|w4a16|w4a8|w4afp8|awq': 4
  '(mx)?fp8': 8
  bf16: 16

# Suffixes of a revision, which keeps the sizes but may change the context.
revisions: 'v\d|\d{4}|preview'

families:
  - {record: deepseek-ai/DeepSeek-R1, names: [deepseek-r1, deepseek-r1-0528]}
  - {record: nvidia/DeepSeek-V3.1-NVFP4, names: [deepseek-v3.1]}
  - {record: deepseek-ai/DeepSeek-V4-Pro, names: [deepseek-v4-pro]}
  - {record: Qwen/Qwen3-32B-FP8, names: [qwen3-32b]}
  - {record: Qwen/Qwen3.5-397B-A17B, names: [qwen3.5-397b-a17b]}
  - {record: Qwen/Qwen3.5-27B, names: [qwen3.5-27b], relatives: [qwen3.6-27b]}
  - {record: zai-org/GLM-5-FP8, names: [glm-5], relatives: [glm-5.1]}
  - {record: zai-org/GLM-5.2-FP8, names: [glm-5.2]}
  - {record: moonshotai/Kimi-K2.5, names: [kimi-k2.5, kimi-k2.6]}
  - {record: moonshotai/Kimi-K3, names: [kimi-k3]}
  - {record: MiniMaxAI/MiniMax-M2.5, names: [minimax-m2.5]}
  # The record was made from a copy of the language model's config alone.
  - {record: MiniMaxAI/MiniMax-M3, names: [minimax-m3], architecture: MiniMaxM3SparseForConditionalGeneration}
  - record: meta-llama/Meta-Llama-3.1-8B
    names: [meta-llama-3.1-8b, meta-llama-3.1-8b-instruct, llama-3.1-8b, llama-3.1-8b-instruct]
  - {record: nvidia/NVIDIA-Nemotron-3-Super-120B-A12B-FP8, names: [nvidia-nemotron-3-super-120b-a12b]}
  - {record: nvidia/NVIDIA-Nemotron-3-Ultra-550B-A55B-NVFP4, names: [nvidia-nemotron-3-ultra-550b-a55b]}
  - {record: openai/gpt-oss-120b, names: [gpt-oss-120b]}
