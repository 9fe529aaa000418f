"""Tables of what each engine release accepts, read from its source without running it."""
