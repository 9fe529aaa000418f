# Paths, account, partition, CPU counts and runner and device names are placeholders: put in your
# site's before submitting a job. Lanes and power rules follow InferenceX's cluster of this name.
labels: [gb200]
runners: [gb200-nv_00]
gpu: gb200
gpus-per-node: 4
cpus-per-node: 144
available-cpu-dram-mib: 860160

lanes:
  - mounts:
      - when: &glm-agentx {model-prefix: [glm5.2], precision: [fp4], framework: [dynamo-sglang], agentic: true}
        volume: dynamo-wheels
        target: /configs/dynamo-wheels
    # `power: true` is refused on a row that no rule matches.
    power:
      - {when: *glm-agentx, agentx: true}
      - when: {model-prefix: [kimik3], precision: [fp4], framework: [dynamo-vllm], agentic: true}
        agentx: true
        require: true
      - when: {framework: [dynamo-sglang], agentic: false}

# These jobs take a fixed checkpoint, whatever the last part of the row's model is.
checkpoints:
  - {when: {model-prefix: [dsr1], precision: [fp4], framework: [dynamo-sglang]}, entry: deepseek-r1-0528-fp4-v2}
  - {when: {model-prefix: [dsr1], precision: [fp8], framework: [dynamo-sglang]}, entry: deepseek-r1-0528}
  - {when: {model-prefix: [dsv4], framework: [dynamo-vllm]}, entry: DeepSeek-V4-Pro}

models:
  entries:
    deepseek-r1-0528: {root: models, dir: deepseek-r1-0528}
    deepseek-r1-0528-fp4-v2: {root: models, dir: deepseek-r1-0528-fp4-v2}
    DeepSeek-V4-Pro: {root: models, dir: DeepSeek-V4-Pro}
    Kimi-K3: {root: models, dir: Kimi-K3}

slurm:
  account: my-account
  partition: my-partition
  exclusive: false
  volumes:
    models: {path: /path/to/models}
    hf-hub-cache: {path: /path/to/hf-hub-cache}
    aiperf-cache: {path: /path/to/aiperf-cache}
    dynamo-wheels: {path: /path/to/dynamo-wheels}
  srt-slurm:
    network-interface: ""
    default-time-limit: "6:00:00"
    single-node-models: staged
    segment-directive: false
    power-exporter-port: 9401
    agentic-volume-mounts: {aiperf-cache: /aiperf_mmap_cache, hf-hub-cache: /hf_hub_cache}
    fabric:
      rdma-devices: [mlx5_0, mlx5_1, mlx5_2, mlx5_3]
      rdma-gid-index: 3
