# What weights take on a GPU, and what was measured on real runs.

# The bits of a weight under a `quantization` argument. One that is narrower than the checkpoint
# quantizes at load time. With one that is not listed, the size is not known.
quantization:
  {fp8: 8, mxfp8: 8, modelopt_fp8: 8, deepseek_v4_fp8: 8, w8a8_fp8: 8, w8a8_int8: 8,
   modelopt: 4, modelopt_mixed: 4, modelopt_fp4: 4, mxfp4: 4, w4afp8: 4}

# Values of `load-format` that bring a format of their own.
quantizing-loaders: [bitsandbytes, gguf, flash_rl]

# Variables with which an engine may quantize, as it loads, what the checkpoint leaves wide.
may-quantize: 'ONLINE_(QUANT|DENSE|MXFP)|REQUANT|CKPT_FP8|FP8_(PROJ|LM_HEAD)'

# Variables with which it may divide what each rank otherwise holds a copy of.
may-spread: '_SHARD(ED)?(_|$)'

# Speculation methods that load the model's own draft layers when no draft model is named.
own-draft: [eagle, nextn, mtp]

# In the form of schemas/footprints.schema.json.
footprints:
  # The log gave 12.25 GiB free after loading and 3.07 GiB of draft weights. It did not give the free
  # memory before loading: 138.04 is what reproduces its KV pool sizes at 0.88 and 0.94.
  - model: deepseek-ai/DeepSeek-V4-Pro
    engine: sglang
    gpu: h200
    tp: 8
    image: lmsysorg/sglang:deepseek-v4-hopper
    free-gib: 138.04
    weights-gib: 125.79
    draft-gib: 3.07
