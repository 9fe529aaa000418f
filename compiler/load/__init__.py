"""Stage 1: files become located, schema-checked trees."""
