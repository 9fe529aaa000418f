# When SGLang turns prefill CUDA graphs off at start-up. These conditions are code in SGLang, so
# they are kept by hand; the lists of architectures come from each release's table.
#
# `from` and `to` are releases, both included, and cover post releases. A release after `newest` is
# not checked.

engine: sglang
newest: 1.0.1

# The prefill backend when the recipe names none; the first whose conditions (see `causes`) hold.
backends:
  - {to: 0.5.9, set: {any: [enable-piecewise-cuda-graph]}, backend: opt-in}
  - {to: 0.5.9, backend: null}
  - {to: 0.5.14, backend: piecewise}
  - {cuda: false, to: 0.5.21, backend: piecewise}
  - {cuda: false, backend: null}
  - {from: 0.5.16, to: 0.5.21, listed: piecewise-multimodal, unlisted: breakable-multimodal, backend: piecewise}
  - {backend: breakable}

# Arguments with which a recipe makes the choice itself, in either direction.
chosen-by:
  - enforce-piecewise-cuda-graph
  - cuda-graph-backend-prefill
  - disable-cuda-graph
  - disable-piecewise-cuda-graph
  - disable-prefill-cuda-graph
  - enable-breakable-cuda-graph

# What forces the graphs on, and what turns them off by choice.
overrides:
  - to: 0.5.13
    write: "enforce-piecewise-cuda-graph: true"
    decline: "disable-piecewise-cuda-graph: true"
  - backend: piecewise
    write: "cuda-graph-backend-prefill: tc_piecewise"
    decline: "cuda-graph-backend-prefill: disabled"
  - write: "cuda-graph-backend-prefill: breakable"
    decline: "cuda-graph-backend-prefill: disabled"

# A cause holds when all of its conditions do:
#
#   listed, unlisted  the architecture is, or is not, in that list of the release's table
#   attention         the model has this kind of attention in its record
#   architecture      the model has this architecture
#   set, unset        the first given of `any` of these arguments is, or is not, on, with a value
#                     that is in `equals` and not in `except`
#   cuda              the GPU is, or is not, a CUDA device
#   size              this size of engines.yaml is above 1
#   role              the worker is one of these
#
# `needless: true` marks a cause that the recipe gives no sign of, and that text-only traffic does not call
# for. The other causes are settings, or layers that the graphs do not support.
causes:
  opt-in:
    - {why: torch compile is on, from: 0.5.9, set: {any: [enable-torch-compile]}}
    - {why: pipeline parallelism is on, from: 0.5.9, size: pp}
  piecewise:
    - &multimodal
      why: its architecture counts as multimodal
      needless: true
      listed: multimodal
      unlisted: [piecewise-multimodal, text-by-default]
    - {why: its architecture is on the deny list, listed: piecewise-denied}
    - {why: it uses sparse attention (DSA), to: 0.5.12, attention: dsa}
    - {why: speculative decoding is on, to: 0.5.10, set: {any: [speculative-algorithm, speculative-algo]}}
    - why: an EAGLE target is skipped at capture
      from: 0.5.14
      set: {any: [speculative-algorithm, speculative-algo], equals: [eagle, eagle3, nextn]}
    - &dp-attention {why: DP attention is on, set: {any: [enable-dp-attention]}}
    - {why: torch compile is on, set: {any: [enable-torch-compile]}}
    - &pp {why: pipeline parallelism is on, size: pp}
    - {why: the GPU is not a CUDA device, cuda: false}
    - &a2a {why: an MoE all-to-all backend is set, set: {any: [moe-a2a-backend], except: [none]}}
    - &lora {why: LoRA is on, set: {any: [enable-lora, lora-paths]}}
    - {why: the weights are GGUF, set: {any: [load-format, quantization], equals: [gguf]}}
    - {why: a diffusion algorithm is set, set: {any: [dllm-algorithm]}}
    - {why: CPU offload is on, set: {any: [cpu-offload-gb]}}
    - {why: the hierarchical cache is on, set: {any: [enable-hierarchical-cache]}}
    - {why: deterministic inference is on, set: {any: [enable-deterministic-inference]}}
    - {why: the worker is disaggregated, role: [prefill]}
    - {why: symmetric memory is on, set: {any: [enable-symm-mem]}}
    - {why: experts are balanced or recorded, set: {any: [enable-eplb, expert-distribution-recorder-mode]}}
    - &cp {why: attention context parallelism is on, size: pcp}
    - {why: graph debugging is on, from: 0.5.11, set: {any: [debug-cuda-graph]}}
    - why: DSA prefill context parallelism is on
      from: 0.5.13
      to: 0.5.19
      set: {any: [enable-dsa-prefill-context-parallel, enable-nsa-prefill-context-parallel]}
    - &dcp {why: decode context parallelism is on, from: 0.5.16, size: dcp}
  breakable:
    - {<<: *multimodal, unlisted: [breakable-multimodal, text-by-default]}
    - {why: it uses latent attention (MLA), to: 0.5.17, attention: mla}
    - {why: it uses latent attention (MLA), to: 0.5.16, attention: dsa}
    - {why: it uses linear attention (KDA), from: 0.5.20, attention: kda}
    - {why: it uses compressed KV attention, to: 0.5.22, attention: compressed}
    - why: it uses compressed KV attention
      from: 0.5.23
      attention: compressed
      unset: {any: [enable-prefill-cp]}
    - why: this architecture runs on trtllm_mla
      architecture: DeepseekV3ForCausalLM
      set: {any: [prefill-attention-backend, attention-backend], equals: [trtllm_mla]}
    - {<<: *cp, to: 0.5.16}
    - {<<: *cp, from: 0.5.17, unset: {any: [enable-prefill-cp]}}
    - {<<: *lora, to: 0.5.16}
    - {<<: *dp-attention, to: 0.5.16}
    - {<<: *a2a, to: 0.5.16}
    - <<: *a2a
      from: 0.5.17
      to: 0.5.23
      set: {any: [moe-a2a-backend], except: [none, deepep, megamoe, flashinfer]}
    - <<: *a2a
      from: 1.0.0
      set:
        any: [moe-a2a-backend]
        except: [none, deepep, deepep_v2, megamoe, flashinfer_nvlink_one_sided, flashinfer_megamoe]
    - *dcp
    - {why: two-batch overlap is on, from: 0.5.17, set: {any: [enable-two-batch-overlap]}}
    - {<<: *pp, from: 0.5.19}
