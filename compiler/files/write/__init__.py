"""Writing YAML and documents, editing a person's YAML in place, and replacing files safely."""
