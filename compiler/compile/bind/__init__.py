"""Stage 4: the row and the cluster write the keys that they own."""
