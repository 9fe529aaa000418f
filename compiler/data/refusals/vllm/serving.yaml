version: 1
engine: vllm
refusals:
  vllm-traces-without-endpoint:
    when: [--collect-detailed-traces, not --otlp-traces-endpoint]
    reason: collect-detailed-traces is refused without otlp-traces-endpoint
    fix: set otlp-traces-endpoint, or delete collect-detailed-traces
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {collect-detailed-traces: all}}

  vllm-grpc-port:
    when:
      - stated(--grpc-port)
      - serves_http
      - --grpc or $VLLM_USE_RUST_FRONTEND == 0 or (not $VLLM_USE_RUST_FRONTEND and not since('0.36.0'))
    reason: grpc-port is for the Rust frontend, which VLLM_USE_RUST_FRONTEND turns on, and excludes grpc
    fix: delete grpc-port
    releases: {from: 0.32.0}
    confirmed: [0.35.0, 0.36.0]
    example: {env: {VLLM_USE_RUST_FRONTEND: "0"}, args: {grpc-port: 9000}}

  vllm-keep-alive-interval:
    when: [--sse-keep-alive-interval < 0, serves_http]
    reason: sse-keep-alive-interval may not be negative
    fix: write 0 to turn it off
    releases: {from: 0.29.0}
    confirmed: [0.35.0, 0.36.0]
    example: {args: {sse-keep-alive-interval: -1}}

  vllm-sampling-mask:
    when:
      - --return-sampling-mask
      - (--logprobs-mode or 'raw_logprobs') != 'processed_logprobs' or --logits-processors
    reason: return-sampling-mask needs logprobs-mode processed_logprobs, and excludes logits-processors
    fix: set logprobs-mode to processed_logprobs
    releases: {from: 0.28.0}
    confirmed: [0.35.0, 0.36.0]
    example: {args: {return-sampling-mask: true}}

  vllm-grammar-options:
    when:
      - >-
        (--structured-outputs-config.disable_any_whitespace
        and (--structured-outputs-config.backend or 'auto') not in ['xgrammar', 'guidance'])
        or (--structured-outputs-config.disable_additional_properties and (--structured-outputs-config.backend or 'auto') != 'guidance')
    reason: in structured-outputs-config, disable_any_whitespace needs the backend xgrammar or guidance, and disable_additional_properties guidance
    fix: name the backend in structured-outputs-config
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {structured-outputs-config: '{"disable_any_whitespace": true}'}}

  vllm-checkpoint-without-sleep:
    when: [--checkpoint-prepare-on-startup, not --enable-sleep-mode]
    reason: checkpoint-prepare-on-startup needs enable-sleep-mode
    fix: add enable-sleep-mode
    releases: {from: 0.34.0}
    confirmed: [0.35.0, 0.36.0]
    example: {args: {checkpoint-prepare-on-startup: true}}

  vllm-offload-group:
    when:
      - --offload-group-size > 0 or --offload-backend == 'prefetch'
      - (--offload-num-in-group or 1) > (--offload-group-size or 0) or --offload-prefetch-step < 1
    reason: prefetching weights needs an offload-group-size of at least offload-num-in-group, and an offload-prefetch-step of 1 or more
    fix: raise offload-group-size
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {offload-group-size: 2, offload-num-in-group: 4}}

  vllm-lora-limits:
    when: [--enable-lora, --max-cpu-loras < --max-loras or --max-expert-lora-rank > --max-lora-rank]
    reason: max-cpu-loras may not be below max-loras, nor max-expert-lora-rank above max-lora-rank
    fix: delete max-cpu-loras or max-expert-lora-rank
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {enable-lora: true, max-loras: 4, max-cpu-loras: 2}}

  vllm-lora-company:
    when:
      - --enable-lora
      - "'mega' in moe_backend or 'flashinfer_moe_ep' in moe_backend or (--enable-eplb and since('0.36.0'))"
    reason: enable-lora excludes a moe-backend that is one megakernel and, from 0.36.0, enable-eplb
    fix: delete enable-lora, or what it excludes
    releases: {from: 0.33.0}
    confirmed: [0.35.0, 0.36.0]
    example: {args: {enable-lora: true, moe-backend: deep_gemm_mega_moe}}

  vllm-shared-tensors:
    when:
      - --mm-tensor-ipc == 'torch_shm'
      - "'vision' in model.features"
      - tp * dp * pp > 1 or ($VLLM_WORKER_MULTIPROC_METHOD or 'spawn') != 'spawn'
    reason: mm-tensor-ipc torch_shm serves only a worker of one rank, started by spawn
    fix: delete mm-tensor-ipc
    example: {model: {features: [vision]}, args: {tensor-parallel-size: 8, mm-tensor-ipc: torch_shm}}

  vllm-shared-cache-size:
    when: [--mm-shm-cache-max-object-size-mb != 128, "'vision' in model.features", "(--mm-processor-cache-type or 'lru') != 'shm'"]
    reason: mm-shm-cache-max-object-size-mb is refused unless mm-processor-cache-type is shm
    fix: delete mm-shm-cache-max-object-size-mb
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {model: {features: [vision]}, args: {mm-shm-cache-max-object-size-mb: 256}}

  vllm-encoder-scales:
    when:
      - --mm-encoder-fp8-scale-path or --mm-encoder-fp8-scale-save-path
      - "'vision' in model.features"
      - (--mm-encoder-attn-dtype or 'auto') != 'fp8' or (--mm-encoder-fp8-scale-path and --mm-encoder-fp8-scale-save-path)
    reason: the encoder's FP8 scales are either read or saved, and only with mm-encoder-attn-dtype fp8
    fix: set mm-encoder-attn-dtype to fp8, and keep one of the two paths
    releases: {from: 0.21.0}
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {model: {features: [vision]}, args: {mm-encoder-fp8-scale-save-path: /logs/scales.json}}

  vllm-deprecated-quantization:
    when: ["--quantization == 'fbgemm_fp8'", not --allow-deprecated-quantization]
    reason: quantization fbgemm_fp8 is deprecated, and refused without allow-deprecated-quantization
    fix: add allow-deprecated-quantization
    confirmed: [0.27.1, 0.35.0, 0.36.0]
    example: {args: {quantization: fbgemm_fp8}}
