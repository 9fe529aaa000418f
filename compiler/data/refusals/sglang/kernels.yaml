version: 1
engine: sglang
refusals:
  sglang-blackwell-mla:
    when:
      - (--decode-attention-backend or --attention-backend) in ['trtllm_mla', 'cutedsl_mla', 'tokenspeed_mla']
      - decode_backend != 'tokenspeed_mla' or not since('0.5.23')
      - not blackwell
    reason: the attention backend {decode_backend} has kernels only for Blackwell, and this is {gpu.name}
    fix: use fa3 or flashmla on Hopper, and aiter on AMD
    confirmed: [0.5.23, 1.0.1]
    example: {gpu: h200, args: {attention-backend: trtllm_mla}}

  sglang-trtllm-mha-gpu:
    when:
      - --attention-backend == 'trtllm_mha' or --prefill-attention-backend == 'trtllm_mha' or --decode-attention-backend == 'trtllm_mha'
      - prefill_backend == 'trtllm_mha' or decode_backend == 'trtllm_mha'
      - amd or (hopper and (not since('0.5.10') or (prefill_backend == 'trtllm_mha' and not since('0.5.19'))))
    reason: trtllm_mha does not run on {gpu.name}; Hopper has its decode from 0.5.10, and its prefill from 0.5.19
    fix: use fa3 on Hopper, and aiter on AMD
    example: {gpu: mi355x, args: {attention-backend: trtllm_mha}}

  sglang-mla-cache-dtype:
    when:
      - --kv-cache-dtype in ['fp8_e5m2', 'mxfp8', 'nvfp4', 'fp4_mx_block16', 'bfloat16']
      - (--decode-attention-backend or main_backend) in ['trtllm_mla', 'cutedsl_mla']
      - >-
        --kv-cache-dtype != 'bfloat16' or ((--decode-attention-backend or main_backend) == 'trtllm_mla' and not
        model.sparse)
      - --kv-cache-dtype != 'fp4_mx_block16' or since('0.5.21')
    reason: >-
      the attention backend {--decode-attention-backend or main_backend} does not take kv-cache-dtype
      {--kv-cache-dtype}
    fix: write fp8_e4m3 or bf16
    confirmed: [0.5.23, 1.0.1]
    example: {gpu: b200, args: {attention-backend: trtllm_mla, kv-cache-dtype: fp8_e5m2}}

  sglang-tokenspeed-cache-dtype:
    when:
      - (--decode-attention-backend or --attention-backend) == 'tokenspeed_mla'
      - --kv-cache-dtype not in ['auto', 'fp8_e4m3'] or (not --kv-cache-dtype and model.architecture == 'DeepseekV3ForCausalLM')
    reason: the attention backend tokenspeed_mla needs kv-cache-dtype fp8_e4m3
    fix: set kv-cache-dtype to fp8_e4m3
    releases: {from: 0.5.12, before: 0.5.23}
    example: {gpu: b200, args: {attention-backend: tokenspeed_mla, kv-cache-dtype: bf16}}

  sglang-cutedsl-prefill:
    when: ["--prefill-attention-backend == 'cutedsl_mla'"]
    reason: cutedsl_mla only decodes, so it cannot be the prefill-attention-backend
    fix: delete prefill-attention-backend
    releases: {from: 0.5.13}
    confirmed: [0.5.23, 1.0.1]
    example: {gpu: b200, args: {prefill-attention-backend: cutedsl_mla}}

  sglang-tilelang-fp8:
    when:
      - >-
        (--dsa-prefill-backend or --nsa-prefill-backend) == 'tilelang'
        or (--dsa-decode-backend or --nsa-decode-backend) == 'tilelang'
      - --kv-cache-dtype == 'fp8_e4m3' and not amd and model.sparse and not deepseek_v4
    reason: the tilelang sparse kernels read kv-cache-dtype fp8_e4m3 only on AMD GPUs
    fix: use a bfloat16 cache, or another sparse backend
    releases: {from: 0.5.17, before: 0.5.22}
    example: {model: {architecture: GlmMoeDsaForCausalLM, attention: [dsa]}, args: {dsa-decode-backend: tilelang, kv-cache-dtype: fp8_e4m3}}

  sglang-fp4-cache-gpu:
    when:
      - --kv-cache-dtype in ['nvfp4', 'mxfp8']
      - amd or (hopper and (--kv-cache-dtype == 'nvfp4' or not since('1.0.1')))
    reason: kv-cache-dtype {--kv-cache-dtype} needs Blackwell, and this is {gpu.name}
    fix: use fp8_e4m3
    releases: {from: 0.5.16}
    confirmed: [0.5.23, 1.0.1]
    example: {gpu: h200, args: {kv-cache-dtype: nvfp4}}

  sglang-online-nvfp4:
    when:
      - --quantization == 'nvfp4_online'
      - not sm100 or --moe-runner-backend in ['triton', 'deep_gemm', 'cutlass', 'flashinfer_cutlass', 'marlin']
    reason: quantization nvfp4_online needs an SM100 GPU and one of FlashInfer's TensorRT-LLM or CuTe runners
    fix: run it on B200 or B300 without moe-runner-backend
    releases: {from: 0.5.14}
    confirmed: [0.5.23, 1.0.1]
    example: {gpu: h200, args: {quantization: nvfp4_online}}

  sglang-fp4-indexer-gpu:
    when: [--enable-deepseek-v4-fp4-indexer, "hopper or (amd and not since('0.5.20'))"]
    reason: enable-deepseek-v4-fp4-indexer has no kernel for {gpu.name}
    fix: delete enable-deepseek-v4-fp4-indexer
    releases: {from: 0.5.13}
    confirmed: [0.5.23, 1.0.1]
    example: {gpu: h200, args: {enable-deepseek-v4-fp4-indexer: true}}

  sglang-single-batch-overlap-on-hopper:
    when: [--enable-single-batch-overlap, hopper]
    reason: enable-single-batch-overlap is refused on Hopper, whose DeepGEMM build lacks its kernels
    fix: delete enable-single-batch-overlap
    releases: {from: 0.5.13}
    confirmed: [0.5.23, 1.0.1]
    example: {gpu: h200, args: {enable-single-batch-overlap: true}}

  sglang-hpc-ops-gpu:
    when: ["--moe-runner-backend == 'hpc_ops'", not hopper]
    reason: moe-runner-backend hpc_ops has kernels only for Hopper, and this is {gpu.name}
    fix: use another runner
    releases: {from: 0.5.17}
    confirmed: [0.5.23, 1.0.1]
    example: {gpu: b200, model: {architecture: DeepseekV3ForCausalLM}, args: {moe-runner-backend: hpc_ops}}

  sglang-fp8-gemm-gpu:
    when:
      - --fp8-gemm-backend
      - >-
        (--fp8-gemm-backend == 'flashinfer_trtllm' and not sm100)
        or (--fp8-gemm-backend == 'flashinfer_cutlass' and not blackwell and since('0.5.10'))
        or (--fp8-gemm-backend == 'flashinfer_deepgemm' and not hopper and since('0.5.9'))
        or (--fp8-gemm-backend == 'cutlass' and (hopper or sm100) and since('0.5.16'))
        or (--fp8-gemm-backend == 'aiter' and not amd)
      - model.quantization == 'fp8'
    reason: fp8-gemm-backend {--fp8-gemm-backend} is not available on {gpu.name}
    fix: delete fp8-gemm-backend
    confirmed: [0.5.23, 1.0.1]
    example: {gpu: h200, model: {quantization: fp8}, args: {fp8-gemm-backend: flashinfer_trtllm}}

  sglang-linear-flashinfer-state:
    when:
      - >-
        (--linear-attn-decode-backend or --linear-attn-backend) == 'flashinfer' or --linear-attn-verify-backend ==
        'flashinfer'
      - blackwell
      - >-
        --mamba-ssm-dtype != 'bfloat16' or (not --mamba-ssm-dtype and (plain_text_model or deepseek_v3 or ('Qwen3' in
        model.architecture and ('float32-states' in model.features or not since('1.0.1')))))
    reason: on Blackwell, FlashInfer's linear-attention decode needs mamba-ssm-dtype bfloat16
    fix: set mamba-ssm-dtype to bfloat16
    releases: {from: 0.5.10}
    confirmed: [0.5.23, 1.0.1]
    example: {gpu: b200, args: {linear-attn-decode-backend: flashinfer, mamba-ssm-dtype: float32}}

  sglang-linear-prefill-only:
    when: ["--linear-attn-decode-backend in ['flashkda', 'flydsl']"]
    reason: "{--linear-attn-decode-backend} has only prefill kernels, so it cannot be the linear-attn-decode-backend"
    fix: name it in linear-attn-prefill-backend
    releases: {from: 0.5.15}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {linear-attn-decode-backend: flashkda}}

  sglang-deterministic-backend:
    when:
      - deterministic
      - main_backend not in ['ascend', 'fa3', 'fa4', 'flashinfer', 'intel_xpu', 'triton']
      - --attention-backend or since('0.5.17')
    reason: attention-backend {main_backend} cannot serve enable-deterministic-inference
    fix: use triton if the model allows it, or delete enable-deterministic-inference and rl-on-policy-target
    confirmed: [0.5.23, 1.0.1]
    example: {args: {enable-deterministic-inference: true, attention-backend: flashmla}}

  sglang-npu-option:
    when: [--enable-quant-communications, gpu.vendor]
    reason: enable-quant-communications is for Ascend NPUs only
    fix: delete enable-quant-communications
    releases: {from: 0.5.11}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {tp-size: 8, enable-quant-communications: true}}

  sglang-compile-without-padding:
    when: [--disable-cuda-graph-padding, --enable-torch-compile]
    reason: disable-cuda-graph-padding would make enable-torch-compile compile every batch size, so the pair is refused
    fix: delete one of the two
    releases: {from: 0.5.12}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {disable-cuda-graph-padding: true, enable-torch-compile: true}}

  sglang-deterministic-deepseek:
    when:
      - deterministic
      - model.architecture in ['DeepseekV2ForCausalLM', 'DeepseekV3ForCausalLM', 'DeepseekV32ForCausalLM']
      - --attention-backend == 'flashinfer' or (--attention-backend == 'fa4' and hopper)
    reason: >-
      attention-backend {--attention-backend} cannot serve deterministic inference of DeepSeek's latent attention on
      {gpu.name}
    fix: use fa3 or triton
    confirmed: [0.5.23, 1.0.1]
    example:
      model: {architecture: DeepseekV3ForCausalLM, attention: [mla], quantization: fp8, quant-method: fp8}
      args: {enable-deterministic-inference: true, attention-backend: flashinfer}

  sglang-sparse-triton-on-cuda:
    when:
      - >-
        (--dsa-prefill-backend or --nsa-prefill-backend) == 'triton' or (--dsa-decode-backend or --nsa-decode-backend)
        == 'triton'
      - dsa_model and not amd
    reason: the sparse-attention backend triton is for AMD GPUs only
    fix: delete the backend, so that SGLang chooses one
    releases: {from: 0.5.20}
    confirmed: [0.5.23, 1.0.1]
    example:
      model: {architecture: GlmMoeDsaForCausalLM, attention: [dsa]}
      args: {tp-size: 8, dsa-decode-backend: triton}

  sglang-tilelang-one-phase:
    when:
      - >-
        (--dsa-prefill-backend or --nsa-prefill-backend) == 'tilelang' or (--dsa-decode-backend or
        --nsa-decode-backend) == 'tilelang'
      - dsa_model and not amd and (--kv-cache-dtype == 'fp8_e4m3' or (sm100 and not --kv-cache-dtype))
      - >-
        (--dsa-prefill-backend or --nsa-prefill-backend or '') != (--dsa-decode-backend or --nsa-decode-backend or '')
        or dcp > 1 or --enable-hisparse
    reason: on an FP8 cache, tilelang must serve both prefill and decode, without DCP or HiSparse
    fix: set both DSA backends to tilelang, or neither
    releases: {from: 0.5.22}
    confirmed: [0.5.23, 1.0.1]
    example:
      model: {architecture: GlmMoeDsaForCausalLM, attention: [dsa]}
      args: {tp-size: 8, kv-cache-dtype: fp8_e4m3, dsa-decode-backend: tilelang}

  sglang-replayssm-decode-backend:
    when:
      - --enable-linear-replayssm
      - >-
        (--linear-attn-decode-backend or --linear-attn-backend) in ['cutedsl', 'flashinfer'] or (sm100 and
        --mamba-ssm-dtype == 'bfloat16' and not --linear-attn-decode-backend and not --linear-attn-backend)
    reason: >-
      enable-linear-replayssm needs Triton or Helion for linear-attention decode, and on SM100 bfloat16 states choose
      FlashInfer
    fix: set linear-attn-decode-backend to triton
    releases: {from: 0.5.18}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {enable-linear-replayssm: true, disable-radix-cache: true, linear-attn-decode-backend: cutedsl}}

  sglang-sparse-fp4-indexer-gpu:
    when: [--enable-dsa-fp4-indexer, not amd]
    reason: enable-dsa-fp4-indexer is for AMD's gfx950, and this is {gpu.name}
    fix: delete enable-dsa-fp4-indexer
    releases: {from: 1.0.1}
    confirmed: [1.0.1]
    example: {args: {enable-dsa-fp4-indexer: true}}
