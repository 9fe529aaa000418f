"""A compiler for srt-slurm recipes."""
