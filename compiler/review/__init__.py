"""What changed between two compilations, and where a value came from."""
