"""The cluster file, `srtslurm.yaml`, that goes beside one job's recipe."""
