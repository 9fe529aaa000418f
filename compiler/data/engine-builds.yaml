# How an image's name shows which build of an engine is inside, and which of a role's arguments
# that engine's parser never sees.
#
#   platform-suffix  what may follow vX.Y.Z in the tag of an exact release
#   repository       a pattern that the last part of the image's repository matches
#   dated            whether a date in the tag is the day of a build of the main branch
#   dotted-keys      whether `a.b` sets a part of the flag `a`
#   variables        the prefixes of the engine's own variables
#   wrapper          flags that a Dynamo worker takes for itself; no Dynamo version has them all

platform-suffix: >-
  cu\d+(\.\d+)*|cuda\d+(\.\d+)*|rocm\d*|mi\d+x|amd64|arm64|aarch64|x86_64|ubuntu\d+|runtime|g?b[23]00|hopper|blackwell

engines:
  sglang:
    title: SGLang
    repository: sglang(-rocm)?|sgl-dev
    dated: true
    dotted-keys: false
    variables: [SGLANG_, SGL_]
    wrapper:
      - dyn-*
      - connector
      - custom-jinja-template
      - disagg-config
      - disagg-config-key
      - discovery-backend
      - dump-config-to
      - endpoint
      - endpoint-types
      - event-plane
      - namespace
      - request-plane
      - use-sglang-tokenizer
  vllm:
    title: vLLM
    repository: vllm(-openai(-rocm)?)?
    dated: false
    dotted-keys: true
    variables: [VLLM_]
    wrapper:
      - dyn-*
      - config
      - custom-jinja-template
      - disaggregation-mode
      - discovery-backend
      - dump-config-to
      - endpoint
      - endpoint-types
      - event-plane
      - headless
      - namespace
      - request-plane
