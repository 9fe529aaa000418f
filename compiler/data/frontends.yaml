# The frontends that have flag tables, by their `frontend.type`. `model/engine.py` says what each key means.

dynamo:
  title: Dynamo
  builds:
    repository: (sglang|vllm|tensorrtllm)-runtime|dynamo-frontend
    tag-prefix: ""
    prereleases: true
    package: ai-dynamo
    git: https://github.com/ai-dynamo/dynamo

sglang-router:
  title: sglang-router
  builds:
    repository: sglang-router|sgl-model-gateway
    package: sglang-router
    # SGLang's images build the router from source, long after its last wheel. Its source has these.
    unreleased: [bootstrap-port-annotation, connect-timeout-secs, json-log, pool-idle-timeout-secs,
                 prefill-length-threshold, prefill-short-count, test-external-dp-routing]
    unreleased-choices:
      policy: &policies [bucket, consistent_hashing, grouped_threshold, prefix_hash]
      prefill-policy: *policies
      decode-policy: *policies

vllm-router:
  title: vllm-router
  builds:
    repository: vllm-router
    package: vllm-router
