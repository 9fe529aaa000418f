version: 1
engine: sglang
refusals:
  sglang-deepep-ceiling:
    when: [$SGLANG_DEEPEP_NUM_MAX_DISPATCH_TOKENS_PER_RANK > 1024, "a2a == 'deepep'"]
    reason: SGLANG_DEEPEP_NUM_MAX_DISPATCH_TOKENS_PER_RANK is {deepep_buffer}, and DeepEP's dispatcher takes at most 1024
    fix: set it to 1024 or less, and keep each rank's decode batch within it
    confirmed: [0.5.23, 1.0.1]
    example: {model: {architecture: DeepseekV3ForCausalLM}, env: {SGLANG_DEEPEP_NUM_MAX_DISPATCH_TOKENS_PER_RANK: "2048"}, args: {tp-size: 8, moe-a2a-backend: deepep}}

  sglang-deepep-graph-tokens:
    when:
      - --moe-a2a-backend == 'deepep'
      - a2a == 'deepep' and (--deepep-mode or 'auto') != 'normal'
      - decode_graphs and not --enable-two-batch-overlap
      - graph_tokens > deepep_buffer
    at: $SGLANG_DEEPEP_NUM_MAX_DISPATCH_TOKENS_PER_RANK
    reason: >-
      graph capture sends {graph_tokens} tokens from each rank (the largest batch times {tokens_per_request} for each
      request) into DeepEP's buffer of {deepep_buffer}, which SGLANG_DEEPEP_NUM_MAX_DISPATCH_TOKENS_PER_RANK sets
    fix: raise the variable, up to 1024, or lower the largest graph batch
    example:
      role: decode
      env: {SGLANG_DEEPEP_NUM_MAX_DISPATCH_TOKENS_PER_RANK: "256"}
      args: {tp-size: 8, dp-size: 8, enable-dp-attention: true, moe-a2a-backend: deepep, max-running-requests: 1024,
             cuda-graph-max-bs-decode: 128, speculative-algorithm: EAGLE, speculative-num-steps: 2, speculative-eagle-topk: 1}

  sglang-deepep-low-latency-prefill:
    when:
      - --deepep-mode == 'low_latency'
      - a2a == 'deepep' and role != 'decode' and not --enable-two-batch-overlap
      - rank_chunk > 0 and min(rank_chunk, isl) // attention_tp > deepep_buffer
    severity: warning
    reason: >-
      deepep-mode low_latency also carries prefill, and one prompt sends {min(rank_chunk, isl) // attention_tp} tokens
      from a rank into the {deepep_buffer} of SGLANG_DEEPEP_NUM_MAX_DISPATCH_TOKENS_PER_RANK
    fix: use deepep-mode auto or normal on this role, or lower chunked-prefill-size
    example: {role: prefill, isl: 8192, args: {tp-size: 8, moe-a2a-backend: deepep, deepep-mode: low_latency, chunked-prefill-size: 8192}}

  sglang-deepep-normal-cutedsl:
    when: ["--deepep-mode == 'normal'", "a2a == 'deepep'", "runner == 'flashinfer_cutedsl'"]
    reason: moe-runner-backend flashinfer_cutedsl reads only DeepEP's low-latency layout, not that of deepep-mode normal
    fix: use deepep-mode low_latency, or another runner
    releases: {from: 0.5.17}
    confirmed: [0.5.23, 1.0.1]
    example: {gpu: b200, args: {quantization: modelopt_fp4, moe-a2a-backend: deepep, deepep-mode: normal, moe-runner-backend: flashinfer_cutedsl}}

  sglang-deepep-v2-runner:
    when: ["--moe-a2a-backend == 'deepep_v2'", "a2a == 'deepep_v2'", "runner not in ['auto', 'deep_gemm']"]
    reason: moe-a2a-backend deepep_v2 works only with the deep_gemm runner, not {runner}
    fix: delete moe-runner-backend
    releases: {from: 0.5.19}
    example: {args: {moe-a2a-backend: deepep_v2, moe-runner-backend: triton}}

  sglang-deepep-v2-company:
    when:
      - --moe-a2a-backend == 'deepep_v2'
      - a2a == 'deepep_v2'
      - --enable-two-batch-overlap or --enable-single-batch-overlap or --enforce-shared-experts-fusion
    reason: moe-a2a-backend deepep_v2 has neither batch overlap nor fused shared experts
    fix: delete the overlap or fusion flag, or use deepep
    releases: {from: 0.5.19}
    example: {args: {moe-a2a-backend: deepep_v2, enable-two-batch-overlap: true}}

  sglang-deepep-v2-draft:
    when:
      - (--speculative-moe-a2a-backend or --moe-a2a-backend) == 'deepep_v2'
      - --speculative-moe-a2a-backend or (algorithm != 'NGRAM' and (not reshaped or --cp-strategy == 'interleave'))
      - not since('1.0.1') or not certainly('Ergo' in model.architecture)
    reason: speculative-moe-a2a-backend may not be deepep_v2
    fix: give the draft another all-to-all backend; unless one is stated, it takes the target's
    releases: {from: 0.5.19}
    confirmed: [0.5.23, 1.0.1]
    example:
      model: {architecture: DeepseekV3ForCausalLM, attention: [mla], quantization: fp8, quant-method: fp8}
      args: {speculative-algorithm: EAGLE, speculative-moe-a2a-backend: deepep_v2}

  sglang-deepep-v2-direct:
    when: ["--deepep-v2-mode == 'direct'", "a2a == 'deepep_v2'", nodes > 1]
    reason: deepep-v2-mode direct stays within one node, and this worker has {nodes}
    fix: use deepep-v2-mode hybrid
    releases: {from: 0.5.22, before: 1.0.0}
    example: {gpus: 16, args: {tp-size: 16, moe-a2a-backend: deepep_v2, deepep-v2-mode: direct}}

  sglang-deepep-v2-graph-tokens:
    when:
      - --moe-a2a-backend == 'deepep_v2'
      - a2a == 'deepep_v2' and decode_graphs
      - graph_tokens > ($SGLANG_DEEPEP_V2_NUM_MAX_DISPATCH_TOKENS_PER_RANK or 128)
    reason: graph capture sends {graph_tokens} tokens from each rank, more than SGLANG_DEEPEP_V2_NUM_MAX_DISPATCH_TOKENS_PER_RANK allows
    fix: raise the variable, whose default is 128, or lower the largest graph batch
    releases: {from: 0.5.19}
    example: {role: decode, args: {tp-size: 1, moe-a2a-backend: deepep_v2, max-running-requests: 512, cuda-graph-max-bs-decode: 256}}

  sglang-deepep-v2-chunk:
    when:
      - --moe-a2a-backend == 'deepep_v2'
      - a2a == 'deepep_v2' and role != 'decode'
      - chunk // tp > ($SGLANG_DEEPEP_V2_NUM_MAX_DISPATCH_TOKENS_PER_RANK or 128)
    reason: chunked-prefill-size gives each rank more tokens than SGLANG_DEEPEP_V2_NUM_MAX_DISPATCH_TOKENS_PER_RANK allows
    fix: raise the variable, whose default is 128, or lower chunked-prefill-size
    releases: {from: 0.5.19}
    example: {role: prefill, args: {tp-size: 8, moe-a2a-backend: deepep_v2, chunked-prefill-size: 8192}}

  sglang-mori-chunk:
    when:
      - --moe-a2a-backend == 'mori'
      - a2a == 'mori' and role != 'decode'
      - rank_chunk > ($SGLANG_MORI_NUM_MAX_DISPATCH_TOKENS_PER_RANK or 4096)
    reason: chunked-prefill-size gives each rank {rank_chunk} tokens, more than SGLANG_MORI_NUM_MAX_DISPATCH_TOKENS_PER_RANK allows
    fix: raise the variable, whose default is 4096, or lower chunked-prefill-size
    releases: {from: 0.5.9}
    example: {gpu: mi355x, args: {tp-size: 8, moe-a2a-backend: mori, chunked-prefill-size: 16384}}

  sglang-pplx-setup:
    when:
      - --moe-a2a-backend == 'pplx'
      - a2a == 'pplx'
      - not dp_attention or --deepep-mode == 'normal' or runner not in ['auto', 'deep_gemm']
    reason: moe-a2a-backend pplx needs DP attention, the low-latency mode and the deep_gemm runner
    fix: turn DP attention on, and delete deepep-mode and moe-runner-backend
    releases: {from: 0.5.17}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {tp-size: 8, moe-a2a-backend: pplx}}

  sglang-pplx-chunk:
    when:
      - --moe-a2a-backend == 'pplx'
      - a2a == 'pplx' and role != 'decode'
      - rank_chunk // attention_tp > ($SGLANG_PPLX_NUM_MAX_DISPATCH_TOKENS_PER_RANK or 128)
    reason: chunked-prefill-size gives each rank more tokens than SGLANG_PPLX_NUM_MAX_DISPATCH_TOKENS_PER_RANK allows
    fix: raise the variable, whose default is 128, or lower chunked-prefill-size
    releases: {from: 0.5.17}
    example: {args: {tp-size: 8, dp-size: 8, enable-dp-attention: true, moe-a2a-backend: pplx, chunked-prefill-size: 8192}}

  sglang-flashinfer-a2a-runner:
    when:
      - --moe-a2a-backend in ['flashinfer', 'flashinfer_nvlink_one_sided']
      - a2a == --moe-a2a-backend
      - runner not in ['auto', 'flashinfer_cutlass']
      - not (runner == 'flashinfer_cutedsl' and since('0.5.13'))
      - not (runner == 'flashinfer_trtllm_routed' and since('0.5.15'))
      - not (runner in ['flashinfer_trtllm', 'deep_gemm'] and since('0.5.19'))
    reason: moe-a2a-backend {--moe-a2a-backend} cannot feed moe-runner-backend {runner}
    fix: delete moe-a2a-backend, or use the flashinfer_cutlass runner
    releases: {from: 0.5.9}
    example: {gpu: b200, args: {tp-size: 8, dp-size: 8, enable-dp-attention: true, moe-a2a-backend: flashinfer, moe-runner-backend: flashinfer_mxfp4}}

  sglang-flashinfer-a2a-dp:
    when:
      - --moe-a2a-backend in ['flashinfer', 'flashinfer_nvlink_one_sided']
      - a2a == --moe-a2a-backend and not --enable-layernorm-sp
      - not dp_attention or (attention_dp != tp and not since('1.0.1'))
    reason: moe-a2a-backend {--moe-a2a-backend} needs DP attention, and before 1.0.1 one attention rank for each TP rank
    fix: turn DP attention on with a DP size equal to TP
    releases: {from: 0.5.13}
    confirmed: [0.5.23]
    example: {gpu: b200, args: {tp-size: 8, moe-a2a-backend: flashinfer, moe-runner-backend: flashinfer_cutlass}}

  sglang-flashinfer-a2a-unchunked:
    when: [--chunked-prefill-size < 1, "a2a in ['flashinfer', 'flashinfer_nvlink_one_sided']", "role != 'decode'"]
    reason: FlashInfer's all-to-all sizes its workspace by chunked-prefill-size, so chunking cannot be off
    fix: give chunked-prefill-size a positive value
    releases: {from: 0.5.22}
    example: {args: {moe-a2a-backend: flashinfer, chunked-prefill-size: -1}}

  sglang-flashinfer-a2a-budget:
    when:
      - --moe-a2a-backend == 'flashinfer'
      - a2a == 'flashinfer' and runner == 'flashinfer_cutedsl' and role != 'decode'
      - (--max-prefill-tokens or 16384) > ($SGLANG_FLASHINFER_NUM_MAX_DISPATCH_TOKENS_PER_RANK or 1024) * tp
    reason: >-
      max-prefill-tokens is {--max-prefill-tokens or 16384}, more than {tp} ranks can dispatch under
      SGLANG_FLASHINFER_NUM_MAX_DISPATCH_TOKENS_PER_RANK
    fix: raise the variable, whose default is 1024, or lower max-prefill-tokens
    releases: {from: 0.5.13, before: 0.5.22}
    example: {gpu: b200, args: {tp-size: 8, dp-size: 8, enable-dp-attention: true, moe-a2a-backend: flashinfer, moe-runner-backend: flashinfer_cutedsl}}

  sglang-flashinfer-dispatch-type:
    when: ["--flashinfer-a2a-dispatch-type != 'auto'", "a2a not in ['flashinfer', 'flashinfer_nvlink_one_sided']"]
    reason: flashinfer-a2a-dispatch-type is refused with moe-a2a-backend {a2a}
    fix: delete flashinfer-a2a-dispatch-type
    releases: {from: 0.5.20}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {flashinfer-a2a-dispatch-type: bf16}}

  sglang-flashinfer-dispatch-twice:
    when: [--flashinfer-a2a-dispatch-type, stated($SGLANG_MOE_NVFP4_DISPATCH), "a2a in ['flashinfer', 'flashinfer_nvlink_one_sided']"]
    reason: flashinfer-a2a-dispatch-type and SGLANG_MOE_NVFP4_DISPATCH choose the same thing, and may not both be set
    fix: delete SGLANG_MOE_NVFP4_DISPATCH
    releases: {from: 0.5.20}
    example: {env: {SGLANG_MOE_NVFP4_DISPATCH: "0"}, args: {moe-a2a-backend: flashinfer, flashinfer-a2a-dispatch-type: bf16}}

  sglang-flashinfer-megamoe-setup:
    when:
      - --moe-a2a-backend == 'flashinfer_megamoe'
      - a2a == 'flashinfer_megamoe'
      - not dp_attention or attention_dp != tp or runner not in ['auto', 'flashinfer_megamoe'] or not blackwell
    reason: moe-a2a-backend flashinfer_megamoe needs Blackwell, one attention rank for each TP rank, and its own runner
    fix: turn DP attention on at the TP size and delete moe-runner-backend, or use another backend
    releases: {from: 0.5.20}
    example: {gpu: b200, args: {tp-size: 8, moe-a2a-backend: flashinfer_megamoe}}

  sglang-megamoe-overlap:
    when: ["--moe-a2a-backend == 'megamoe'", --enable-two-batch-overlap or --enable-single-batch-overlap]
    reason: moe-a2a-backend megamoe is one fused kernel, so there is nothing for batch overlap to split
    fix: delete the overlap flag
    releases: {from: 0.5.21}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {moe-a2a-backend: megamoe, enable-two-batch-overlap: true}}

  sglang-megamoe-chunk:
    when:
      - --moe-a2a-backend == 'megamoe' or --moe-runner-backend == 'megamoe' or $SGLANG_OPT_USE_DEEPGEMM_MEGA_MOE
      - a2a == 'megamoe' and role != 'decode' and only_megamoe
      - not (pp > 1 and --enable-dynamic-chunking) and not (amd and since('0.5.21'))
      - chunk < 1 or rank_chunk > megamoe_buffer
    at: --chunked-prefill-size
    reason: >-
      MegaMoE needs chunked-prefill-size to give each attention rank between 1 token and the {megamoe_buffer} of
      SGLANG_OPT_DEEPGEMM_MEGA_MOE_NUM_MAX_TOKENS_PER_RANK, and it gives {rank_chunk}
    fix: raise the variable, or lower chunked-prefill-size
    releases: {from: 0.5.17}
    confirmed: [0.5.23, 1.0.1]
    example:
      model: {architecture: DeepseekV4ForCausalLM}
      args: {tp-size: 8, moe-a2a-backend: megamoe, chunked-prefill-size: 16384}

  sglang-flashinfer-runner-ep:
    when:
      - --moe-runner-backend in ['flashinfer_cutlass', 'flashinfer_cutedsl']
      - --ep-size not in [1, tp] and not reshaped
      - >-
        runner == 'flashinfer_cutlass' or (runner == 'flashinfer_cutedsl' and since('0.5.11') and (a2a != 'none' or
        not since('1.0.1')))
    reason: moe-runner-backend {runner} takes an ep-size of 1 or of the TP size {tp}, not {--ep-size}
    fix: set ep-size to 1 or to TP
    confirmed: [0.5.23, 1.0.1]
    example: {args: {tp-size: 8, ep-size: 4, moe-runner-backend: flashinfer_cutlass}}

  sglang-cutlass-runner-quantization:
    when:
      - --moe-runner-backend == 'flashinfer_cutlass'
      - quantization not in ['modelopt', 'modelopt_fp4', 'modelopt_fp8', 'modelopt_mixed', 'mxfp8', 'mxfp4', 'unquant']
    reason: moe-runner-backend flashinfer_cutlass serves ModelOpt and unquantized weights, not quantization {quantization}
    fix: use another runner
    confirmed: [0.5.23, 1.0.1]
    example: {args: {moe-runner-backend: flashinfer_cutlass, quantization: fp8}}

  sglang-trtllm-runner-quantization:
    when:
      - --moe-runner-backend in ['flashinfer_trtllm', 'flashinfer_trtllm_routed', 'experimental_sgl_trtllm']
      - >-
        --quantization in ['awq', 'awq_marlin', 'gptq', 'gptq_marlin', 'w4afp8', 'w8a8_fp8', 'w8a8_int8', 'moe_wna16']
        or (--quantization not in ['fp8', 'mxfp8', 'modelopt_fp4', 'modelopt_fp8', 'modelopt_mixed', 'nvfp4_online',
        'compressed-tensors', 'unquant'] and since('0.5.21') and (deepseek_v3 or deepseek_v4 or dsa_model or 'Qwen' in
        model.architecture)) or (runner == 'flashinfer_trtllm_routed' and (--quantization in ['modelopt_fp8',
        'compressed-tensors'] or (--quantization == 'modelopt_fp4' and not since('0.5.11')) or (--quantization ==
        'modelopt_mixed' and not since('0.5.16'))))
    reason: moe-runner-backend {--moe-runner-backend} has no kernel for quantization {--quantization}
    fix: use another runner
    confirmed: [0.5.23, 1.0.1]
    example: {gpu: b200, args: {moe-runner-backend: flashinfer_trtllm, quantization: w4afp8}}

  sglang-cutedsl-runner-quantization:
    when:
      - --moe-runner-backend == 'flashinfer_cutedsl'
      - --quantization in ['fp8', 'modelopt_fp8', 'compressed-tensors', 'w4afp8', 'awq', 'gptq']
      - not since('0.5.15') or not deepseek_v4 or model.quantization == 'fp8'
    reason: moe-runner-backend flashinfer_cutedsl serves NVFP4 experts, not quantization {--quantization}
    fix: use another runner
    releases: {from: 0.5.11}
    confirmed: [0.5.23, 1.0.1]
    example:
      model: {architecture: DeepseekV3ForCausalLM, attention: [mla], quantization: fp8, quant-method: fp8}
      args: {moe-runner-backend: flashinfer_cutedsl, quantization: fp8}

  sglang-cutedsl-runner-a2a:
    when:
      - --moe-runner-backend == 'flashinfer_cutedsl'
      - runner == 'flashinfer_cutedsl'
      - --moe-a2a-backend in ['mooncake', 'nixl', 'mori', 'megamoe', 'pplx', 'ascend_fuseep', 'ascend_tp']
    reason: moe-runner-backend flashinfer_cutedsl cannot be fed by moe-a2a-backend {--moe-a2a-backend}
    fix: use deepep, or no all-to-all backend
    releases: {from: 0.5.11}
    confirmed: [0.5.23, 1.0.1]
    example: {gpu: b200, args: {quantization: modelopt_fp4, moe-runner-backend: flashinfer_cutedsl, moe-a2a-backend: mooncake}}

  sglang-cutlass-fp8-ep:
    when: [--moe-runner-backend == 'cutlass', "quantization in ['fp8', 'mxfp8']", --ep-size > 1]
    reason: moe-runner-backend cutlass serves FP8 experts only without expert parallelism
    fix: set ep-size to 1, or use another runner
    confirmed: [0.5.23, 1.0.1]
    example: {args: {tp-size: 8, ep-size: 8, moe-runner-backend: cutlass, quantization: fp8}}

  sglang-draft-runner-trtllm:
    when: ["--speculative-moe-runner-backend == 'flashinfer_trtllm'"]
    reason: speculative-moe-runner-backend may not be flashinfer_trtllm
    fix: give the draft another runner, such as triton
    releases: {before: 0.5.12}
    example: {args: {speculative-moe-runner-backend: flashinfer_trtllm}}

  sglang-eplb-without-ep:
    when: [--enable-eplb, ep == 1, not --elastic-ep-join-mode]
    reason: enable-eplb moves experts among expert-parallel ranks, and with an ep-size of 1 there is only one
    fix: set ep-size or moe-a2a-backend, or delete enable-eplb
    confirmed: [0.5.23, 1.0.1]
    example: {args: {tp-size: 8, enable-eplb: true}}

  sglang-eplb-recorder:
    when: [--enable-eplb, "--expert-distribution-recorder-mode in ['per_pass', 'per_token']"]
    reason: enable-eplb cannot read expert-distribution-recorder-mode {--expert-distribution-recorder-mode}
    fix: delete expert-distribution-recorder-mode
    releases: {from: 1.0.1}
    confirmed: [1.0.1]
    example: {args: {tp-size: 8, ep-size: 8, enable-eplb: true, expert-distribution-recorder-mode: per_token}}

  sglang-dispatch-algorithm-without-a2a:
    when: ["--ep-dispatch-algorithm in ['static', 'lp']", "a2a == 'none'"]
    reason: ep-dispatch-algorithm {--ep-dispatch-algorithm} lets ranks pick different replicas, which needs a moe-a2a-backend
    fix: delete ep-dispatch-algorithm, or set moe-a2a-backend
    releases: {from: 0.5.17}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {tp-size: 8, ep-size: 8, ep-dispatch-algorithm: static}}

  sglang-two-batch-overlap:
    when: [--enable-two-batch-overlap, "a2a == 'none'", "not since('0.5.15') or not dp_attention"]
    reason: enable-two-batch-overlap has no transfer to hide without a moe-a2a-backend or, from 0.5.15, DP attention
    fix: set moe-a2a-backend, or delete enable-two-batch-overlap
    confirmed: [0.5.23, 1.0.1]
    example: {args: {tp-size: 8, enable-two-batch-overlap: true}}

  sglang-two-batch-overlap-fusion:
    when: [--enable-two-batch-overlap, --enforce-shared-experts-fusion]
    reason: enable-two-batch-overlap excludes enforce-shared-experts-fusion
    fix: delete one of the two
    releases: {from: 0.5.12, before: 0.5.14}
    example: {args: {moe-a2a-backend: deepep, enable-two-batch-overlap: true, enforce-shared-experts-fusion: true}}

  sglang-flashinfer-a2a-default-runner:
    when:
      - --moe-a2a-backend in ['flashinfer', 'flashinfer_nvlink_one_sided']
      - a2a == --moe-a2a-backend and (--moe-runner-backend or 'auto') == 'auto'
      - (--quantization or '') not in ['mxfp8', 'nvfp4_online'] and (hopper or sm100)
      - >-
        deepseek_v3 or dsa_model or (deepseek_v4 and model.quantization == 'fp8') or model.architecture in
        ['Qwen3MoeForCausalLM', 'Qwen3_5MoeForConditionalGeneration']
    reason: moe-a2a-backend {--moe-a2a-backend} needs a stated moe-runner-backend, since none is chosen beside it
    fix: set moe-runner-backend to one of FlashInfer's that serves the checkpoint
    releases: {from: 0.5.9}
    confirmed: [0.5.23]
    example:
      gpu: b200
      model: {architecture: DeepseekV3ForCausalLM, attention: [mla], quantization: fp8, quant-method: fp8}
      args: {tp-size: 8, dp-size: 8, enable-dp-attention: true, moe-a2a-backend: flashinfer}

  sglang-cutedsl-runner-checkpoint:
    when:
      - --moe-runner-backend == 'flashinfer_cutedsl'
      - not --quantization
      - model.quantization in ['fp8', 'int4', 'mxfp4', 'none']
    reason: moe-runner-backend flashinfer_cutedsl serves NVFP4 experts, which this checkpoint does not have
    fix: use another runner, or an NVFP4 checkpoint
    releases: {from: 0.5.19}
    confirmed: [0.5.23, 1.0.1]
    example:
      gpu: b200
      model: {architecture: DeepseekV3ForCausalLM, attention: [mla], quantization: fp8, quant-method: fp8}
      args: {moe-runner-backend: flashinfer_cutedsl}

  sglang-experimental-marlin-a2a:
    when: [--moe-runner-backend == 'experimental_sgl_marlin', a2a != 'none' and tp > 1]
    reason: moe-runner-backend experimental_sgl_marlin cannot be fed by moe-a2a-backend {a2a}
    fix: delete moe-a2a-backend, or use another runner
    releases: {from: 0.5.16}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {tp-size: 8, moe-a2a-backend: deepep, moe-runner-backend: experimental_sgl_marlin}}

  sglang-flashinfer-megamoe-model:
    when:
      - --moe-a2a-backend == 'flashinfer_megamoe'
      - a2a == 'flashinfer_megamoe'
      - >-
        'Qwen3_5' in model.architecture or 'KimiK25' in model.architecture or 'GptOss' in model.architecture or
        ((--quantization or model.quantization) in ['fp8', 'none'] and not deepseek_v4)
    reason: >-
      moe-a2a-backend flashinfer_megamoe needs FP4 or MXFP8 experts, and is not offered for Qwen3.5, Kimi K2.5 or
      gpt-oss
    fix: use another all-to-all backend
    releases: {from: 0.5.20}
    confirmed: [0.5.23, 1.0.1]
    example:
      gpu: b200
      model: {architecture: DeepseekV3ForCausalLM, attention: [mla], quantization: fp8, quant-method: fp8}
      args: {tp-size: 8, dp-size: 8, enable-dp-attention: true, moe-a2a-backend: flashinfer_megamoe}

  sglang-flashinfer-dispatch-format:
    when:
      - --flashinfer-a2a-dispatch-type == 'mxfp8'
      - a2a in ['flashinfer', 'flashinfer_nvlink_one_sided']
      - --quantization != 'mxfp8' or model.quantization == 'nvfp4'
    reason: flashinfer-a2a-dispatch-type mxfp8 needs quantization mxfp8
    fix: delete the dispatch type
    releases: {from: 0.5.20}
    confirmed: [0.5.23]
    example:
      gpu: b200
      args: {tp-size: 8, dp-size: 8, enable-dp-attention: true, moe-a2a-backend: flashinfer, moe-runner-backend: flashinfer_trtllm_routed,
        quantization: fp8, flashinfer-a2a-dispatch-type: mxfp8}

  sglang-paged-experts-options:
    when: [--paged-experts-enable-disk or --paged-experts-host-memory-gb, not --enable-paged-experts]
    reason: the options for paged experts are refused without enable-paged-experts
    fix: set enable-paged-experts, or delete the option
    releases: {from: 1.0.1}
    confirmed: [1.0.1]
    example: {args: {paged-experts-enable-disk: true}}

  sglang-megamoe-decode-tokens:
    when:
      - --moe-a2a-backend == 'megamoe'
      - a2a == 'megamoe' and decode_graphs and not amd and only_megamoe
      - min(graph_batch, rank_requests) * tokens_per_request > megamoe_buffer
    reason: >-
      the largest decode batch holds {min(graph_batch, rank_requests) * tokens_per_request} tokens on each rank, more
      than the {megamoe_buffer} of SGLANG_OPT_DEEPGEMM_MEGA_MOE_NUM_MAX_TOKENS_PER_RANK
    fix: raise the variable, or lower cuda-graph-max-bs-decode
    releases: {from: 0.5.21}
    confirmed: [0.5.23, 1.0.1]
    example:
      gpu: b200
      role: decode
      model: {architecture: DeepseekV4ForCausalLM}
      args: {tp-size: 8, moe-a2a-backend: megamoe, cuda-graph-max-bs-decode: 512, max-running-requests: 512}
      env: {SGLANG_OPT_DEEPGEMM_MEGA_MOE_NUM_MAX_TOKENS_PER_RANK: 256}

  sglang-deepep-v2-model:
    when:
      - --moe-a2a-backend == 'deepep_v2'
      - a2a == 'deepep_v2'
      - >-
        model.architecture in ['GptOssForCausalLM', 'KimiK25ForConditionalGeneration', 'MiniMaxM2ForCausalLM',
        'Qwen3_5MoeForConditionalGeneration']
    reason: moe-a2a-backend deepep_v2 is not offered for {model.architecture}
    fix: use deepep
    releases: {from: 0.5.19}
    confirmed: [0.5.23, 1.0.1]
    example:
      role: decode
      model: {architecture: Qwen3_5MoeForConditionalGeneration}
      args: {tp-size: 8, moe-a2a-backend: deepep_v2, cuda-graph-max-bs-decode: 64}

  sglang-trtllm-runner-with-deepep:
    when:
      - --moe-runner-backend == 'flashinfer_trtllm' and a2a == 'deepep'
      - runner == 'flashinfer_trtllm' and not --enable-lora and not --lora-paths
      - model.architecture in ['DeepseekV3ForCausalLM', 'Qwen3_5MoeForConditionalGeneration']
    reason: moe-runner-backend flashinfer_trtllm has no kernel that takes its tokens from moe-a2a-backend deepep
    fix: delete moe-a2a-backend, or choose a runner that DeepEP feeds
    releases: {from: 0.5.23}
    confirmed: [0.5.23, 1.0.1]
    example: {gpu: b200, model: {architecture: DeepseekV3ForCausalLM}, args: {tp-size: 8, moe-runner-backend: flashinfer_trtllm, moe-a2a-backend: deepep}}

  sglang-draft-runner-megamoe:
    when: ["--speculative-moe-runner-backend == 'megamoe'"]
    reason: megamoe stands for a moe-a2a-backend, and speculative-moe-runner-backend has no runner of that name
    fix: delete speculative-moe-runner-backend
    releases: {from: 0.5.23, before: 1.0.1}
    confirmed: [0.5.23]
    example: {args: {speculative-moe-runner-backend: megamoe}}
