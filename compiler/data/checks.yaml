# What the preflight rules know about values and variables.

# Two spellings of one value. Null leaves the choice to the engine, as if it were not set.
synonyms: {fp8_e4m3: fp8, bfloat16: bf16, auto: null, default: null}

# Names that the row owns in benchmark.env, but that another process may rightly set to something else.
free-copies: [HF_HUB_CACHE, HUGGINGFACE_HUB_CACHE, RESULT_DIR, AGENTIC_OUTPUT_DIR,
              AIPERF_DATASET_MMAP_CACHE_DIR, RUN_EVAL, EVAL_ONLY, ROUTER_METADATA, KV_OFFLOAD_BACKEND_METADATA]

# Architectures that are published without a chat template, and by engine the tokenizer of sa-bench that has one.
# That under `any` needs no engine's package.
chat-tokenizers:
  DeepseekV4ForCausalLM:
    vllm: sa_bench_tokenizers.vllm_deepseek_v4.VLLMDeepseekV4Tokenizer
    any: sa_bench_tokenizers.sglang_deepseek_v4.SGLangDeepseekV4Tokenizer
