"""The values of the keys that a project binds itself, under `bind` in `infx.yaml`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...files.read.schema import wants_string
from ...model.diagnostics import raise_errors
from ...model.point import RowPoint
from ...model.tree import KeyPath, Node, put
from ...model.variables import field_text
from ..compose.evaluate import substitute
from .context import Binding, Placed

EVERY_ROLE = "*"


def own_values(rule: Node, key: KeyPath, binding: Binding) -> Iterator[Placed]:
    """Place the value of one `bind` rule. A key under `roles` goes only to roles that the recipe has."""
    paths = [key]
    if key[0] == "roles" and len(key) > 1:
        paths = [("roles", name, *key[2:]) for name in binding.recipe.roles if key[1] in (EVERY_ROLE, name)]
    for path in paths:
        if value := _evaluated(rule["value"], path, binding):
            yield path, value


def _evaluated(template: Node, path: KeyPath, binding: Binding) -> Node | None:
    """Evaluate a rule's value for one path. None if it is null, or needs a field that the row leaves out."""
    tree, faults = substitute(put(template.holding({}), path, template), binding.point, binding.clusters)
    if faults and _reads_absent_field(template, binding.point):
        return None
    raise_errors(faults)
    value = tree.nearest(*path)
    if value.value is None:
        return None
    if not isinstance(value.value, str) and wants_string(f"recipe-v{binding.recipe.schema}", path):
        return value.giving(field_text(value.plain))
    return value


def _reads_absent_field(template: Node, point: RowPoint) -> bool:
    """Whether an expression names one of the project's own fields, and this row does not have it."""
    names = {name.replace("_", "-") for name in re.findall(r"point(?:\.|\[.)([\w-]+)", str(template.plain))}
    return any(field in names and not point.fields.get(field) for field in point.edition.row_fields)
