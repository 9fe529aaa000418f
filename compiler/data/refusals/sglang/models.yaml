version: 1
engine: sglang
refusals:
  sglang-v4-hicache-size:
    when: [--hicache-size > 0, --enable-hierarchical-cache, deepseek_v4]
    reason: DeepSeek V4's host pools are sized only by ratio, so hicache-size is refused
    fix: replace hicache-size with hicache-ratio
    releases: {from: 0.5.12}
    example: {model: {architecture: DeepseekV4ForCausalLM}, args: {enable-hierarchical-cache: true, hicache-size: 100}}

  sglang-v4-cache-dtype:
    when:
      - --kv-cache-dtype not in ['auto', 'fp8_e4m3']
      - deepseek_v4
      - --kv-cache-dtype != 'bfloat16' or not since('0.5.14')
    reason: DeepSeek V4 does not take kv-cache-dtype {--kv-cache-dtype}
    fix: write fp8_e4m3, or delete kv-cache-dtype
    releases: {from: 0.5.12}
    confirmed: [0.5.23, 1.0.1]
    example: {model: {architecture: DeepseekV4ForCausalLM}, args: {kv-cache-dtype: fp8_e5m2}}

  sglang-v4-algorithm:
    when: ["algorithm != 'EAGLE'", deepseek_v4, "algorithm != 'DSPARK' or not since('0.5.16')"]
    reason: DeepSeek V4 takes speculative-algorithm EAGLE, or from 0.5.16 DSPARK, and not {algorithm}
    fix: write EAGLE, also for the model's own MTP layers
    releases: {from: 0.5.12}
    confirmed: [0.5.23, 1.0.1]
    example: {model: {architecture: DeepseekV4ForCausalLM}, args: {speculative-algorithm: EAGLE3}}

  sglang-v4-topk:
    when: ["algorithm == 'EAGLE'", deepseek_v4, "--speculative-eagle-topk != 1 or not (--speculative-eagle-topk or --speculative-num-steps)"]
    at: --speculative-eagle-topk
    reason: DeepSeek V4 drafts only chains, and speculative-eagle-topk must be stated as 1
    fix: set speculative-eagle-topk to 1, and speculative-num-steps
    releases: {from: 0.5.12}
    confirmed: [0.5.23, 1.0.1]
    example: {model: {architecture: DeepseekV4ForCausalLM}, args: {speculative-algorithm: EAGLE, speculative-num-steps: 3, speculative-eagle-topk: 2}}

  sglang-v4-pipeline:
    when: [--pp-size > 1, "role != 'agg'", deepseek_v4]
    reason: a disaggregated DeepSeek V4 worker cannot have pipeline stages
    fix: delete pp-size, or use 0.5.13 or later
    releases: {from: 0.5.12, before: 0.5.13}
    example: {role: prefill, model: {architecture: DeepseekV4ForCausalLM}, args: {tp-size: 4, pp-size: 2}}

  sglang-v4-cp-strategy:
    when: ["--cp-strategy == 'zigzag'", --enable-prefill-cp, "deepseek_v4 or (model.architecture == 'DeepseekV32ForCausalLM' and since('0.5.20'))"]
    reason: "{model.architecture} does not take cp-strategy zigzag"
    fix: write interleave
    releases: {from: 0.5.14}
    confirmed: [0.5.23, 1.0.1]
    example: {model: {architecture: DeepseekV4ForCausalLM}, args: {enable-prefill-cp: true, cp-strategy: zigzag}}

  sglang-v4-online-compress:
    when: [$SGLANG_OPT_USE_ONLINE_COMPRESS, --speculative-algorithm, deepseek_v4, "not ($SGLANG_EXPERIMENTAL_ONLINE_C128_MTP and since('0.5.14'))"]
    reason: SGLANG_OPT_USE_ONLINE_COMPRESS cannot take back rejected drafts, so it excludes speculation
    fix: delete SGLANG_OPT_USE_ONLINE_COMPRESS
    releases: {from: 0.5.12}
    example:
      model: {architecture: DeepseekV4ForCausalLM}
      env: {SGLANG_OPT_USE_ONLINE_COMPRESS: "1"}
      args: {speculative-algorithm: EAGLE, speculative-num-steps: 3, speculative-eagle-topk: 1}

  sglang-v4-trtllm-attention:
    when:
      - --dsv4-attn-backend == 'trtllm'
      - deepseek_v4
      - >-
        not sm100 or role != 'agg' or --enable-hisparse or attention_cp > 1 or dcp > 1 or --enable-prefill-cp
        or --chunked-prefill-size < 1 or --kv-cache-dtype not in ['auto', 'fp8_e4m3']
    reason: dsv4-attn-backend trtllm is for an aggregated SM100 worker with an FP8 cache and chunked prefill, without HiSparse or CP
    fix: delete dsv4-attn-backend
    releases: {from: 0.5.20}
    confirmed: [0.5.23, 1.0.1]
    example: {gpu: h200, model: {architecture: DeepseekV4ForCausalLM}, args: {dsv4-attn-backend: trtllm}}

  sglang-sparse-cache-dtype:
    when: ["--kv-cache-dtype not in ['auto', 'bf16', 'bfloat16', 'fp8_e4m3']", model.sparse, not deepseek_v4]
    reason: sparse attention reads a bfloat16 or fp8_e4m3 cache, not kv-cache-dtype {--kv-cache-dtype}
    fix: write fp8_e4m3 or bfloat16
    releases: {from: 0.5.8}
    confirmed: [0.5.23, 1.0.1]
    example: {model: {architecture: GlmMoeDsaForCausalLM, attention: [dsa]}, args: {kv-cache-dtype: fp8_e5m2}}

  sglang-sparse-dcp:
    when:
      - --dcp-size > 1
      - model.architecture in ['DeepseekV32ForCausalLM', 'GlmMoeDsaForCausalLM'] and not amd
      - role != 'agg' or --enable-hisparse or --enable-hierarchical-cache or --speculative-eagle-topk > 1
    reason: with sparse attention, dcp-size is for aggregated workers without HiSparse, HiCache or trees of drafts
    fix: delete dcp-size
    releases: {from: 0.5.22}
    confirmed: [0.5.23, 1.0.1]
    example: {role: decode, model: {architecture: GlmMoeDsaForCausalLM}, args: {tp-size: 8, dcp-size: 2}}

  sglang-cache-layer-split:
    when:
      - --enable-dsa-cache-layer-split
      - >-
        role != 'prefill' or not prefill_cp or --cp-strategy == 'zigzag' or pp > 1
        or (transfer_backend == 'nixl' and not since('1.0.1'))
    reason: enable-dsa-cache-layer-split is for a prefill worker with interleaved CP, Mooncake and no pipeline stages
    fix: delete enable-dsa-cache-layer-split from this role
    releases: {from: 0.5.16}
    confirmed: [0.5.23, 1.0.1]
    example: {role: decode, args: {enable-dsa-cache-layer-split: true}}

  sglang-gpt-oss-backend:
    when:
      - --attention-backend in ['flashinfer', 'flashmla', 'torch_native', 'flex_attention']
      - model.architecture == 'GptOssForCausalLM'
      - prefill_backend == --attention-backend or decode_backend == --attention-backend
    reason: attention-backend {--attention-backend} lacks the attention sinks of gpt-oss
    fix: use triton, fa3 or trtllm_mha
    releases: {before: 0.5.22}
    example: {model: {architecture: GptOssForCausalLM}, args: {attention-backend: flashinfer}}

  sglang-gpt-oss-triton-ep:
    when: ["--moe-runner-backend == 'triton_kernel'", --ep-size > 1, "model.architecture == 'GptOssForCausalLM'"]
    reason: for gpt-oss, moe-runner-backend triton_kernel excludes expert parallelism
    fix: delete ep-size, or use another runner
    releases: {before: 1.0.0}
    confirmed: [0.5.23]
    example: {model: {architecture: GptOssForCausalLM}, args: {tp-size: 8, ep-size: 8, moe-runner-backend: triton_kernel}}

  sglang-llama4-backend:
    when: ["--attention-backend in ['flashinfer', 'fa4', 'torch_native', 'flex_attention']", "'Llama4' in model.architecture"]
    reason: Llama 4 does not take attention-backend {--attention-backend}
    fix: use fa3, trtllm_mha, aiter or triton
    example: {model: {architecture: Llama4ForConditionalGeneration}, args: {attention-backend: flashinfer}}

  sglang-gemma4-backend:
    when: ["--attention-backend in ['flashinfer', 'fa3']", "'Gemma4' in model.architecture", prefill_backend == decode_backend]
    reason: Gemma 4 does not take attention-backend {--attention-backend}
    fix: use triton or trtllm_mha
    releases: {from: 0.5.13, before: 1.0.0}
    example: {model: {architecture: Gemma4ForConditionalGeneration}, args: {attention-backend: flashinfer}}

  sglang-nemotron-triton:
    when: ["--attention-backend == 'triton'", "model.architecture == 'NemotronHForCausalLM'"]
    reason: attention-backend triton expects attention in the first layer, which Nemotron-H may lack
    fix: use flashinfer
    releases: {before: 0.5.19}
    example: {model: {architecture: NemotronHForCausalLM}, args: {attention-backend: triton}}

  sglang-gated-delta-backend:
    when:
      - --attention-backend == 'flashinfer'
      - model.architecture in ['Qwen3NextForCausalLM', 'Qwen3_5MoeForConditionalGeneration', 'Qwen3_5ForConditionalGeneration']
      - blackwell
    reason: on Blackwell this hybrid model does not take attention-backend flashinfer
    fix: use trtllm_mha or triton
    releases: {before: 0.5.10}
    example: {gpu: b200, model: {architecture: Qwen3NextForCausalLM}, args: {attention-backend: flashinfer}}

  sglang-k3-dcp-backend:
    when:
      - --dcp-size > 1
      - model.architecture == 'KimiK3ForConditionalGeneration'
      - decode_backend not in ['cutedsl_mla', 'tokenspeed_mla', 'aiter']
    reason: with dcp-size, Kimi K3 cannot decode on the attention backend {decode_backend}
    fix: set decode-attention-backend to cutedsl_mla or tokenspeed_mla, or delete dcp-size
    releases: {from: 0.5.17}
    confirmed: [0.5.23, 1.0.1]
    example: {gpu: b300, model: {architecture: KimiK3ForConditionalGeneration}, args: {tp-size: 8, dcp-size: 8, attention-backend: trtllm_mla}}

  sglang-language-model-only:
    when: [--language-model-only, role != 'agg', not since('0.5.22') or model.architecture != 'DeepseekV41ForCausalLM']
    reason: language-model-only is refused on prefill and decode workers
    fix: delete language-model-only
    releases: {from: 0.5.18}
    confirmed: [0.5.23, 1.0.1]
    example: {role: prefill, model: {architecture: DeepseekV4ForCausalLM}, args: {language-model-only: true}}

  sglang-quantization-against-checkpoint:
    when:
      - --quantization not in ['fp8', 'humming', 'quark_mxfp4', 'nvfp4_online', 'unquant']
      - >-
        model.quant_method == 'fp8' or (model.quantization == 'fp8' and not certainly(model.quant_method)
        and --quantization in ['awq', 'gptq', 'mxfp4', 'modelopt_fp4'])
      - model.quantization == 'fp8' or 'modelopt' not in --quantization
      - --quantization != 'modelopt_fp4' or not since('0.5.18')
    reason: quantization {--quantization} contradicts the checkpoint, whose config says fp8
    fix: delete quantization, so that the checkpoint decides
    confirmed: [0.5.23, 1.0.1]
    example:
      model: {architecture: DeepseekV3ForCausalLM, attention: [mla], quantization: fp8, quant-method: fp8}
      args: {quantization: awq}

  sglang-quantization-on-amd:
    when: ["--quantization in ['modelopt_fp4', 'modelopt_fp8', 'awq_marlin', 'gptq_marlin', 'w4afp8']", amd]
    reason: quantization {--quantization} has no kernels for AMD GPUs
    fix: use a checkpoint that was made for ROCm, and delete quantization
    example: {gpu: mi355x, args: {quantization: modelopt_fp4}}

  sglang-v4-fp4-experts-runner:
    when:
      - deepseek_v4 and model.quantization == 'fp8' and model.bits == 4
      - hopper and a2a == 'none' and not $SGLANG_DSV4_FP4_DEQUANT and not stated($SGLANG_DSV4_FP4_EXPERTS)
      - (--moe-runner-backend or 'auto') in ['auto', 'triton']
      - --moe-runner-backend == 'triton' or not since('0.5.19')
    reason: without a moe-runner-backend that reads this checkpoint's FP4 experts, Triton's FP8 kernel gets them and stops
    fix: set moe-runner-backend to marlin or flashinfer_mxfp4
    releases: {from: 0.5.12}
    example: {model: {architecture: DeepseekV4ForCausalLM, quantization: fp8, bits: 4}, args: {moe-runner-backend: triton}}

  sglang-v4-cp-a2a:
    when: [--enable-prefill-cp, deepseek_v4, "--moe-a2a-backend not in ['none', 'deepep', 'megamoe', 'mori']"]
    reason: DeepSeek V4's prefill CP cannot run with moe-a2a-backend {--moe-a2a-backend}
    fix: use deepep or megamoe
    releases: {from: 0.5.19}
    confirmed: [0.5.23, 1.0.1]
    example:
      model: {architecture: DeepseekV4ForCausalLM}
      args: {tp-size: 8, enable-prefill-cp: true, cp-strategy: interleave, moe-a2a-backend: mooncake}

  sglang-sparse-layer-split-model:
    when: [--enable-dsa-cache-layer-split, not model.sparse and not deepseek_v4]
    reason: enable-dsa-cache-layer-split is for models with sparse attention, which {model.architecture} lacks
    fix: delete enable-dsa-cache-layer-split
    releases: {from: 0.5.16}
    confirmed: [0.5.23, 1.0.1]
    example:
      role: prefill
      model: {architecture: DeepseekV3ForCausalLM, attention: [mla], quantization: fp8, quant-method: fp8}
      args: {tp-size: 8, enable-prefill-cp: true, cp-strategy: interleave, enable-dsa-cache-layer-split: true}

  sglang-online-nvfp4-checkpoint:
    when: [--quantization == 'nvfp4_online', model.quantization == 'nvfp4' and not deepseek_v4]
    reason: quantization nvfp4_online converts weights while they load, and this checkpoint is in NVFP4 already
    fix: delete quantization, so that the checkpoint decides
    releases: {from: 0.5.14}
    confirmed: [0.5.23, 1.0.1]
    example:
      gpu: b200
      model: {architecture: Qwen3_5MoeForConditionalGeneration, quantization: nvfp4}
      args: {quantization: nvfp4_online}

  sglang-v4-mega-attention:
    when:
      - --dsv4-attn-backend == 'flashmla_mega'
      - deepseek_v4 or (model.architecture == 'DeepseekV41ForCausalLM' and not sm100)
    reason: dsv4-attn-backend flashmla_mega is for DeepSeek V4.1 on SM100
    fix: delete dsv4-attn-backend
    releases: {from: 0.5.23}
    confirmed: [0.5.23, 1.0.1]
    example: {model: {architecture: DeepseekV4ForCausalLM}, args: {dsv4-attn-backend: flashmla_mega}}

  sglang-shared-index-overlap:
    when: [--enable-two-batch-overlap, dsa_model and 'shared-index' in model.features]
    reason: enable-two-batch-overlap cannot pass the selected tokens on to the layers of this model that reuse them
    fix: delete enable-two-batch-overlap
    releases: {from: 0.5.13}
    confirmed: [0.5.23]
    example:
      model: {architecture: GlmMoeDsaForCausalLM, features: [shared-index]}
      args: {tp-size: 8, dp-size: 8, enable-dp-attention: true, enable-two-batch-overlap: true}
