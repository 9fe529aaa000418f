version: 1
engine: sglang
refusals:
  sglang-language-model-only-model:
    when:
      - --language-model-only
      - >-
        (plain_text_model and not deepseek_v4) or (deepseek_v4 and not since('0.5.22')) or 'Qwen' in
        model.architecture or 'KimiK25' in model.architecture
    reason: language-model-only is not offered for {model.architecture}
    fix: delete language-model-only
    releases: {from: 0.5.18}
    confirmed: [0.5.23, 1.0.1]
    example: {model: {architecture: Qwen3_5MoeForConditionalGeneration}, args: {language-model-only: true}}

  sglang-language-model-only-company:
    when:
      - --language-model-only
      - --encoder-only or --language-only or --enable-broadcast-mm-inputs-process or --mm-enable-dp-encoder
    reason: language-model-only leaves out the encoder, so no option for an encoder may stand beside it
    fix: delete language-model-only, or the encoder's options
    releases: {from: 0.5.18}
    confirmed: [0.5.23, 1.0.1]
    example: {model: {architecture: DeepseekV4ForCausalLM}, args: {language-model-only: true, mm-enable-dp-encoder: true}}

  sglang-encoder-cache:
    when: [--enable-prefix-mm-cache, not --encoder-only]
    reason: enable-prefix-mm-cache is for a worker that runs only the encoder
    fix: delete enable-prefix-mm-cache
    confirmed: [0.5.23, 1.0.1]
    example: {args: {enable-prefix-mm-cache: true}}

  sglang-encoder-only-company:
    when: [--encoder-only, --language-only or role != 'agg']
    reason: an encoder-only worker cannot also be a prefill, decode or language-only one
    fix: delete encoder-only from this role
    confirmed: [0.5.23, 1.0.1]
    example: {role: prefill, args: {encoder-only: true}}

  sglang-split-encoder-model:
    when: [--encoder-only or --language-only, plain_text_model]
    reason: encoder-only and language-only split off an encoder, and {model.architecture} has none
    fix: delete the flag
    releases: {from: 0.5.10}
    confirmed: [0.5.23, 1.0.1]
    example: {model: {architecture: LlamaForCausalLM}, args: {language-only: true}}

  sglang-feature-transport:
    when:
      - --mm-feature-transport in ['cuda_ipc', 'cuda_vmm']
      - >-
        amd or (--mm-feature-transport == 'cuda_ipc' and nodes > 1) or (--mm-feature-transport == 'cuda_vmm' and pp >
        1)
      - not --encoder-only
    reason: >-
      mm-feature-transport {--mm-feature-transport} needs NVIDIA GPUs; cuda_ipc stays on one node, and cuda_vmm in one
      pipeline stage
    fix: delete mm-feature-transport
    releases: {from: 0.5.16}
    confirmed: [0.5.23, 1.0.1]
    example: {gpus: 16, args: {tp-size: 16, mm-feature-transport: cuda_ipc}}

  sglang-multimodal-twice:
    when: [--disable-multimodal, --enable-multimodal]
    reason: disable-multimodal and enable-multimodal contradict each other
    fix: delete one of the two
    releases: {from: 1.0.1}
    confirmed: [1.0.1]
    example: {args: {disable-multimodal: true, enable-multimodal: true}}

  sglang-encoder-counts:
    when: [--mm-processor-worker-num < 0 or --mm-io-worker-num < 0 or --mm-preprocess-cache-size-mb < 0]
    reason: the multimodal workers and their cache cannot have a negative size
    fix: delete the flag to get its default
    releases: {from: 0.5.17}
    confirmed: [0.5.23, 1.0.1]
    example: {args: {mm-io-worker-num: -1}}
