# What the preflight rules know about engines, images and variables.

engines:
  # width    the sizes whose product is a worker's GPUs; or takes-all-gpus, if srtctl tells the engine
  # context  the argument that limits a request's length
  # slots    the argument that limits the requests in a batch
  # agree    what prefill and decode must have in common; a list is a path into nested arguments
  # split    limits that SGLang divides among its attention ranks
  # sizes-in arguments that name a file of further arguments, which hides the worker's shape
  # image-words      what shows that an image given to check --image holds this engine
  # own-served-name  whether a role's served-model-name reaches its workers; else the job has one name
  sglang:
    image-words: [sglang, sgl-dev]
    width: [tp, pp, dp]
    context: context-length
    slots: max-running-requests
    agree: [[kv-cache-dtype], [page-size], [disaggregation-transfer-backend]]
    split: [max-running-requests, chunked-prefill-size]
    sizes-in: [config]
  vllm:
    image-words: [vllm]
    own-served-name: true
    width: [tp, dp, pp, pcp]
    context: max-model-len
    slots: max-num-seqs
    agree: [[kv-cache-dtype], [block-size]]
    sizes-in: [config]
  trtllm:
    image-words: [trtllm, tensorrt]
    width: [tp, pp, pcp]
    context: max_seq_len
    slots: max_batch_size
    agree: [[kv_cache_config, dtype], [kv_cache_config, tokens_per_block], [cache_transceiver_config, backend]]
  tilert:
    image-words: [tilert]
    takes-all-gpus: true
  atom:
    image-words: [atom]
    own-served-name: true
    takes-all-gpus: true
    context: max-model-len
    slots: max-num-seqs
    agree: [[kv_cache_dtype], [kv-cache-dtype], [block-size]]

# Two spellings of one value. Null leaves the choice to the engine, as if it were not set.
synonyms: {fp8_e4m3: fp8, bfloat16: bf16, auto: null, default: null}

# A tag moves if it has one of `words`, and nothing else but `platforms`.
moving-tags:
  words: [latest, nightly, dev, main, master, stable, edge]
  platforms: 'cu(da)?[0-9.]+|rocm[0-9.]*|mi[0-9]+x|ubuntu[0-9.]+|amd64|arm64|aarch64|x86_64|runtime'

# Names that the row owns in benchmark.env, but that another process may rightly set to something else.
free-copies: [HF_HUB_CACHE, HUGGINGFACE_HUB_CACHE, RESULT_DIR, AGENTIC_OUTPUT_DIR,
              AIPERF_DATASET_MMAP_CACHE_DIR, RUN_EVAL, EVAL_ONLY, ROUTER_METADATA, KV_OFFLOAD_BACKEND_METADATA]
