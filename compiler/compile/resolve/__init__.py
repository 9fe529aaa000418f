"""Stage 2: master rows, or a job's variables, become points."""
