"""The preflight rules. Every module here is imported, and registers its own."""
