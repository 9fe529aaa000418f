"""Stage 1: masters, recipes and clusters are read and checked."""
