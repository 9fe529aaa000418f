# Settings of this repository's example project.
edition: 1

waivers:
  - rule: startup-refusal
    file: fragments/models/kimik3-vllm-agentic.yaml
    reason: >-
      The warning is likely right, so apply its fix before you run these recipes. The example keeps the
      bytes and fingerprints of its first release.
