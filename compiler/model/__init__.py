"""The values that every stage shares: located trees, points, clusters and the recipe adapter."""
