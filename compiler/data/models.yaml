# Names that reach the shipped records in models/, besides each record's own.
#
# The last part of a name is one of a family's `names`, then any number of suffixes. Case does not count, nor
# do - _ and dots. Anything else, such as a distilled or pruned relative, is an unknown model and is not checked.
#
#   record        the record that gives the family's sizes
#   names         models that have those sizes and that context
#   relatives     models that have those sizes, but whose context is not known
#   architecture  replaces the record's

# Suffixes that announce a format, and the fewest bits of one weight in it, with its share of the scales.
formats:
  nvfp4: 4.5
  (mx)?fp4: 4.25
  '(quantized\.)?(int4|w4a16|w4a8|w4afp8)|awq': 4
  '(mx)?fp8|(quantized\.)?(int8|w8a8|w8a16)': 8
  bf16: 16

# Suffixes that may stand beside a format, and say how it was made.
methods: [quark, gptq, dynamic, static, block]

# Publishers, besides those of the records, whose name may begin a folder's.
publishers: [amd, redhatai, radixark, inferact, unsloth]

# Suffixes of a revision, which keeps the sizes but may change the context.
revisions: 'v\d|\d{4}|preview|hf'

families:
  - {record: deepseek-ai/DeepSeek-R1, names: [deepseek-r1, deepseek-r1-0528, dsr1, dsr1-0528], relatives: [deepseek-v3]}
  - {record: nvidia/DeepSeek-V3.1-NVFP4, names: [deepseek-v3.1]}
  - {record: deepseek-ai/DeepSeek-V4-Pro, names: [deepseek-v4-pro, dsv4-pro]}
  - {record: deepseek-ai/DeepSeek-V4-Flash, names: [deepseek-v4-flash, dsv4-flash]}
  - {record: deepseek-ai/DeepSeek-V4.1-Flash, names: [deepseek-v4.1-flash, dsv41-flash]}
  - {record: deepseek-ai/DeepSeek-V2-Lite, names: [deepseek-v2-lite, deepseek-v2-lite-chat]}
  - {record: Qwen/Qwen2.5-7B-Instruct, names: [qwen2.5-7b-instruct]}
  - {record: Qwen/Qwen3-8B, names: [qwen3-8b]}
  - record: Qwen/Qwen3-30B-A3B
    names: [qwen3-30b-a3b]
    relatives: [qwen3-30b-a3b-instruct, qwen3-30b-a3b-thinking]
  - record: Qwen/Qwen3-235B-A22B-FP8
    names: [qwen3-235b-a22b]
    relatives: [qwen3-235b, qwen3-235b-a22b-instruct, qwen3-235b-a22b-thinking]
  - {record: Qwen/Qwen3-32B-FP8, names: [qwen3-32b]}
  - {record: Qwen/Qwen3.5-397B-A17B, names: [qwen3.5-397b-a17b, qwen3.5-397b]}
  - {record: Qwen/Qwen3.5-27B, names: [qwen3.5-27b], relatives: [qwen3.6-27b]}
  - {record: Qwen/Qwen3.8-2.4T-A95B, names: [qwen3.8-2.4t-a95b]}
  # The record was made from the sizes that other programs' tests quote from the config.
  - {record: Qwen/Qwen3.8-Flash-Next, names: [qwen3.8-flash-next]}
  - {record: zai-org/GLM-5-FP8, names: [glm-5], relatives: [glm-5.1]}
  - {record: zai-org/GLM-5.2-FP8, names: [glm-5.2]}
  - {record: zai-org/GLM-5.3-FP8, names: [glm-5.3]}
  - {record: zai-org/GLM-5.3-Flash, names: [glm-5.3-flash]}
  - {record: moonshotai/Kimi-K2.5, names: [kimi-k2.5, kimi-k2.6]}
  - {record: nvidia/Kimi-K2.7-Code-NVFP4, names: [kimi-k2.7-code]}
  - {record: moonshotai/Kimi-K3, names: [kimi-k3]}
  # The record was made from Kimi-K3's config and a published list of the differences. Whether it has MTP
  # layers is not known.
  - {record: moonshotai/Kimi-K3.1-Pro, names: [kimi-k3.1-pro]}
  - {record: MiniMaxAI/MiniMax-M2.5, names: [minimax-m2.5]}
  # The record was made from a copy of the language model's config alone.
  - {record: MiniMaxAI/MiniMax-M3, names: [minimax-m3], architecture: MiniMaxM3SparseForConditionalGeneration}
  - record: meta-llama/Meta-Llama-3.1-8B
    names: [meta-llama-3.1-8b, meta-llama-3.1-8b-instruct, llama-3.1-8b, llama-3.1-8b-instruct]
  - record: meta-llama/Meta-Llama-3.1-70B
    names: [meta-llama-3.1-70b, meta-llama-3.1-70b-instruct, llama-3.1-70b, llama-3.1-70b-instruct]
    relatives: [llama-3.3-70b-instruct]
  - {record: meta-llama/Llama-4-Scout-17B-16E-Instruct, names: [llama-4-scout-17b-16e-instruct]}
  - {record: mistralai/Mixtral-8x7B-v0.1, names: [mixtral-8x7b-v0.1, mixtral-8x7b-instruct-v0.1]}
  - record: nvidia/NVIDIA-Nemotron-3-Super-120B-A12B-FP8
    names: [nvidia-nemotron-3-super-120b-a12b, nemotron-3-super-120b-a12b, nemotron-3-super-120b]
  - record: nvidia/NVIDIA-Nemotron-3-Ultra-550B-A55B-NVFP4
    names: [nvidia-nemotron-3-ultra-550b-a55b, nemotron-3-ultra-550b-a55b, nemotron-3-ultra-550b]
  - {record: openai/gpt-oss-120b, names: [gpt-oss-120b]}
  - {record: openai/gpt-oss-20b, names: [gpt-oss-20b]}
