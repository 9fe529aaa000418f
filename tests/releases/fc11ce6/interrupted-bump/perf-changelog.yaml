- config-keys:
  - qwen3-fp8-h200-sglang
  - qwen3-fp8-h200-dynamo-sglang
  description:
  - Update the image to lmsysorg/sglang:v0.5.13-cu130
  pr-link: XXX
