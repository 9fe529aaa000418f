version: 1
engine: vllm
refusals:
  vllm-megamoe-without-ep:
    when: ["moe_backend == 'deep_gemm_mega_moe'", not --enable-expert-parallel, "model.architecture in ['DeepseekV4ForCausalLM', 'KimiK3ForConditionalGeneration']"]
    reason: moe-backend deep_gemm_mega_moe needs enable-expert-parallel
    fix: add enable-expert-parallel, or delete moe-backend
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {gpu: b200, model: {architecture: DeepseekV4ForCausalLM}, args: {moe-backend: deep_gemm_mega_moe}}

  vllm-megamoe-gpu:
    when: ["moe_backend == 'deep_gemm_mega_moe'", hopper, "model.architecture == 'DeepseekV4ForCausalLM'"]
    reason: moe-backend deep_gemm_mega_moe has kernels only for SM100, and this is {gpu.name}
    fix: delete moe-backend
    releases: {before: 0.35.0}
    example: {gpu: h200, model: {architecture: DeepseekV4ForCausalLM}, args: {moe-backend: deep_gemm_mega_moe, enable-expert-parallel: true}}

  vllm-v4-cache-dtype:
    when: ["model.architecture == 'DeepseekV4ForCausalLM'", "'fp8' not in cache_dtype", "not attention_backend and (hopper or sm100)"]
    at: --kv-cache-dtype
    reason: DeepSeek V4's default attention backend reads only an FP8 cache, and kv-cache-dtype is {cache_dtype}
    fix: set kv-cache-dtype to fp8
    releases: {before: 0.30.0}
    confirmed: [0.27.1]
    example: {model: {architecture: DeepseekV4ForCausalLM}, args: {kv-cache-dtype: bfloat16}}

  vllm-k3-tail-fusion:
    when: [$VLLM_ENABLE_K3_LATENT_MOE_TAIL_FUSION, not sm100]
    reason: VLLM_ENABLE_K3_LATENT_MOE_TAIL_FUSION selects a kernel that exists only for SM100, and this is {gpu.name}
    fix: delete the variable
    images: ["vllm/vllm-openai:kimi-k3"]
    example: {image: "vllm/vllm-openai:kimi-k3", gpu: h200, env: {VLLM_ENABLE_K3_LATENT_MOE_TAIL_FUSION: "1"}}

  vllm-nvfp4-cache-mla:
    when: ["--kv-cache-dtype == 'nvfp4'", model.mla]
    reason: kv-cache-dtype nvfp4 is refused for a model with latent attention
    fix: use fp8
    releases: {from: 0.21.0}
    example: {model: {attention: [mla]}, args: {kv-cache-dtype: nvfp4}}

  vllm-float-cache-dtype:
    when: ["--kv-cache-dtype in ['float16', 'bfloat16']", "dtype in ['float16', 'bfloat16']", --kv-cache-dtype != dtype, gpu.capability < 120]
    reason: kv-cache-dtype {--kv-cache-dtype} cannot hold the values of dtype {dtype}
    fix: delete kv-cache-dtype
    releases: {from: 0.33.0}
    confirmed: [0.35.0, 0.36.0]
    example: {args: {dtype: bfloat16, kv-cache-dtype: float16}}

  vllm-indexer-cache-twice:
    when: [--attention-config.use_fp4_indexer_cache, "--attention-config.indexer_kv_dtype not in ['auto', 'mxfp4']"]
    reason: use_fp4_indexer_cache contradicts indexer_kv_dtype in attention-config
    fix: delete use_fp4_indexer_cache
    releases: {from: 0.28.0, before: 0.30.0}
    example: {args: {attention-config: '{"use_fp4_indexer_cache": true, "indexer_kv_dtype": "fp8"}'}}

  vllm-kda-backend-gpu:
    when: ["(--kda-prefill-backend == 'flashkda' and amd) or (--kda-prefill-backend == 'fused' and not amd)"]
    reason: kda-prefill-backend {--kda-prefill-backend} is not available on {gpu.name}
    fix: delete kda-prefill-backend
    releases: {from: 0.30.0}
    example: {gpu: mi355x, args: {kda-prefill-backend: flashkda}}

  vllm-mamba-block-size:
    when: [--mamba-block-size, --no-enable-prefix-caching, --mamba-block-size != --max-model-len]
    reason: mamba-block-size is refused when prefix caching is off
    fix: delete mamba-block-size
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {mamba-block-size: 256, max-model-len: 9472, no-enable-prefix-caching: true}}

  vllm-mamba-align-new-runner:
    when: ["--mamba-cache-mode == 'align'", $VLLM_USE_V2_MODEL_RUNNER, --enable-prefix-caching, model.hybrid]
    reason: VLLM_USE_V2_MODEL_RUNNER lacks mamba-cache-mode align
    fix: delete the variable, or use 0.25.0 or later
    releases: {from: 0.21.0, before: 0.25.0}
    example: {model: {attention: [mamba]}, env: {VLLM_USE_V2_MODEL_RUNNER: "1"}, args: {mamba-cache-mode: align, enable-prefix-caching: true}}

  vllm-stochastic-rounding:
    when:
      - --enable-mamba-cache-stochastic-rounding
      - >-
        --mamba-ssm-cache-dtype in ['float32', 'bfloat16'] or ((--mamba-ssm-cache-dtype or 'auto') == 'auto'
        and (not model.hybrid or 'float32-states' in model.features or (kimi_linear and since('0.35.0'))))
        or (amd and (gpu.generation == 'cdna3' or not since('0.35.0')))
        or (not amd and not sm100 and mamba_backend == 'TRITON' and (since('0.35.0') or model.hybrid))
    reason: enable-mamba-cache-stochastic-rounding needs a float16 state cache and an NVIDIA GPU, with Triton an SM100 one
    fix: set mamba-ssm-cache-dtype to float16 and mamba-backend to flashinfer, or delete the rounding
    confirmed: [0.35.0, 0.36.0]
    example: {gpu: h200, args: {enable-mamba-cache-stochastic-rounding: true, mamba-ssm-cache-dtype: float16}}

  vllm-replayssm-company:
    when: [--use-replayssm, "(connector and not since('0.33.0')) or (speculates and not since('0.29.0'))"]
    reason: use-replayssm excludes KV connectors, and before 0.29.0 speculation
    fix: delete use-replayssm
    releases: {from: 0.27.0, before: 0.33.0}
    confirmed: [0.27.1]
    example: {role: decode, args: {use-replayssm: true}}

  vllm-hisparse-company:
    when: [stated(--attention-config.hisparse_config), pp > 1 or dcp > 1 or --disable-hybrid-kv-cache-manager]
    reason: hisparse_config needs the hybrid KV cache manager, and excludes pipeline stages and decode context parallelism
    fix: delete hisparse_config, or what it excludes
    releases: {from: 0.30.0}
    example: {args: {pipeline-parallel-size: 2, attention-config: '{"hisparse_config": {}}'}}

  vllm-encoder-graphs-without-encoder:
    when:
      - --language-model-only
      - --compilation-config.cudagraph_mm_encoder
      - "'vision' in model.features or 'ForConditionalGeneration' in model.architecture"
    reason: cudagraph_mm_encoder captures the encoder that language-model-only leaves out
    fix: delete cudagraph_mm_encoder from compilation-config
    releases: {from: 0.29.0}
    confirmed: [0.35.0, 0.36.0]
    example: {model: {features: [vision]}, args: {language-model-only: true, compilation-config: '{"cudagraph_mm_encoder": true}'}}

  vllm-quantization-against-checkpoint:
    when:
      - --quantization
      - --quantization not in ['humming', 'None']
      - >-
        (model.quant_method == 'compressed-tensors' and --quantization != 'compressed-tensors')
        or (model.quant_method == 'fp8' and not deepseek_v4 and --quantization not in ['fp8', 'deepseek_v4_fp8'])
        or (model.quantization == 'fp8' and --quantization in ['awq', 'gptq'])
    reason: quantization {--quantization} contradicts the checkpoint, whose config says {model.quant_method if certainly(model.quant_method) else model.quantization}
    fix: delete quantization, so that the checkpoint decides
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {model: {quant-method: fp8}, args: {quantization: awq}}

  vllm-v4-attention-backend:
    when: ["attention_backend == 'FLASHINFER_MLA_SPARSE'", "model.architecture == 'DeepseekV4ForCausalLM'", not amd]
    reason: DeepSeek V4 has its own form of the attention backend FLASHINFER_MLA_SPARSE, and refuses this one
    fix: write FLASHINFER_MLA_SPARSE_DSV4
    releases: {from: 0.24.0}
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {gpu: b200, model: {architecture: DeepseekV4ForCausalLM}, args: {attention-backend: FLASHINFER_MLA_SPARSE}}

  vllm-k3-prefill-query:
    when:
      - --kv-cache-dtype in ['fp8', 'fp8_e4m3']
      - model.architecture == 'KimiK3ForConditionalGeneration' and not amd and role != 'decode'
      - not --attention-config.use_prefill_query_quantization
    severity: warning
    reason: with kv-cache-dtype {--kv-cache-dtype}, Kimi K3's prefill asserts use_prefill_query_quantization in attention-config
    fix: set use_prefill_query_quantization to true in attention-config
    releases: {from: 0.27.0}
    example: {gpu: b300, model: {architecture: KimiK3ForConditionalGeneration}, args: {kv-cache-dtype: fp8}}

  vllm-replayssm-connector:
    when: [--use-replayssm, connector, not (speculates and kimi_linear)]
    reason: use-replayssm excludes KV connectors, except while Kimi's linear attention speculates
    fix: delete use-replayssm
    releases: {from: 0.33.0}
    confirmed: [0.35.0, 0.36.0]
    example: {role: decode, args: {use-replayssm: true}}

  vllm-recoverssm-company:
    when:
      - --use-replayssm
      - speculates and kimi_linear
      - pp > 1 or --enable-mamba-cache-stochastic-rounding or (mamba_backend != 'TRITON' and since('0.30.0'))
    reason: while this model speculates, use-replayssm needs mamba-backend triton, and excludes pipeline stages and stochastic rounding
    fix: delete use-replayssm
    releases: {from: 0.29.0}
    confirmed: [0.35.0, 0.36.0]
    example:
      model: {architecture: KimiK3ForConditionalGeneration}
      args: {use-replayssm: true, pipeline-parallel-size: 2, speculative-config: '{"method": "ngram", "num_speculative_tokens": 3}'}

  vllm-replayssm-kernels:
    when:
      - --use-replayssm
      - mamba_backend == 'FLASHINFER' or (speculates and not kimi_linear)
      - >-
        pp > 1 or microbatches or (speculates and --replayssm-buffer-len <= draft_tokens)
        or (mamba_backend == 'FLASHINFER' and --replayssm-buffer-len > 16)
    reason: >-
      with FlashInfer or with drafts, use-replayssm excludes pipeline stages and microbatches, and replayssm-buffer-len
      must exceed the draft tokens (with FlashInfer, up to 16)
    fix: delete use-replayssm, or what it excludes
    releases: {from: 0.35.0}
    confirmed: [0.35.0, 0.36.0]
    example: {args: {use-replayssm: true, mamba-backend: flashinfer, replayssm-buffer-len: 32}}

  vllm-ssu-algorithm:
    when: [--mamba-ssu-algorithm, "--mamba-ssu-algorithm != 'None'", "mamba_backend != 'FLASHINFER'"]
    reason: mamba-ssu-algorithm chooses among FlashInfer's kernels, so it needs mamba-backend flashinfer
    fix: set mamba-backend to flashinfer, or delete mamba-ssu-algorithm
    releases: {from: 0.27.0}
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {mamba-ssu-algorithm: auto}}

  vllm-mamba-prefill-backend:
    when: ["upper(--mamba-prefill-backend) == 'CPU' or (upper(--mamba-prefill-backend) == 'FLASHINFER' and not sm100)"]
    reason: mamba-prefill-backend {--mamba-prefill-backend} is not available on {gpu.name}
    fix: delete mamba-prefill-backend
    releases: {from: 0.35.0}
    confirmed: [0.35.0, 0.36.0]
    example: {gpu: h200, args: {mamba-prefill-backend: flashinfer}}

  vllm-encoder-only-backend:
    when: ["attention_backend == 'TORCH_SDPA'"]
    reason: TORCH_SDPA is a backend only for a multimodal encoder
    fix: name it in mm-encoder-attn-backend, or delete it
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {attention-backend: TORCH_SDPA}}

  vllm-moe-backend-with-own-dispatch:
    when: ["'flashinfer_moe_ep' in moe_backend", "all2all != 'allgather_reducescatter'"]
    reason: moe-backend {moe_backend} sends tokens to the experts itself, so it excludes all2all-backend {all2all}
    fix: delete all2all-backend
    releases: {from: 0.32.0}
    confirmed: [0.35.0, 0.36.0]
    example: {args: {moe-backend: flashinfer_moe_ep_cutedsl, all2all-backend: deepep_low_latency}}

  vllm-flashinfer-megamoe-model:
    when: ["moe_backend == 'flashinfer_moe_ep_mega_deep_gemm'", "'DeepseekV4' not in model.architecture"]
    reason: moe-backend {moe_backend} serves only DeepSeek V4
    fix: delete moe-backend
    releases: {from: 0.29.0}
    confirmed: [0.35.0, 0.36.0]
    example: {model: {architecture: DeepseekV3ForCausalLM}, args: {moe-backend: flashinfer_moe_ep_mega_deep_gemm}}

  # The backend declares SM100 too, and then asks its kernel package.
  vllm-flashmla-beyond-hopper:
    when: ["attention_backend == 'FLASHMLA'", sm100 and model.mla and not model.sparse]
    reason: FLASHMLA's kernels for dense attention run only on Hopper, and this is {gpu.name}
    fix: delete attention-backend, so that vLLM chooses
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {gpu: b200, model: {attention: [mla]}, args: {attention-backend: FLASHMLA}}

  vllm-dtype-for-quantization:
    when:
      - --dtype
      - model.quant_method in ['fp8', 'modelopt', 'mxfp4']
      - dtype == 'float32' or (dtype == 'float16' and model.quant_method == 'mxfp4')
    reason: the kernels for this checkpoint's {model.quantization} weights do not compute in dtype {--dtype}
    fix: delete dtype
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {model: {quantization: fp8, quant-method: fp8}, args: {dtype: float32}}

  vllm-block-of-own-backend:
    when:
      - --block-size
      - >-
        (model.architecture == 'DeepseekV4ForCausalLM' and --block-size % 256 != 0)
        or ('MiniMaxM3Sparse' in model.architecture and --block-size % 128 != 0)
    reason: this model's own attention backend reads blocks of {256 if deepseek_v4 else 128} tokens, which block-size {--block-size} cannot be cut into
    fix: set block-size to that size
    releases: {before: 0.28.0}
    example: {model: {architecture: DeepseekV4ForCausalLM}, args: {block-size: 128}}
