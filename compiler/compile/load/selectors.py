"""The selectors of srtctl's command line, as in `srtctl apply -f file.yaml:override_tp8`."""

from __future__ import annotations

from fnmatch import fnmatchcase

from ...files.read.files import whole_file
from ...model.diagnostics import failure, suggest
from .recipes import RecipeFile


def selected_variants(recipe: RecipeFile, selector: str) -> list[str]:
    """The variants that `base`, an override, a zip group, one of its items, or a glob of keys names."""
    at = whole_file(recipe.file)
    if "*" in selector or "?" in selector:
        keys = [key for key in recipe.blocks if fnmatchcase(key, selector)]
        if not keys:
            message = f"no variant of {recipe.file} matches {selector}"
            raise failure("reference", message, at, fix=suggest(selector, recipe.blocks))
    elif selector in recipe.blocks:
        keys = [selector]
    else:
        return [str(variant.name) for variant in recipe.variants(selector, at)]
    return [name for name in recipe.selectors if name in keys or name.rpartition("[")[0] in keys]
