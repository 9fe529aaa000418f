"""JSON Schemas; installed as `infx_recipes.schemas`."""
