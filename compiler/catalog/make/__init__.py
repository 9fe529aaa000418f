"""Making flag tables from source, and model records from checkpoints. Nothing that is read is run."""
