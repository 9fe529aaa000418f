"""What finished jobs left behind: their figures, and why they failed."""
