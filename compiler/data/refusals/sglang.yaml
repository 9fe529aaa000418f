# The terms that SGLang's records share. A term is `unknown` where the engine may replace what is stated.

terms:
  tp: --tp-size or 1
  pp: --pp-size or 1
  dp: --dp-size or 1
  dcp: --dcp-size or 1
  attention_cp: --attn-cp-size or 1
  moe_dp: --moe-dp-size or 1
  prefill_cp: >-
    --enable-prefill-cp or --enable-prefill-context-parallel or --enable-nsa-prefill-context-parallel
    or --enable-dsa-prefill-context-parallel
  # Under these, SGLang chooses DP attention, EP and the all-to-all backend itself.
  reshaped: prefill_cp or (--dwdp-size or 1) > 1
  attention_dp: >-
    unknown if reshaped else --attn-dp-size if (--attn-dp-size or 1) > 1 else dp if --enable-dp-attention else 1
  dp_attention: attention_dp > 1
  attention_tp: tp // attention_dp // attention_cp
  a2a: >-
    unknown if reshaped or --enable-waterfill or --enable-deepep-waterfill
    else 'megamoe' if $SGLANG_OPT_USE_DEEPGEMM_MEGA_MOE and not since('0.5.18') and since('0.5.12')
    else unknown if $SGLANG_OPT_USE_DEEPGEMM_MEGA_MOE and not since('0.5.12')
    else 'megamoe' if certainly(--moe-runner-backend == 'megamoe')
    else --moe-a2a-backend or 'none'
  # An all-to-all backend raises EP to TP. The rules for a model's shape and a row's labels read this too.
  ep: (--ep-size or 1) if a2a == 'none' else unknown if a2a == 'customized' else tp
  # With mxfp8, a runner that cannot serve it is swapped for one that can.
  runner: unknown if (--quantization or '') == 'mxfp8' or $SGLANG_CUTLASS_MOE else --moe-runner-backend
  # The default follows the GPU's memory.
  chunk: --chunked-prefill-size or (16384 if sm100 else 8192 if hopper else unknown)
  rank_chunk: chunk // attention_dp

  algorithm: upper(--speculative-algorithm)
  # A Gemma 4 draft turns EAGLE into another algorithm.
  eagle: >-
    algorithm in ['EAGLE', 'EAGLE3', 'NEXTN', 'STANDALONE']
    and 'GEMMA' not in upper(--speculative-draft-model-path or '')
  tokens_per_request: >-
    1 if not --speculative-algorithm
    else --speculative-num-steps + 1 if eagle and --speculative-eagle-topk == 1
    else --speculative-num-draft-tokens
  ragged_verify: ($SGLANG_RAGGED_VERIFY_MODE or 'static') != 'static'

  deepseek_v4: model.architecture == 'DeepseekV4ForCausalLM'
  dsa_model: model.architecture in ['DeepseekV32ForCausalLM', 'GlmMoeDsaForCausalLM']
  deepseek_v3: model.architecture in ['DeepseekV3ForCausalLM', 'KimiK25ForConditionalGeneration']
  # Models that take only text, and keep no linear-attention or Mamba state.
  plain_text_model: >-
    model.architecture in ['DeepseekV2ForCausalLM', 'DeepseekV3ForCausalLM', 'DeepseekV32ForCausalLM',
    'DeepseekV4ForCausalLM', 'Glm4MoeForCausalLM', 'GlmMoeDsaForCausalLM', 'GptOssForCausalLM', 'LlamaForCausalLM',
    'MiniMaxM2ForCausalLM', 'MixtralForCausalLM', 'Qwen2ForCausalLM', 'Qwen3ForCausalLM', 'Qwen3MoeForCausalLM']
  # On SM100, SGLang takes the flag's value from the checkpoint for these families, before it checks the MoE runner.
  quantization: >-
    --quantization or (model.quant_method if sm100 and model.quant_method == 'fp8' and (deepseek_v3 or dsa_model
    or model.architecture in ['Qwen3MoeForCausalLM', 'Qwen3_5MoeForConditionalGeneration']) else unknown)
  lora: --enable-lora or --lora-paths
  deterministic: --enable-deterministic-inference or --rl-on-policy-target

  # What attention-backend holds once the model has had its say, whatever is stated for one phase.
  main_backend: >-
    'dsv4' if certainly(deepseek_v4)
    else --attention-backend if --attention-backend
    else unknown if --prefill-attention-backend or --decode-attention-backend or amd
    else 'dsa' if dsa_model
    else 'trtllm_mla' if deepseek_v3 and sm100
    else 'trtllm_mha' if model.architecture == 'GptOssForCausalLM' and sm100
    else unknown
  # DeepSeek V4 always runs its own attention backend.
  prefill_backend: unknown if certainly(deepseek_v4) else --prefill-attention-backend or --attention-backend
  decode_backend: unknown if certainly(deepseek_v4) else --decode-attention-backend or --attention-backend
  keeps_page: >-
    (prefill_backend in ['fa3', 'flashinfer', 'triton'] and decode_backend in ['fa3', 'flashinfer', 'triton'])
    or (not prefill_backend and not decode_backend and hopper)
  page: >-
    unknown if certainly(deepseek_v4 or model.sparse or model.hybrid) or certainly(prefill_backend == 'fa4')
    else 64 if certainly(decode_backend == 'flashmla')
    else 128 if certainly(decode_backend == 'cutlass_mla')
    else --page-size if (--page-size or 0) in [32, 64]
    else 64 if certainly(decode_backend in ['trtllm_mla', 'tokenspeed_mla', 'cutedsl_mla'])
    else --page-size if keeps_page and --page-size
    else 1 if keeps_page and model.architecture in ['DeepseekV3ForCausalLM', 'LlamaForCausalLM',
    'Qwen3ForCausalLM', 'Qwen3MoeForCausalLM']
    else unknown
  # The page size, or a number that divides every size that SGLang may put in its place.
  page_unit: >-
    256 if certainly(deepseek_v4)
    else 64 if certainly(model.sparse and not amd)
    else page if certainly(page)
    else 64 if certainly(not --page-size and (decode_backend or main_backend) in ['trtllm_mla', 'trtllm_mha'])
    else --page-size if certainly(model.hybrid and --disable-radix-cache and keeps_page)
    else unknown if certainly(model.sparse or (model.hybrid and not --disable-radix-cache and not extra_buffer))
    else gcd(--page-size, 64)
  mamba_strategy: --mamba-radix-cache-strategy or --mamba-scheduler-strategy
  extra_buffer: (mamba_strategy or 'auto') in ['extra_buffer', 'extra_buffer_lazy']
  # A decode worker turns its radix cache off unless asked for one.
  radix_cache: --disaggregation-decode-enable-radix-cache if role == 'decode' else not --disable-radix-cache
  transfer_backend: --disaggregation-transfer-backend or 'mooncake'

  decode_graphs: >-
    role != 'prefill' and not (--disable-cuda-graph or --disable-decode-cuda-graph or --cuda-graph-config)
    and (--cuda-graph-backend-decode or 'full') != 'disabled'
  # The largest batch that graph capture is asked for. No data-centre GPU has a default under 256, which is
  # used only against a stated buffer: where both are left out, the image may set the buffer itself.
  graph_batch: >-
    max(--cuda-graph-bs-decode or --cuda-graph-bs) if --cuda-graph-bs-decode or --cuda-graph-bs
    else --cuda-graph-max-bs-decode or --cuda-graph-max-bs
    or (256 if gpu.capability >= 90 and $SGLANG_DEEPEP_NUM_MAX_DISPATCH_TOKENS_PER_RANK else unknown)
  # The requests that one attention rank holds, at least. A hybrid model's state cache may allow fewer.
  rank_requests: >-
    unknown if certainly(model.hybrid)
    else min(--max-running-requests // attention_dp, 2048) if --max-running-requests
    else unknown if --speculative-algorithm or deepseek_v4 else 2048
  graph_tokens: min(graph_batch, rank_requests) * tokens_per_request // attention_tp
  deepep_buffer: $SGLANG_DEEPEP_NUM_MAX_DISPATCH_TOKENS_PER_RANK or 128
  # These models have no other kernel to fall back on when a batch outgrows MegaMoE's buffer.
  only_megamoe: >-
    deepseek_v4 or (since('0.5.21') and (model.quantization == 'nvfp4' and --quantization == 'modelopt_fp4'
    or model.architecture in ['Qwen3MoeForCausalLM', 'Qwen3NextForCausalLM', 'Qwen3_5MoeForCausalLM',
    'Qwen3_5MoeForConditionalGeneration']))
  megamoe_buffer: >-
    $SGLANG_OPT_DEEPGEMM_MEGA_MOE_NUM_MAX_TOKENS_PER_RANK or (8192 if since('0.5.18') else 1024)

  amd: gpu.vendor == 'amd'
  hopper: not amd and gpu.capability == 90
  blackwell: not amd and gpu.capability >= 100
  sm100: not amd and gpu.capability // 10 == 10

# What a worker asks of the things that a release's table declares.
demands:
  other-class: (--model-impl or 'auto') not in ['auto', 'sglang'] or $SGLANG_EXTERNAL_MODEL_PACKAGE
  abilities:
    pipeline: --pp-size > 1
  # With an fp8_e5m2 cache, fa3 gives way to triton.
  attention:
    - unknown if certainly(prefill_backend == 'fa3' and --kv-cache-dtype == 'fp8_e5m2') else prefill_backend
    - unknown if certainly(decode_backend == 'fa3' and --kv-cache-dtype == 'fp8_e5m2') else decode_backend
  kinds:
    latent: model.mla and not model.sparse
    plain: not model.mla
