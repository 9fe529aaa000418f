"""What is known of engine builds, checkpoints and GPUs, and how that knowledge is made."""
