"""What a recipe runs, what its row says that it runs, and the nodes that either takes."""
