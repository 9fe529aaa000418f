# How each engine divides a GPU's memory, and what was measured on real runs.
#
#   fraction  the argument that caps the weights and the KV cache together; with none, the cap is 1
#   sharing   the sizes whose product is the number of GPUs that share one copy of the weights;
#             with none, all of a worker's GPUs are taken to
#   unknown   patterns of the arguments that move, shrink or resize the weights or the cache

engines:
  sglang:
    fraction: [mem-fraction-static]
    sharing: [tp, pp]
    unknown:
      - config
      - cpu-offload-gb
      - offload-group-size
      - kt-weight-path
      - "*dwdp*"
      - "*paged-experts*"
      - json-model-override-args
      - torchao-config
      - modelopt-quant
      - quantize-and-serve
  vllm:
    fraction: [gpu-memory-utilization, device-memory-utilization]
    sharing: [tp, pp, dp, pcp]
    unknown:
      - config
      - cpu-offload-gb
      - offload-group-size
      - "*dwdp*"
      - hf-overrides*
      - quantization-config*
      - kv-cache-memory*
  trtllm:
    fraction: []
    sharing: []
    unknown: ["*dwdp*", model_kwargs]

# The bits of a weight under a `quantization` argument. One that is narrower than the checkpoint, or
# not listed, may quantize at load time.
quantization: {fp8: 8, mxfp8: 8, modelopt_fp8: 8, modelopt_fp4: 4, mxfp4: 4}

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
