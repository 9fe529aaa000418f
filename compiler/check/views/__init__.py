"""What several rules need to know about a job. Nothing here is a rule."""
