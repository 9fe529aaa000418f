"""Shared fragments; those at this level are installed as `infx_recipes.fragments` for new projects."""
