"""Reading and writing files. Nothing here knows what a recipe or a row means."""
