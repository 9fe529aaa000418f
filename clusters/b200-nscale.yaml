# Paths, account, partition, CPU counts and runner and device names are placeholders: put in your
# site's before submitting a job. Lanes and power rules follow InferenceX's cluster of this name.
labels: [b200]
runners: [b200-nscale_00]
gpu: b200
gpus-per-node: 8
cpus-per-node: 128
available-cpu-dram-mib: 2047536

# The first lane that matches is used, and only its power rules count. The first three are the
# jobs that InferenceX launches natively here; they share one set of rules.
lanes:
  - when: {model-prefix: [dsv4, kimik3, glm5.2], precision: [fp4], framework: [dynamo-vllm]}
    power: &native-power
      - when: {model-prefix: [kimik3], precision: [fp4], framework: [dynamo-vllm], agentic: true}
        agentx: true
      - when: {model-prefix: [dsv4], precision: [fp4], framework: [dynamo-sglang, dynamo-vllm], agentic: false}
  - when: {model-prefix: [dsv4], precision: [fp4], framework: [dynamo-sglang], spec-decoding: [none, mtp]}
    power: *native-power
  - when: {model-prefix: [glm5.2], precision: [fp4], framework: [dynamo-sglang], spec-decoding: [mtp]}
    power: *native-power
  - power:
      - when: {model-prefix: [qwen3.5], precision: [fp8], framework: [dynamo-sglang], agentic: true}
        agentx: true
      - when: {model-prefix: [dsv4], precision: [fp4], framework: [dynamo-vllm], agentic: false}

models:
  entries:
    DeepSeek-R1-0528-NVFP4-v2: {root: models, dir: DeepSeek-R1-0528-NVFP4-v2}
    DeepSeek-V4-Pro: {root: models, dir: DeepSeek-V4-Pro}

slurm:
  account: my-account
  partition: my-partition
  exclusive: true
  volumes:
    models: {path: /path/to/models}
    hf-hub-cache: {path: /path/to/hf-hub-cache}
    aiperf-cache: {path: /path/to/aiperf-cache}
  srt-slurm:
    network-interface: ""
    default-time-limit: "4:00:00"
    single-node-models: staged
    power-exporter-port: 9401
    agentic-volume-mounts: {aiperf-cache: /aiperf_mmap_cache, hf-hub-cache: /hf_hub_cache}
