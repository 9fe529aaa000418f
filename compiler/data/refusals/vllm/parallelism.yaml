version: 1
engine: vllm
refusals:
  vllm-dcp-divides-tp:
    when: [--decode-context-parallel-size > 1, pcp == 1, tp % dcp != 0]
    reason: decode-context-parallel-size {dcp} does not divide tensor-parallel-size {tp}, whose ranks it reuses
    fix: choose a divisor of the TP size
    confirmed: [0.27.1, 0.35.0]
    example: {args: {tensor-parallel-size: 4, decode-context-parallel-size: 8}}

  vllm-dcp-under-pcp:
    when: [--prefill-context-parallel-size > 1, "dcp not in [1, pcp, tp * pcp]"]
    reason: beside prefill-context-parallel-size {pcp}, decode-context-parallel-size must be 1, {pcp} or {tp * pcp}
    fix: choose one of those sizes
    releases: {from: 0.26.0}
    example: {args: {tensor-parallel-size: 4, prefill-context-parallel-size: 2, decode-context-parallel-size: 4}}

  vllm-pcp-with-dp:
    when: [--prefill-context-parallel-size > 1, dp > 1]
    reason: prefill-context-parallel-size cannot be combined with data-parallel-size
    fix: delete one of the two, or use 0.30.0 or later
    releases: {from: 0.26.0, before: 0.30.0}
    example: {args: {data-parallel-size: 4, prefill-context-parallel-size: 2}}

  vllm-pcp-old-runner:
    when: [--prefill-context-parallel-size > 1, $VLLM_USE_V2_MODEL_RUNNER == 0]
    reason: prefill-context-parallel-size needs the model runner that VLLM_USE_V2_MODEL_RUNNER=0 turns off
    fix: delete the variable
    releases: {from: 0.27.0, before: 0.29.0}
    confirmed: [0.27.1]
    example: {env: {VLLM_USE_V2_MODEL_RUNNER: "0"}, args: {prefill-context-parallel-size: 2}}

  vllm-dcp-backend-without-dcp:
    when: ["--dcp-comm-backend == 'a2a'", dcp == 1]
    reason: dcp-comm-backend a2a is refused unless decode-context-parallel-size is above 1
    fix: delete dcp-comm-backend
    releases: {before: 0.29.0}
    confirmed: [0.27.1]
    example: {args: {dcp-comm-backend: a2a}}

  vllm-dcp-interleave:
    when: [--cp-kv-cache-interleave-size > 1, dcp > 1, not model.hybrid, "not connector or not since('0.29.0')", --block-size % --cp-kv-cache-interleave-size != 0]
    reason: cp-kv-cache-interleave-size {--cp-kv-cache-interleave-size} does not divide block-size {--block-size}
    fix: choose a divisor of the block size
    example: {model: {architecture: LlamaForCausalLM}, args: {tensor-parallel-size: 8, decode-context-parallel-size: 2, block-size: 64, cp-kv-cache-interleave-size: 128}}

  vllm-experts-in-dense-model:
    when: [--enable-expert-parallel, not model.moe]
    reason: enable-expert-parallel is refused for a model without experts
    fix: delete enable-expert-parallel
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {model: {architecture: LlamaForCausalLM}, args: {enable-expert-parallel: true}}

  vllm-eplb-without-ep:
    when: [--enable-eplb, not --enable-expert-parallel]
    reason: enable-eplb moves experts among ranks, so it needs enable-expert-parallel
    fix: add enable-expert-parallel, or delete enable-eplb
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {tensor-parallel-size: 8, enable-eplb: true}}

  vllm-eplb-one-rank:
    when: [--enable-eplb, --enable-expert-parallel, tp * dp * pcp == 1]
    reason: enable-eplb has nothing to balance on one rank
    fix: delete enable-eplb
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {gpus: 1, args: {enable-expert-parallel: true, enable-eplb: true}}

  vllm-redundant-experts-without-eplb:
    when: [--eplb-config.num_redundant_experts, not --enable-eplb]
    reason: num_redundant_experts in eplb-config is refused without enable-eplb
    fix: add enable-eplb, or delete eplb-config
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {eplb-config: '{"num_redundant_experts": 32}'}}

  vllm-async-eplb:
    when:
      - --eplb-config.use_async
      - --eplb-config.policy != 'default' or (--eplb-config.communicator in ['torch_nccl', 'pynccl'] and since('0.24.0'))
    reason: use_async in eplb-config needs the default policy, and from 0.24.0 a communicator that is not NCCL
    fix: delete policy and communicator, or use_async
    releases: {before: 0.35.0}
    confirmed: [0.27.1]
    example: {args: {enable-expert-parallel: true, enable-eplb: true, tensor-parallel-size: 8, eplb-config: '{"use_async": true, "communicator": "pynccl"}'}}

  vllm-elastic-setup:
    when: [--enable-elastic-ep, not --enable-eplb or pp > 1 or --data-parallel-hybrid-lb]
    reason: enable-elastic-ep needs enable-eplb, and excludes pipeline stages and hybrid load balancing
    fix: add enable-eplb, or delete enable-elastic-ep
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {enable-elastic-ep: true}}

  vllm-microbatch-backend:
    when:
      - microbatches
      - all2all not in ['deepep_low_latency', 'deepep_high_throughput'] and not (all2all == 'nixl_ep' and since('0.24.0'))
      - not since('0.33.0') or (all2all != 'mooncake_ep' and not amd and not overlaps_all_reduce)
    reason: dual-batch overlap (enable-dbo) cannot run over all2all-backend {all2all}
    fix: set all2all-backend to deepep_low_latency or deepep_high_throughput
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {data-parallel-size: 8, enable-expert-parallel: true, enable-dbo: true}}

  vllm-moonep-company:
    when: ["--all2all-backend == 'moonep'", "--enable-eplb or --quantization or model.quantization != 'none' or --expert-placement-strategy != 'linear'"]
    reason: all2all-backend moonep serves unquantized models with linear expert placement and no EPLB
    fix: use another all2all-backend
    releases: {from: 0.31.0}
    confirmed: [0.35.0, 0.36.0]
    example: {args: {all2all-backend: moonep, quantization: fp8}}

  vllm-local-dp-size:
    when: [--data-parallel-size-local > dp, "frontend == 'vllm'"]
    reason: data-parallel-size-local {--data-parallel-size-local} is above data-parallel-size {dp}
    fix: lower data-parallel-size-local
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {data-parallel-size: 4, data-parallel-size-local: 8}}

  vllm-two-balancers:
    when: [--data-parallel-external-lb, --data-parallel-hybrid-lb]
    reason: data-parallel-external-lb and data-parallel-hybrid-lb exclude each other
    fix: delete one of the two
    example: {args: {data-parallel-size: 8, data-parallel-external-lb: true, data-parallel-hybrid-lb: true}}

  vllm-external-balancer:
    when: [--data-parallel-external-lb, "dp == 1 or (not model.moe and since('0.21.0'))"]
    reason: data-parallel-external-lb needs data-parallel-size above 1 and, from 0.21.0, a model with experts
    fix: delete data-parallel-external-lb
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {data-parallel-external-lb: true}}

  vllm-ranks-per-node:
    when: [nodes > 1, --tensor-parallel-size, dp == 1, tp * pp * pcp % nodes != 0]
    reason: the worker's {tp * pp * pcp} ranks cannot be shared evenly among the {nodes} nodes that srtctl passes as nnodes
    fix: give the worker a number of GPUs that matches its sizes
    example: {gpus: 24, args: {tensor-parallel-size: 16}}

  vllm-ray-across-nodes:
    when: ["--distributed-executor-backend == 'ray' or --data-parallel-backend == 'ray'", nodes > 1, dp == 1]
    reason: srtctl starts a worker of {nodes} nodes with nnodes, which vLLM refuses beside the ray backend
    fix: delete the backend, or write mp
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {gpus: 16, args: {tensor-parallel-size: 16, distributed-executor-backend: ray}}

  vllm-numa-lists:
    when: [stated(--numa-bind-nodes) or stated(--numa-bind-cpus), "--no-numa-bind if since('0.34.0') else not --numa-bind"]
    reason: numa-bind-nodes and numa-bind-cpus are refused without numa-bind
    fix: write numa-bind
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {numa-bind-nodes: [0, 0, 1, 1], no-numa-bind: true}}

  vllm-hc-sp-pipeline:
    when: [--enable-hc-sp, tp > 1, pp > 1]
    reason: enable-hc-sp cannot be used with pipeline stages
    fix: delete enable-hc-sp
    releases: {from: 0.32.0}
    example: {args: {tensor-parallel-size: 4, pipeline-parallel-size: 2, enable-hc-sp: true}}

  vllm-microbatch-company:
    when:
      - microbatches
      - >-
        pp > 1 or pcp > 1 or --enable-lora or model.hybrid or graph_mode == 'PIECEWISE'
        or ('vision' in model.features and not --language-model-only and not overlaps_all_reduce)
    reason: dual-batch overlap excludes pipeline stages, prefill context parallelism, LoRA, piecewise graphs, and hybrid or multimodal models
    fix: delete enable-dbo and ubatch-size
    releases: {from: 0.34.0}
    confirmed: [0.35.0, 0.36.0]
    example: {args: {enable-dbo: true, tensor-parallel-size: 4, pipeline-parallel-size: 2}}

  vllm-microbatch-thresholds:
    when:
      - microbatches
      - >-
        min(--dbo-decode-token-threshold if stated(--dbo-decode-token-threshold) else 32,
        --dbo-prefill-token-threshold if stated(--dbo-prefill-token-threshold) else 512) < (2 if --enable-dbo else --ubatch-size)
    reason: dbo-decode-token-threshold and dbo-prefill-token-threshold must give each microbatch a token
    fix: raise the threshold
    releases: {from: 0.30.0}
    confirmed: [0.35.0, 0.36.0]
    example: {args: {enable-dbo: true, dbo-decode-token-threshold: 1}}

  vllm-all-reduce-overlap:
    when: ["--dbo-schedule == 'all-reduce-overlap'", not only_tp]
    reason: dbo-schedule all-reduce-overlap needs tensor parallelism alone, without data or expert parallelism
    fix: delete dbo-schedule
    releases: {from: 0.35.0}
    confirmed: [0.35.0, 0.36.0]
    example: {args: {data-parallel-size: 8, dbo-schedule: all-reduce-overlap}}

  vllm-port-for-each-rank:
    when:
      - --data-parallel-multi-port-external-lb
      - serves_http
      - >-
        dp < 2 or --data-parallel-size-local < 2 or dp % --data-parallel-size-local != 0
        or (not --data-parallel-size-local and nodes == 1) or --api-server-count > 1 or --grpc or --uds
        or --data-parallel-external-lb or --data-parallel-hybrid-lb or stated(--data-parallel-rank)
    reason: >-
      data-parallel-multi-port-external-lb needs a data-parallel-size-local of 2 or more that divides data-parallel-size,
      one HTTP server, and no other way of balancing
    fix: set data-parallel-size-local, or delete data-parallel-multi-port-external-lb
    releases: {from: 0.22.0}
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {data-parallel-multi-port-external-lb: true}}

  vllm-fault-tolerance:
    when: [--enable-fault-tolerance, serves_http, not --data-parallel-external-lb and not stated(--data-parallel-rank)]
    reason: enable-fault-tolerance needs data-parallel-external-lb
    fix: delete enable-fault-tolerance
    releases: {from: 0.27.0}
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {enable-fault-tolerance: true}}

  vllm-elastic-limit:
    when: [--elastic-ep-max-dp-size < dp, --enable-elastic-ep]
    reason: elastic-ep-max-dp-size {--elastic-ep-max-dp-size} is below data-parallel-size {dp}
    fix: raise elastic-ep-max-dp-size, or delete it
    releases: {from: 0.30.0}
    example: {args: {data-parallel-size: 8, enable-elastic-ep: true, elastic-ep-max-dp-size: 4}}

  vllm-nsight-without-ray:
    when: [--ray-workers-use-nsight, "(--distributed-executor-backend or 'mp') != 'ray' and (--data-parallel-backend or 'mp') != 'ray'"]
    reason: ray-workers-use-nsight is refused unless the workers run under Ray
    fix: delete ray-workers-use-nsight
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {ray-workers-use-nsight: true}}

  vllm-sharded-sampling:
    when: [--enable-batch-sharded-sampling, tp == 1 or --max-num-seqs < tp or --max-logprobs < 0 or --return-sampling-mask]
    reason: enable-batch-sharded-sampling needs a TP size from 2 up to max-num-seqs, a limit on logprobs, and no sampling mask
    fix: delete enable-batch-sharded-sampling
    releases: {from: 0.29.0}
    confirmed: [0.35.0, 0.36.0]
    example: {gpus: 1, args: {enable-batch-sharded-sampling: true}}

  vllm-prefill-hold:
    when: [--enable-prefill-hold, dp == 1 or not model.moe or pp > 1 or --prefill-schedule-interval > 1]
    reason: enable-prefill-hold needs data parallelism and a model with experts, and excludes pipeline stages and prefill-schedule-interval
    fix: delete enable-prefill-hold
    releases: {from: 0.36.0}
    confirmed: [0.36.0]
    example: {args: {enable-prefill-hold: true}}

  # Only for a Dynamo worker does srtctl give ranks and local sizes.
  vllm-balancer-without-ranks:
    when:
      - --data-parallel-external-lb or --data-parallel-hybrid-lb
      - frontend == 'vllm' and nodes == 1 and not stated(--data-parallel-rank)
      - --data-parallel-external-lb or not (stated(--data-parallel-size-local) or --data-parallel-multi-port-external-lb)
    reason: data-parallel-external-lb needs data-parallel-rank, and data-parallel-hybrid-lb needs data-parallel-size-local
    fix: delete the flag, so that vLLM balances its own ranks
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {data-parallel-size: 8, data-parallel-hybrid-lb: true}}

  vllm-rank-outside-size:
    when: [stated(--data-parallel-rank), "frontend == 'vllm'", dp == 1 or --data-parallel-rank >= dp]
    reason: data-parallel-rank {--data-parallel-rank} needs a data-parallel-size above it, and above 1
    fix: delete data-parallel-rank
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {data-parallel-rank: 2}}
