"""Converting a fleet of whole recipes into a native project."""
