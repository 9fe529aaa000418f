version: 1
engine: vllm
refusals:
  vllm-megamoe-without-ep:
    when: ["moe_backend == 'deep_gemm_mega_moe'", not --enable-expert-parallel, "model.architecture in ['DeepseekV4ForCausalLM', 'KimiK3ForConditionalGeneration']"]
    reason: moe-backend deep_gemm_mega_moe needs enable-expert-parallel
    fix: add enable-expert-parallel, or delete moe-backend
    example: {gpu: b200, model: {architecture: DeepseekV4ForCausalLM}, args: {moe-backend: deep_gemm_mega_moe}}

  vllm-megamoe-gpu:
    when: ["moe_backend == 'deep_gemm_mega_moe'", hopper, "model.architecture == 'DeepseekV4ForCausalLM'"]
    reason: moe-backend deep_gemm_mega_moe has kernels only for SM100, and this is {gpu.name}
    fix: delete moe-backend
    example: {gpu: h200, model: {architecture: DeepseekV4ForCausalLM}, args: {moe-backend: deep_gemm_mega_moe, enable-expert-parallel: true}}

  vllm-v4-cache-dtype:
    when: ["model.architecture == 'DeepseekV4ForCausalLM'", "'fp8' not in cache_dtype", "not attention_backend and (hopper or sm100)"]
    at: --kv-cache-dtype
    reason: DeepSeek V4's default attention backend reads only an FP8 cache, and kv-cache-dtype is {cache_dtype}
    fix: set kv-cache-dtype to fp8
    releases: {before: 0.30.0}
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
    when: ["--kv-cache-dtype in ['float16', 'bfloat16']", "--dtype in ['float16', 'bfloat16']", --kv-cache-dtype != --dtype, gpu.capability < 120]
    reason: kv-cache-dtype {--kv-cache-dtype} cannot hold the values of dtype {--dtype}
    fix: delete kv-cache-dtype
    releases: {from: 0.33.0}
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
        --mamba-ssm-cache-dtype not in ['auto', 'float16'] or (amd and not since('0.35.0'))
        or (hopper and upper(--mamba-backend or 'triton') == 'TRITON')
    reason: enable-mamba-cache-stochastic-rounding needs a float16 state cache and an NVIDIA GPU, with Triton an SM100 one
    fix: set mamba-ssm-cache-dtype to float16 and mamba-backend to flashinfer, or delete the rounding
    example: {gpu: h200, args: {enable-mamba-cache-stochastic-rounding: true, mamba-ssm-cache-dtype: float16}}

  vllm-replayssm-company:
    when: [--use-replayssm, "(connector and not since('0.33.0')) or (speculates and not since('0.29.0'))"]
    reason: use-replayssm excludes KV connectors, and before 0.29.0 speculation
    fix: delete use-replayssm
    releases: {from: 0.27.0}
    example: {role: decode, args: {use-replayssm: true}}

  vllm-hisparse-company:
    when: [stated(--attention-config.hisparse_config), pp > 1 or dcp > 1 or --disable-hybrid-kv-cache-manager]
    reason: hisparse_config needs the hybrid KV cache manager, and excludes pipeline stages and decode context parallelism
    fix: delete hisparse_config, or what it excludes
    releases: {from: 0.30.0}
    example: {args: {pipeline-parallel-size: 2, attention-config: '{"hisparse_config": {}}'}}

  vllm-encoder-graphs-without-encoder:
    when: [--language-model-only, --compilation-config.cudagraph_mm_encoder]
    reason: cudagraph_mm_encoder captures the encoder that language-model-only leaves out
    fix: delete cudagraph_mm_encoder from compilation-config
    releases: {from: 0.29.0}
    example: {args: {language-model-only: true, compilation-config: '{"cudagraph_mm_encoder": true}'}}

  vllm-quantization-against-checkpoint:
    when: ["--quantization in ['awq', 'gptq']", "model.quantization == 'fp8'"]
    reason: quantization {--quantization} contradicts the checkpoint, whose config says {model.quantization}
    fix: delete quantization, so that the checkpoint decides
    example: {model: {quantization: fp8}, args: {quantization: awq}}

  vllm-v4-attention-backend:
    when: ["attention_backend == 'FLASHINFER_MLA_SPARSE'", "model.architecture == 'DeepseekV4ForCausalLM'", not amd]
    reason: DeepSeek V4 has its own form of the attention backend FLASHINFER_MLA_SPARSE, and refuses this one
    fix: write FLASHINFER_MLA_SPARSE_DSV4
    releases: {from: 0.24.0}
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
