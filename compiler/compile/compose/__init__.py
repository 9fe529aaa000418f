"""Stage 3: a point's fragments, recipe and variant become one tree."""
