# Paths, account, partition, CPU counts and runner and device names are placeholders: put in your
# site's before submitting a job. Lanes and power rules follow InferenceX's cluster of this name.
labels: [gb300]
runners: [gb300-nv_00]
gpu: gb300
gpus-per-node: 4
cpus-per-node: 144
available-cpu-dram-mib: 860160

# The two lanes differ only in time. A default-time-limit under srt-slurm would beat both.
lanes:
  - when: {model-prefix: [dsv4], framework: [dynamo-sglang, dynamo-trt], agentic: true}
    time-limit: "8:00:00"
    power: &power
      - when: {model-prefix: [kimik3], precision: [fp4], framework: [dynamo-vllm], agentic: true}
        agentx: true
        require: true
      - when: {framework: [dynamo-sglang]}
  - time-limit: "4:00:00"
    power: *power

models:
  entries:
    DeepSeek-V4-Pro: {root: models, dir: DeepSeek-V4-Pro}
    Kimi-K3: {root: models, dir: Kimi-K3}
    Qwen3.8-Flash-Next-FP8: {root: models, dir: Qwen3.8-Flash-Next-FP8}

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
    power-exporter-port: 19401
    agentic-volume-mounts: {aiperf-cache: /aiperf_mmap_cache, hf-hub-cache: /hf_hub_cache}
    fabric:
      rdma-devices: [mlx5_0, mlx5_1, mlx5_4, mlx5_5]
      rdma-gid-index: 3
