"""A whole recipe as srtctl reads it.

This is written apart from the compiler's parser and merge on purpose: the proof compares the two.
"""

from functools import lru_cache
from typing import Any

import yaml


@lru_cache(maxsize=16)
def _load(text: str) -> Any:
    """A bundle is read once for all its variants, so nothing may change the result."""
    return yaml.load(text, yaml.CSafeLoader)


def read_recipe(text: str, selector: str | None) -> dict[Any, Any]:
    file: dict[Any, Any] = _load(text)
    if selector is None:
        return file
    recipe: dict[Any, Any] = file["base"]
    if selector != "base":
        key, index = selector, ""
        if selector not in file:  # one of a zip group; any block's own name may have brackets too
            key, _, index = selector.removesuffix("]").rpartition("[")
        name = f"{recipe.get('name', 'unnamed')}_{key.partition('override_')[2]}"
        block = {"name": name} | file[key]
        if index:
            names = block["name"] if isinstance(block["name"], list) else f"{name}_{index}"
            block = _item(block | {"name": names}, int(index))
        recipe = _over(recipe, block)
    return {"schema": file["schema"]} | recipe if "schema" in file else recipe


def _item(value: Any, index: int) -> Any:
    if isinstance(value, dict):
        return {key: _item(child, index) for key, child in value.items()}
    return value[index if len(value) > 1 else 0] if isinstance(value, list) else value


def _over(base: dict[Any, Any], block: dict[Any, Any]) -> dict[Any, Any]:
    result = dict(base)
    for key, value in block.items():
        if value is None:
            result.pop(key, None)
        elif isinstance(value, dict) and isinstance(result.get(key), dict):
            result[key] = _over(result[key], value)
        else:
            result[key] = value
    return result
