# When SGLang turns prefill CUDA graphs off at start-up. These conditions are code in SGLang, so they are
# kept by hand. A release after `newest` is not checked.
#
# An entry holds when each of these that it has does:
#
#   when      a condition, written as those of a refusal record are, with SGLang's terms
#   listed    the model's architecture is in this list of the release's table
#   unlisted  it is in none of these lists

engine: sglang
newest: 1.0.1

# When a recipe makes the choice itself, in either direction.
chosen: >-
  --enforce-piecewise-cuda-graph or --cuda-graph-backend-prefill or --disable-cuda-graph
  or --disable-piecewise-cuda-graph or --disable-prefill-cuda-graph or --enable-breakable-cuda-graph
  or --cuda-graph-config.prefill.backend

# The prefill backend when the recipe names none: the first that holds.
backends:
  - {backend: opt-in, when: not since('0.5.10') and --enable-piecewise-cuda-graph}
  - {backend: none, when: not since('0.5.10')}
  - {backend: piecewise, when: not since('0.5.15')}
  - {backend: piecewise, when: amd and not since('0.5.22')}
  - {backend: none, when: amd}
  - backend: piecewise
    when: since('0.5.16') and not since('0.5.22')
    listed: piecewise-multimodal
    unlisted: [breakable-multimodal]
  - {backend: breakable}

# What forces the graphs on, and what turns them off by choice.
overrides:
  - when: not since('0.5.14')
    write: "enforce-piecewise-cuda-graph: true"
    decline: "disable-piecewise-cuda-graph: true"
  - backend: piecewise
    write: "cuda-graph-backend-prefill: tc_piecewise"
    decline: "cuda-graph-backend-prefill: disabled"
  - write: "cuda-graph-backend-prefill: breakable"
    decline: "cuda-graph-backend-prefill: disabled"

# `needless: true` marks a cause that the recipe gives no sign of, and that text-only traffic does not call
# for. The other causes are settings, or layers that the graphs do not support.
causes:
  opt-in:
    - {why: torch compile is on, when: --enable-torch-compile and since('0.5.9')}
    - {why: pipeline parallelism is on, when: pp > 1 and since('0.5.9')}
  piecewise:
    - why: its architecture counts as multimodal
      needless: true
      listed: multimodal
      unlisted: [piecewise-multimodal, text-by-default]
    - {why: its architecture is on the deny list, listed: piecewise-denied}
    - {why: it uses sparse attention (DSA), when: "'dsa' in model.attention and not since('0.5.13')"}
    - {why: speculative decoding is on, when: algorithm and not since('0.5.11')}
    - why: an EAGLE target is skipped at capture
      when: algorithm in ['EAGLE', 'EAGLE3', 'NEXTN'] and since('0.5.14')
    - {why: DP attention is on, when: --enable-dp-attention}
    - {why: torch compile is on, when: --enable-torch-compile}
    - {why: pipeline parallelism is on, when: pp > 1}
    - {why: the GPU is not a CUDA device, when: amd}
    - {why: an MoE all-to-all backend is set, when: --moe-a2a-backend != 'none'}
    - {why: LoRA is on, when: --enable-lora or --lora-paths}
    - {why: the weights are GGUF, when: --load-format == 'gguf' or --quantization == 'gguf'}
    - {why: a diffusion algorithm is set, when: --dllm-algorithm}
    - {why: CPU offload is on, when: --cpu-offload-gb}
    - {why: the hierarchical cache is on, when: --enable-hierarchical-cache}
    - {why: deterministic inference is on, when: --enable-deterministic-inference}
    - {why: the worker is disaggregated, when: role == 'prefill'}
    - {why: symmetric memory is on, when: --enable-symm-mem}
    - {why: experts are balanced or recorded, when: --enable-eplb or --expert-distribution-recorder-mode}
    - {why: attention context parallelism is on, when: attention_cp > 1}
    - {why: graph debugging is on, when: --debug-cuda-graph and since('0.5.11')}
    - why: DSA prefill context parallelism is on
      when: >-
        (--enable-dsa-prefill-context-parallel or --enable-nsa-prefill-context-parallel)
        and since('0.5.13') and not since('0.5.20')
    - {why: decode context parallelism is on, when: dcp > 1 and since('0.5.16')}
  breakable:
    - why: its architecture counts as multimodal
      needless: true
      listed: multimodal
      unlisted: [breakable-multimodal, text-by-default]
    - {why: it uses latent attention (MLA), when: "'mla' in model.attention and not since('0.5.18')"}
    - {why: it uses latent attention (MLA), when: "'dsa' in model.attention and not since('0.5.17')"}
    - {why: it uses linear attention (KDA), when: "'kda' in model.attention and since('0.5.20')"}
    - why: it uses compressed KV attention
      when: "'compressed' in model.attention and not (--enable-prefill-cp and since('0.5.23'))"
    - why: this architecture runs on trtllm_mla
      when: model.architecture == 'DeepseekV3ForCausalLM' and prefill_backend == 'trtllm_mla'
    - why: attention context parallelism is on
      when: attention_cp > 1 and not (--enable-prefill-cp and since('0.5.17'))
    - {why: LoRA is on, when: (--enable-lora or --lora-paths) and not since('0.5.17')}
    - {why: DP attention is on, when: --enable-dp-attention and not since('0.5.17')}
    - why: an MoE all-to-all backend is set
      when: >-
        --moe-a2a-backend not in (
        ['none', 'deepep', 'deepep_v2', 'megamoe', 'flashinfer_nvlink_one_sided', 'flashinfer_megamoe']
        if since('1.0.0') else ['none', 'deepep', 'megamoe', 'flashinfer'] if since('0.5.17') else ['none'])
    - {why: decode context parallelism is on, when: dcp > 1 and since('0.5.16')}
    - {why: two-batch overlap is on, when: --enable-two-batch-overlap and since('0.5.17')}
    - {why: pipeline parallelism is on, when: pp > 1 and since('0.5.19')}
