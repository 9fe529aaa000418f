"""The keys that a project binds or removes itself, under `bind` in `infx.yaml`."""

from __future__ import annotations

from collections.abc import Iterator

from ...files.read.schema import wants_string
from ...model.diagnostics import raise_errors
from ...model.fields import ROLE_BLOCKS
from ...model.point import RowPoint
from ...model.recipe import Recipe, Role
from ...model.tree import KeyPath, Node, put
from ...model.variables import field_text
from ..compose.evaluate import substitute
from ..compose.names import names_read
from .context import Binding, Placed

EVERY_ROLE = "*"


def removes(rule: Node) -> bool:
    return bool(rule.read("remove"))


def owns_key(rule: Node) -> bool:
    """Whether a recipe may not set the rule's key. It may if some of a row's jobs keep the recipe's value."""
    return not removes(rule) and rule.read("when", "eval-only") is None


def own_values(rule: Node, key: KeyPath, binding: Binding) -> Iterator[Placed]:
    """Place the value of one `bind` rule, or take its key away."""
    if removes(rule):
        yield from ((path, None) for path in removed_paths(key, binding.recipe))
        return
    for path in bound_paths(key, binding.recipe):
        if value := _evaluated(rule["value"], path, binding):
            yield path, value


def bound_paths(key: KeyPath, recipe: Recipe) -> list[KeyPath]:
    """Where a rule's key lies in a recipe. A key under `roles` goes only to roles that the recipe has."""
    if key[0] != "roles":
        return [key]
    return [("roles", role.name, *key[2:]) for role in _roles(key, recipe)]


def removed_paths(key: KeyPath, recipe: Recipe) -> list[KeyPath]:
    """Where a recipe states a key that a rule removes: in either layout, and a flag in any spelling."""
    if key[0] != "roles":
        paths = [key]
    elif key[2] == "args" and len(key) == 4:
        paths = [path for role in _roles(key, recipe) for path in _spellings(str(key[3]), role)]
    else:
        paths = [
            (*role.paths.get(str(key[2]), ("roles", role.name, key[2])), *key[3:])
            for role in _roles(key, recipe)
        ]
    return [path for path in paths if recipe.tree.get(*path)]


def _roles(key: KeyPath, recipe: Recipe) -> list[Role]:
    return [role for role in recipe.roles.values() if key[1] in (EVERY_ROLE, role.name)]


def _spellings(flag: str, role: Role) -> Iterator[KeyPath]:
    wanted = role.flag_name(flag)
    for key in role.args:
        name = role.flag_name(key)
        if name == wanted or wanted in role.full_names(name):
            yield (*role.paths["args"], key)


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
    for (scope, *steps), _ in names_read(template):
        field = steps[:2] if steps and steps[0] in ROLE_BLOCKS else steps[:1]
        is_own = scope == "point" and field and field[-1] in point.edition.row_fields
        if is_own and not point.fields.get(*field):
            return True
    return False
