"""Stage 6: bound recipes become YAML text and folders."""
