# Settings for infx. All are optional: take the # off the ones you need.

# Recipe keys that your patched srtctl has and the released one lacks.
# allow-keys: [post_eval.container_image]

# How much a rule of `infx check` matters: error, warning, note or off. `infx rule NAME` explains one.
# rules:
#   RULE: error

# Findings that you have looked at and accept.
# waivers:
#   - rule: RULE
#     config-key: qwen3-fp8-h200-*
#     reason: Say why, for the next reader.
