# Paths, account, partition, CPU counts and runner and device names are placeholders: put in your
# site's before submitting a job. Lanes and power rules follow InferenceX's cluster of this name.
labels: [h100]
runners: [h100-dgxc_00]
gpu: h100
gpus-per-node: 8
cpus-per-node: 112
available-cpu-dram-mib: 2063837

# No lanes: results go to /logs/agentic, and `power: true` is refused.

slurm:
  account: my-account
  partition: my-partition
  exclusive: true
  volumes:
    hf-hub-cache: {path: /path/to/hf-hub-cache}
    aiperf-cache: {path: /path/to/aiperf-cache}
  srt-slurm:
    network-interface: ""
    agentic-volume-mounts: {aiperf-cache: /aiperf_mmap_cache, hf-hub-cache: /hf_hub_cache}
