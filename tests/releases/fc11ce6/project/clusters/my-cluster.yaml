# One cluster; the file's name is its id. The paths, account and partition are placeholders.
labels: [h200]  # what a master's `runner` may say, besides cluster:my-cluster
gpu: h200
gpus-per-node: 8
cpus-per-node: 112
available-cpu-dram-mib: 1500000

# `infx bind` turns the rest into the job's srtslurm.yaml.
models:
  entries:
    # Staged checkpoints, by the last part of a master's `model`.
    Qwen3-32B-FP8: {root: models, dir: Qwen3-32B-FP8}
slurm:
  account: my-account
  partition: batch
  exclusive: true
  volumes:
    models: {path: /path/to/models}
    hf-hub-cache: {path: /path/to/hf-hub-cache}
  srt-slurm:
    network-interface: ""
    default-time-limit: "2:00:00"  # quoted, or YAML reads it as a number
    single-node-models: staged
    mounts:
      # The benchmark client's scripts; see fragments/fixed-sequence-single.yaml.
      /path/to/InferenceX/inferencex-e2e: /infmax-workspace
