version: 1
engine: sglang
refusals:
  sglang-ranks-per-node:
    when: [nodes > 1, --tp-size, tp * pp % nodes != 0, not --elastic-ep-join-mode]
    reason: tp-size times pp-size is {tp * pp}, which cannot be shared evenly among the worker's {nodes} nodes
    fix: give the worker a number of GPUs that matches its sizes
    example: {gpus: 24, args: {tp-size: 16}}

  sglang-replicas-across-nodes:
    when: [--dp-size > 1, nodes > 1, not --enable-dp-attention, not reshaped]
    reason: dp-size {dp} without DP attention makes whole replicas, and those cannot span the worker's {nodes} nodes
    fix: turn DP attention on, or run the replicas as separate workers
    confirmed: [0.5.23, 1.0.1]
    example: {gpus: 16, args: {tp-size: 8, dp-size: 2}}

  sglang-replicas-with-attention-dp:
    when: [--attn-dp-size > 1, --dp-size > 1]
    reason: attn-dp-size and dp-size cannot both be above 1
    fix: delete dp-size
    releases: {from: 0.5.22}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {tp-size: 4, attn-dp-size: 4, dp-size: 2}}

  sglang-dp-lm-head:
    when: [--enable-dp-lm-head, dp > 1, not dp_attention]
    reason: enable-dp-lm-head splits the head among attention ranks, and without DP attention there are none
    fix: turn DP attention on, or delete enable-dp-lm-head
    confirmed: [0.5.23, 1.0.1]
    example: {args: {tp-size: 4, dp-size: 2, enable-dp-lm-head: true}}

  sglang-lm-head-all-to-all:
    when: [--enable-tp-lm-head-all-to-all, "not dp_attention or attention_dp != tp or --enable-dp-lm-head"]
    reason: enable-tp-lm-head-all-to-all needs one attention rank for each TP rank, and excludes enable-dp-lm-head
    fix: delete enable-tp-lm-head-all-to-all, or run DP attention at the TP size without enable-dp-lm-head
    releases: {from: 0.5.18}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {tp-size: 8, enable-tp-lm-head-all-to-all: true}}

  sglang-dense-tp:
    when: [--moe-dense-tp-size != 1, not reshaped, "--moe-dense-tp-size != tp or not since('0.5.13')"]
    reason: moe-dense-tp-size is {--moe-dense-tp-size}, and may only be 1 or, from 0.5.13, the TP size
    fix: set moe-dense-tp-size to 1, or delete it
    confirmed: [0.5.23, 1.0.1]
    example: {args: {tp-size: 8, moe-dense-tp-size: 2}}

  sglang-ep-divides-tp:
    when: [--ep-size > 1, "a2a == 'none'", tp % --ep-size != 0]
    reason: ep-size {--ep-size} does not divide tp-size {tp}, whose ranks it reuses
    fix: lower ep-size to the TP size, or to a divisor of it
    confirmed: [0.5.23, 1.0.1]
    example: {args: {tp-size: 4, ep-size: 8}}

  sglang-attention-cp-divides-tp:
    when: [--attn-cp-size > 1, not reshaped, "tp % (attention_cp * (--attn-dp-size or dp)) != 0"]
    reason: attn-cp-size {attention_cp} times the DP size does not divide tp-size {tp}
    fix: choose attn-cp-size and the DP size so that their product divides TP
    releases: {from: 0.5.9}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {tp-size: 8, attn-cp-size: 3}}

  sglang-moe-dp-sizes:
    when: [--moe-dp-size > 1, not reshaped, "tp % moe_dp != 0 or ((--ep-size or 1) > 1 and --ep-size * moe_dp != tp)"]
    reason: moe-dp-size {moe_dp} must divide tp-size {tp}, and with EP their product must be the TP size
    fix: choose moe-dp-size as TP divided by EP
    releases: {from: 0.5.9}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {tp-size: 8, moe-dp-size: 2, attn-cp-size: 2, ep-size: 2}}

  sglang-moe-dp-pipeline:
    when: [--moe-dp-size > 1, pp > 1]
    reason: moe-dp-size above 1 cannot be combined with pipeline stages
    fix: delete moe-dp-size or pp-size
    releases: {from: 0.5.9}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {tp-size: 4, pp-size: 2, moe-dp-size: 2, attn-cp-size: 2}}

  sglang-moe-dp-follows-cp:
    when: [--moe-dp-size > 1, not reshaped, moe_dp != attention_cp]
    reason: moe-dp-size {moe_dp} must be 1 or equal attn-cp-size, which is {attention_cp}
    fix: give moe-dp-size and attn-cp-size one value
    releases: {from: 0.5.11}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {tp-size: 8, moe-dp-size: 2}}

  sglang-aiter-fusion-with-cp:
    when: [--enable-aiter-allreduce-fusion, attention_cp > 1 or moe_dp > 1]
    reason: enable-aiter-allreduce-fusion does not work under context parallelism
    fix: delete enable-aiter-allreduce-fusion
    releases: {from: 0.5.10}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {tp-size: 8, attn-cp-size: 2, enable-aiter-allreduce-fusion: true}}

  sglang-cp-strategy:
    when:
      - --enable-prefill-cp
      - not (--cp-strategy or --enable-prefill-context-parallel or --enable-dsa-prefill-context-parallel)
      - not --enable-nsa-prefill-context-parallel
    reason: enable-prefill-cp has no default for cp-strategy
    fix: set cp-strategy
    releases: {from: 0.5.14}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {enable-prefill-cp: true}}

  sglang-cp-on-decode:
    when:
      - --enable-prefill-cp or --enable-nsa-prefill-context-parallel or --enable-dsa-prefill-context-parallel
      - role == 'decode'
      - model.sparse and not deepseek_v4
    reason: a decode worker of a sparse-attention model refuses prefill context parallelism
    fix: keep the context-parallel flags on the prefill role only
    releases: {from: 0.5.8}
    confirmed: [0.5.23, 1.0.1]
    example: {role: decode, model: {architecture: GlmMoeDsaForCausalLM, attention: [dsa]}, args: {enable-prefill-cp: true, cp-strategy: interleave}}

  sglang-cp-one-node:
    when:
      - --enable-prefill-cp or --enable-nsa-prefill-context-parallel or --enable-dsa-prefill-context-parallel
      - model.sparse or deepseek_v4
      - "tp > 8 or (tp < 8 and not since('0.5.12'))"
    reason: prefill context parallelism of this model takes a TP of at most 8 (exactly 8 before 0.5.12), not {tp}
    fix: use TP 8, and scale with more workers or pipeline stages
    confirmed: [0.5.23, 1.0.1]
    example: {gpus: 16, model: {attention: [dsa]}, args: {tp-size: 16, enable-prefill-cp: true, cp-strategy: interleave}}

  sglang-interleaved-cp-with-dp:
    when: ["--cp-strategy == 'interleave'", --enable-prefill-cp, dp > 1, model.sparse or deepseek_v4]
    reason: cp-strategy interleave takes the whole TP group, so it leaves no room for dp-size {dp}
    fix: delete dp-size from this role
    releases: {from: 0.5.14, before: 0.5.22}
    example: {model: {attention: [dsa]}, args: {tp-size: 8, dp-size: 2, enable-prefill-cp: true, cp-strategy: interleave}}

  sglang-round-robin-cp-with-dp:
    when:
      - (--nsa-prefill-cp-mode or --dsa-prefill-cp-mode) == 'round-robin-split'
      - prefill_cp and dp > 1
      - model.sparse or deepseek_v4
    reason: round-robin-split context parallelism takes the whole TP group, so it leaves no room for dp-size {dp}
    fix: delete dp-size from this role
    releases: {before: 0.5.14}
    example: {model: {attention: [dsa]}, args: {tp-size: 8, dp-size: 2, enable-nsa-prefill-context-parallel: true, nsa-prefill-cp-mode: round-robin-split}}

  sglang-cp-on-amd:
    when: [--enable-prefill-cp, amd, "not since('0.5.22') or not deepseek_v4"]
    reason: on AMD GPUs enable-prefill-cp is refused, except for DeepSeek V4 from 0.5.22
    fix: delete enable-prefill-cp
    releases: {from: 0.5.20}
    example: {gpu: mi355x, model: {architecture: Qwen3MoeForCausalLM}, args: {enable-prefill-cp: true, cp-strategy: zigzag}}

  sglang-dcp-with-prefill-cp:
    when: [--dcp-size > 1, --enable-prefill-cp]
    reason: one worker cannot have both dcp-size above 1 and enable-prefill-cp
    fix: keep dcp-size for decode, and enable-prefill-cp for prefill
    releases: {from: 0.5.22}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {tp-size: 8, dcp-size: 2, enable-prefill-cp: true, cp-strategy: zigzag}}

  sglang-dcp-divides-attention-tp:
    when: [--dcp-size > 1, attention_tp % dcp != 0]
    reason: dcp-size {dcp} does not divide the {attention_tp} TP ranks of one attention group
    fix: lower dcp-size, or the attention DP size
    releases: {from: 1.0.1}
    confirmed: [1.0.1]
    example: {args: {tp-size: 8, attn-dp-size: 4, dcp-size: 4}}

  sglang-dcp-options-without-dcp:
    when: ["--dcp-comm-backend in ['a2a', 'fi_a2a'] or --dcp-replicate-q-proj", dcp == 1]
    reason: dcp-comm-backend a2a or fi_a2a, and dcp-replicate-q-proj, are refused unless dcp-size is above 1
    fix: set dcp-size, or delete the option
    releases: {from: 0.5.17}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {dcp-comm-backend: a2a}}

  sglang-dcp-flashinfer-on-amd:
    when: ["--dcp-comm-backend == 'fi_a2a'", amd]
    reason: dcp-comm-backend fi_a2a exists only for NVIDIA GPUs
    fix: use dcp-comm-backend a2a
    releases: {from: 0.5.17}
    example: {gpu: mi355x, args: {tp-size: 8, dcp-size: 2, dcp-comm-backend: fi_a2a}}

  sglang-dcp-speculation:
    when: [--dcp-size > 1, --speculative-algorithm, not amd]
    reason: on NVIDIA GPUs dcp-size above 1 excludes speculative decoding
    fix: delete dcp-size, or use 0.5.17 or later
    releases: {from: 0.5.15, before: 0.5.17}
    example: {args: {tp-size: 8, dcp-size: 2, speculative-algorithm: EAGLE}}

  sglang-dwdp-size:
    when: [--dwdp-size > 1, --dwdp-size != tp]
    reason: dwdp-size {--dwdp-size} must equal tp-size {tp}
    fix: give both one value
    releases: {from: 0.5.17}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {tp-size: 8, dwdp-size: 4}}

  sglang-dwdp-company:
    when:
      - --dwdp-size > 1
      - role == 'decode' or --enable-eplb or --speculative-algorithm or pp > 1 or --enable-two-batch-overlap
    reason: dwdp-size excludes decode workers, EPLB, speculation, pipeline stages and two-batch overlap
    fix: use dwdp-size on a plain prefill role only
    releases: {from: 0.5.17}
    confirmed: [0.5.23, 1.0.1]
    example: {role: decode, args: {tp-size: 8, dwdp-size: 8}}

  sglang-pipeline-speculation:
    when: [--pp-size > 1, --speculative-algorithm]
    reason: pp-size {pp} cannot be combined with speculative-algorithm
    fix: delete one of the two from this role
    releases: {before: 0.5.21}
    example: {args: {tp-size: 4, pp-size: 2, speculative-algorithm: EAGLE}}

  sglang-pipeline-speculation-off-prefill:
    when: [--pp-size > 1, --speculative-algorithm, "role != 'prefill'", "role == 'decode' or not $SGLANG_ENABLE_PP_SPEC"]
    reason: pp-size {pp} with speculative-algorithm is for prefill workers, or aggregated ones with SGLANG_ENABLE_PP_SPEC
    fix: delete pp-size or the speculation from this role
    releases: {from: 0.5.21}
    confirmed: [0.5.23, 1.0.1]
    example: {role: decode, args: {tp-size: 4, pp-size: 2, speculative-algorithm: EAGLE}}

  sglang-pipeline-speculation-kind:
    when:
      - --pp-size > 1
      - algorithm in ['EAGLE3', 'NGRAM', 'STANDALONE'] or (algorithm == 'DFLASH' and not since('1.0.1'))
    reason: speculative-algorithm {algorithm} cannot run over pipeline stages
    fix: delete pp-size, or speculate with EAGLE or DSPARK
    releases: {from: 0.5.21}
    confirmed: [0.5.23, 1.0.1]
    example: {role: prefill, args: {tp-size: 4, pp-size: 2, speculative-algorithm: EAGLE3}}

  sglang-pipeline-speculation-switch:
    when: [$SGLANG_ENABLE_PP_SPEC, pp > 1, --speculative-algorithm, "role == 'prefill' or dp_attention or --speculative-adaptive"]
    reason: SGLANG_ENABLE_PP_SPEC is for aggregated workers without DP attention or adaptive speculation
    fix: delete SGLANG_ENABLE_PP_SPEC
    releases: {from: 0.5.21}
    confirmed: [0.5.23, 1.0.1]
    example: {role: prefill, env: {SGLANG_ENABLE_PP_SPEC: "1"}, args: {tp-size: 4, pp-size: 2, speculative-algorithm: EAGLE}}

  sglang-pipeline-mixed-chunk:
    when: [--pp-size > 1, --enable-mixed-chunk, not --speculative-algorithm]
    reason: pp-size {pp} cannot be combined with enable-mixed-chunk
    fix: delete enable-mixed-chunk
    releases: {before: 0.5.11}
    example: {args: {tp-size: 4, pp-size: 2, enable-mixed-chunk: true}}

  sglang-pipeline-slot-delay:
    when: [--min-free-slots-delay, pp > 1]
    reason: min-free-slots-delay cannot be used with pipeline stages
    fix: delete min-free-slots-delay
    releases: {from: 0.5.18}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {tp-size: 4, pp-size: 2, min-free-slots-delay: 2}}

  sglang-pipeline-receive-interval:
    when: [--scheduler-recv-interval > 1, pp > 1]
    reason: with pipeline stages scheduler-recv-interval must be 1
    fix: delete scheduler-recv-interval from this role
    releases: {from: 1.0.1}
    confirmed: [1.0.1]
    example: {args: {tp-size: 4, pp-size: 2, scheduler-recv-interval: 10}}

  sglang-elastic-pipeline:
    when: [--elastic-ep-backend, pp > 1]
    reason: elastic-ep-backend cannot be used with pipeline stages
    fix: delete one of the two
    releases: {from: 0.5.11}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {tp-size: 4, pp-size: 2, elastic-ep-backend: mooncake}}

  sglang-elastic-balancer:
    when: [--elastic-ep-backend, --enable-eplb, "--eplb-algorithm not in ['auto', 'elasticity_aware', 'elasticity_aware_hierarchical']"]
    reason: under elastic-ep-backend, eplb-algorithm {--eplb-algorithm} cannot follow ranks that come and go
    fix: delete eplb-algorithm
    confirmed: [0.5.23, 1.0.1]
    example: {args: {tp-size: 8, ep-size: 8, elastic-ep-backend: mooncake, enable-eplb: true, eplb-algorithm: deepseek}}

  sglang-elastic-options:
    when: [--max-ep-size or --elastic-ep-join-mode, not --elastic-ep-backend]
    reason: max-ep-size and elastic-ep-join-mode are refused without elastic-ep-backend
    fix: set elastic-ep-backend, or delete the option
    releases: {from: 0.5.16}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {max-ep-size: 16}}

  sglang-interleaved-cp-divides-tp:
    when: [--cp-strategy == 'interleave', --enable-prefill-cp and dsa_model, tp % --attn-cp-size != 0]
    reason: attn-cp-size {attention_cp} does not divide tp-size {tp}
    fix: delete attn-cp-size, so that it follows TP
    releases: {from: 0.5.22}
    confirmed: [0.5.23, 1.0.1]
    example:
      model: {architecture: GlmMoeDsaForCausalLM, attention: [dsa]}
      args: {tp-size: 4, attn-cp-size: 8, enable-prefill-cp: true, cp-strategy: interleave}

  sglang-interleaved-cp-ep:
    when:
      - --cp-strategy == 'interleave'
      - --enable-prefill-cp and (dsa_model or deepseek_v4)
      - (--moe-a2a-backend or 'none') == 'none' and not --enable-waterfill
      - tp % --ep-size != 0
    reason: ep-size {--ep-size} does not divide tp-size {tp}, whose ranks it reuses
    fix: lower ep-size to the TP size, or to a divisor of it
    releases: {from: 0.5.22}
    confirmed: [0.5.23, 1.0.1]
    example:
      model: {architecture: GlmMoeDsaForCausalLM, attention: [dsa]}
      args: {tp-size: 8, ep-size: 16, enable-prefill-cp: true, cp-strategy: interleave}

  sglang-cp-decode-tp-model:
    when: [--enable-cp-decode-attn-tp, not deepseek_v4 and not model.sparse]
    reason: enable-cp-decode-attn-tp is for DeepSeek V4 and GLM-5, not {model.architecture}
    fix: delete enable-cp-decode-attn-tp
    releases: {from: 0.5.17}
    confirmed: [0.5.23, 1.0.1]
    example: {model: {architecture: LlamaForCausalLM}, args: {enable-cp-decode-attn-tp: true}}

  sglang-sequence-parallel-model:
    when:
      - --enable-layernorm-sp
      - >-
        (plain_text_model and model.architecture != 'Qwen3ForCausalLM') or 'Qwen3_5' in model.architecture or
        'KimiK25' in model.architecture or 'NemotronH' in model.architecture
    reason: enable-layernorm-sp is not offered for {model.architecture}
    fix: delete enable-layernorm-sp
    releases: {from: 0.5.19}
    confirmed: [0.5.23, 1.0.1]
    example: {model: {architecture: LlamaForCausalLM}, args: {tp-size: 8, enable-layernorm-sp: true}}

  sglang-sequence-parallel-sizes:
    when: [--enable-layernorm-sp, tp == 1 or (since('0.5.22') and (dp_attention or pp > 1))]
    reason: enable-layernorm-sp needs a TP above 1, without DP attention or pipeline stages
    fix: delete enable-layernorm-sp
    releases: {from: 0.5.19}
    confirmed: [0.5.23, 1.0.1]
    example: {gpus: 1, model: {architecture: Qwen3ForCausalLM}, args: {enable-layernorm-sp: true}}

  sglang-sequence-parallel-options:
    when: [--enable-megamoe-for-layernorm-sp or --layernorm-sp-min-tokens, not --enable-layernorm-sp]
    reason: enable-megamoe-for-layernorm-sp and layernorm-sp-min-tokens are refused without enable-layernorm-sp
    fix: delete the option
    releases: {from: 0.5.23}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {enable-megamoe-for-layernorm-sp: true}}

  sglang-shared-experts-model:
    when:
      - --shared-experts-tp-size or --dense-dwdp-size or --shared-experts-dwdp-size
      - plain_text_model or 'Qwen' in model.architecture or 'KimiK25' in model.architecture
    reason: a size of their own for shared experts or dense layers is offered for Kimi K3, not {model.architecture}
    fix: delete the size
    releases: {from: 0.5.21}
    confirmed: [0.5.23, 1.0.1]
    example:
      model: {architecture: DeepseekV3ForCausalLM, attention: [mla], quantization: fp8, quant-method: fp8}
      args: {tp-size: 8, shared-experts-tp-size: 2}

  sglang-head-parallel-size:
    when: [--lm-head-vp-size > 1, tp % --lm-head-vp-size != 0 or 'DeepseekV4' not in model.architecture]
    reason: lm-head-vp-size is for DeepSeek V4, and must divide tp-size
    fix: delete lm-head-vp-size
    releases: {from: 1.0.1}
    confirmed: [1.0.1]
    example: {model: {architecture: LlamaForCausalLM}, args: {tp-size: 8, lm-head-vp-size: 2}}

  sglang-dcp-query-copies:
    when: [--dcp-replicate-q-proj, dcp > 1, --dcp-comm-backend == 'ag_rs']
    reason: dcp-replicate-q-proj is for dcp-comm-backend a2a or fi_a2a
    fix: delete dcp-replicate-q-proj
    releases: {from: 0.5.17}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {tp-size: 8, dcp-size: 2, dcp-comm-backend: ag_rs, dcp-replicate-q-proj: true}}

  sglang-elastic-scaling-options:
    when:
      - --elastic-ep-initial-size or --elastic-ep-join-rank-offset or --elastic-ep-reuse-cuda-graph
      - not --elastic-ep-backend
    reason: the options for a group that grows are refused without elastic-ep-backend
    fix: set elastic-ep-backend, or delete the option
    releases: {from: 0.5.16}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {tp-size: 8, elastic-ep-initial-size: 8}}

  sglang-nemotron-cp:
    when: [--attn-cp-size > 1, model.architecture == 'NemotronHForCausalLM']
    reason: Nemotron-H cannot split attention by context
    fix: delete attn-cp-size
    releases: {from: 0.5.21}
    confirmed: [0.5.23, 1.0.1]
    example: {model: {architecture: NemotronHForCausalLM}, args: {tp-size: 8, attn-cp-size: 2}}
