"""The values of the keys that a project binds itself, under `bind` in `infx.yaml`."""

from __future__ import annotations

import re

from ..compose.evaluate import substitute
from ..diagnostics import raise_errors
from ..load.schema import wants_string
from ..model.tree import KeyPath, Node, put
from ..model.variables import field_text
from .context import Binding


def own_value(rule: Node, path: KeyPath, binding: Binding) -> Node | None:
    """What one rule gives a point. None if that is null, or needs a field that the row leaves out."""
    recipe, point = binding.recipe, binding.point
    if path[0] == "roles" and len(path) > 1 and path[1] not in recipe.roles:
        return None  # a key must not bring a role into being
    template = rule["value"]
    tree, faults = substitute(put(template.holding({}), path, template), point, binding.clusters)
    named = {name.replace("_", "-") for name in re.findall(r"point(?:\.|\[.)([\w-]+)", str(template.plain))}
    if faults and any(field in named and not point.fields.get(field) for field in point.edition.row_fields):
        return None
    raise_errors(faults)
    value = tree.nearest(*path)
    if value.value is None:
        return None
    if not isinstance(value.value, str) and wants_string(f"recipe-v{recipe.layout}", path):
        return value.giving(field_text(value.plain))
    return value
