# Paths, account, partition, CPU counts and runner and device names are placeholders: put in your
# site's before submitting a job. Lanes and power rules follow InferenceX's cluster of this name.
labels: [b300]
runners: [b300-dsxe_00]
gpu: b300
gpus-per-node: 8
cpus-per-node: 192
available-cpu-dram-mib: 2964436

lanes:
  - power:
      - when: {model-prefix: [dsv4], precision: [fp4], framework: [dynamo-sglang, dynamo-vllm], agentic: false}

# A node-local copy would win for every engine. Only vLLM is to read this one.
checkpoints:
  - {when: {framework: [vllm], model-glob: "*/DeepSeek-V4-Pro-0813"}, entry: DeepSeek-V4-Pro-0813@scratch}
  - {when: {model-glob: "*/DeepSeek-V4-Pro-0813"}, entry: DeepSeek-V4-Pro-0813}

models:
  entries:
    DeepSeek-V4-Pro: {root: models, dir: DeepSeek-V4-Pro}
    DeepSeek-V4-Pro-0813: {root: models, dir: DeepSeek-V4-Pro-0813}
    DeepSeek-V4-Pro-0813@scratch: {root: scratch, dir: DeepSeek-V4-Pro-0813}

slurm:
  account: my-account
  partition: my-partition
  exclusive: true
  volumes:
    models: {path: /path/to/models}
    scratch: {path: /path/to/scratch, visibility: node-local}
    hf-hub-cache: {path: /path/to/hf-hub-cache}
    aiperf-cache: {path: /path/to/aiperf-cache}
  srt-slurm:
    network-interface: ""
    single-node-models: staged
    power-exporter-port: 9401
    agentic-volume-mounts: {aiperf-cache: /aiperf_mmap_cache, hf-hub-cache: /hf_hub_cache}
