# What to benchmark on AMD GPUs.
#
# These entries are examples. The tuning is illustrative and has not run on a GPU, and the paths in
# clusters/ are placeholders. infx has no flag tables for ATOM or TileRT: check the image tags and
# the flags against those projects before use.

dsr1-fp8-mi355x-atom:
  image: rocm/atom:rocm7.2.4_ubuntu24.04_py3.12_pytorch_release_2.10.0_atom0.1.3
  model: deepseek-ai/DeepSeek-R1-0528
  model-prefix: dsr1
  precision: fp8
  framework: atom
  runner: mi355x
  multinode: false
  srt-recipe-dir: dsr1/atom/mi355x-fp8
  scenarios:
    fixed-seq-len:
      - isl: 8192
        osl: 1024
        search-space:
          - {tp: 8, conc-list: [4, 16, 64], srt-recipe: 8k1k.yaml}

glm5.2-fp8-mi355x-tilert:
  image: ghcr.io/tile-ai/tilert-rocm-decode:0.1.6
  model: zai-org/GLM-5.2-FP8
  model-prefix: glm5.2
  precision: fp8
  framework: tilert
  runner: mi355x
  multinode: true
  disagg: true
  kv-p2p-transfer: mooncake
  srt-recipe-dir: glm5.2/tilert/mi355x-fp8
  scenarios:
    fixed-seq-len:
      - isl: 8192
        osl: 1024
        search-space:
          # A TileRT worker decodes one request at a time.
          - conc-list: [1]
            srt-recipe: 8k1k.yaml
            spec-decoding: mtp
            prefill:
              num-worker: 1
              tp: 8
              ep: 1
              dp-attn: false
              additional-settings: [PREFILL_IMAGE=ghcr.io/tile-ai/tilert-rocm-prefill:0.1.6]
            decode: {num-worker: 1, tp: 8, ep: 1, dp-attn: false}
