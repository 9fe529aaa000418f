"""Choosing the jobs of a sweep, and taking them through srtctl to Slurm."""
