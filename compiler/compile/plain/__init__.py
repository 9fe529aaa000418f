"""Plain projects: a folder of srt-slurm recipes with no master."""
