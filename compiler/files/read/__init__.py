"""Files become located, schema-checked trees."""
