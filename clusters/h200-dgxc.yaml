# Paths, account, partition, CPU counts and runner and device names are placeholders: put in your
# site's before submitting a job. Lanes and power rules follow InferenceX's cluster of this name.
labels: [h200]
runners: [h200-dgxc_00]
gpu: h200
gpus-per-node: 8
cpus-per-node: 112
available-cpu-dram-mib: 1471356

# The two lanes differ only in time. A default-time-limit under srt-slurm would beat both.
lanes:
  - when: {model-prefix: [dsv4], framework: [dynamo-sglang], agentic: true}
    time-limit: "8:00:00"
    power: &power
      - when: {model-prefix: [kimik3], precision: [fp4], framework: [vllm], agentic: true}
        agentx: true
      - when: {model-prefix: [glm5.2, dsv4], precision: [fp8], framework: [dynamo-sglang], agentic: true}
        adapter: true
  - time-limit: "4:00:00"
    power: *power

# Other single-node jobs get the workflow's 480 minutes.
single-node:
  - when: {model-prefix: [dsv41flash], framework: [sglang], agentic: true}
    min-conc: 64
    time-limit: "24:00:00"

# null serves from the Hub, although a checkpoint is staged.
checkpoints:
  - {when: {model-prefix: [glm5.2], precision: [fp8], framework: [dynamo-sglang], agentic: true}, entry: null}

models:
  entries:
    GLM-5.2-FP8: {root: models, dir: GLM-5.2-FP8}

slurm:
  account: my-account
  partition: my-partition
  exclusive: false
  volumes:
    models: {path: /path/to/models}
    hf-hub-cache: {path: /path/to/hf-hub-cache}
    aiperf-cache: {path: /path/to/aiperf-cache}
  srt-slurm:
    network-interface: ""
    segment-directive: false
    power-exporter-port: 9401
    volume-mounts: {aiperf-cache: /aiperf_mmap_cache, hf-hub-cache: /hf_hub_cache}
