"""Making a model's record from its checkpoint."""
