# Paths, account, partition, CPU counts and runner and device names are placeholders: put in your
# site's before submitting a job. Lanes and power rules follow InferenceX's cluster of this name.
labels: [mi355x]
runners: [mi355x-amds_00]
gpu: mi355x
gpus-per-node: 8
cpus-per-node: 128
available-cpu-dram-mib: 3095781

# No power rules: DCGM reads only NVIDIA GPUs.
lanes:
  - agentic-result-dir: /infmax-workspace/LOGS/agentic
    time-limit: "01:00:00"
    mounts:
      - {volume: aiperf-cache, target: /aiperf_mmap_cache}
      - {when: {framework: [tilert]}, volume: it-share-data, target: /models}

# These AgentX jobs read their model from the shared Hub cache, not from the node's own.
single-node:
  - {when: {agentic: true, model-glob: "MiniMaxAI/MiniMax-M3*"}, hub-cache-volume: shared-hf-hub-cache}
  - {when: {agentic: true, model-glob: "amd/MiniMax-M3*"}, hub-cache-volume: shared-hf-hub-cache}
  - {when: {agentic: true, model-glob: zai-org/GLM-5.2-FP8}, hub-cache-volume: shared-hf-hub-cache}
  - {when: {agentic: true, model-glob: deepseek-ai/DeepSeek-V4.1-Flash}, hub-cache-volume: shared-hf-hub-cache}
  - when: {agentic: true, framework: [vllm, atom], model-glob: deepseek-ai/DeepSeek-V4-Pro}
    hub-cache-volume: shared-hf-hub-cache
  - when: {agentic: true, framework: [vllm, atom], model-glob: deepseek-ai/DeepSeek-V4-Pro-0813}
    hub-cache-volume: shared-hf-hub-cache

models:
  entries:
    GLM-5.2-FP8: {root: it-share-data, dir: GLM-5.2-FP8}

slurm:
  account: my-account
  partition: my-partition
  exclusive: true
  volumes:
    it-share-data: {path: /path/to/models}
    hf-hub-cache: {path: /path/to/hf-hub-cache, visibility: node-local}
    shared-hf-hub-cache: {path: /path/to/shared-hf-hub-cache}
    aiperf-cache: {path: /path/to/aiperf-cache}
  srt-slurm:
    network-interface: ""
    segment-directive: false
    volume-mounts: {shared-hf-hub-cache: /hf_hub_cache/hub}
    # srtctl's defaults are NVIDIA's.
    extra:
      visible_devices_env: ROCR_VISIBLE_DEVICES
      default_gpu_exporter: null
