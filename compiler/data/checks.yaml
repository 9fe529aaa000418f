# What the preflight rules know about images and variables.

# Two spellings of one value. Null leaves the choice to the engine, as if it were not set.
synonyms: {fp8_e4m3: fp8, bfloat16: bf16, auto: null, default: null}

# A tag moves if it has one of `words`, and nothing else but `platforms`.
moving-tags:
  words: [latest, nightly, dev, main, master, stable, edge]
  platforms: 'cu(da)?[0-9.]+|rocm[0-9.]*|mi[0-9]+x|ubuntu[0-9.]+|amd64|arm64|aarch64|x86_64|runtime'

# Names that the row owns in benchmark.env, but that another process may rightly set to something else.
free-copies: [HF_HUB_CACHE, HUGGINGFACE_HUB_CACHE, RESULT_DIR, AGENTIC_OUTPUT_DIR,
              AIPERF_DATASET_MMAP_CACHE_DIR, RUN_EVAL, EVAL_ONLY, ROUTER_METADATA, KV_OFFLOAD_BACKEND_METADATA]

# What may follow vX.Y.Z in the tag of an exact release.
platform-suffix: >-
  cu\d+(\.\d+)*|cuda\d+(\.\d+)*|rocm\d*|mi\d+x|amd64|arm64|aarch64|x86_64|ubuntu\d+|runtime|efa|g?b[23]00|hopper|blackwell
