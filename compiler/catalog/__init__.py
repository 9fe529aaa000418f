"""Engine flag tables: reading them from an engine's source, and finding those of an image."""
