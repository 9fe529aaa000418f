"""What is known of models and GPUs."""
