"""A digest of what a point measures, equal across its concurrencies and clusters."""

from __future__ import annotations

from hashlib import sha256
from typing import Any

from ...model.fields import ROLE_BLOCKS, fields_of, worker_fields_of
from ...model.point import DCGM_TELEMETRY, NATIVE_TELEMETRY, RowPoint
from ...model.tree import KeyPath, Node, drop
from ...model.values import canonical, dotted
from ...model.variables import job_variable
from .binder import without_labels
from .own_keys import EVERY_ROLE
from .ownership import project_keys


def fingerprint(point: RowPoint | None, template: Node, acceptance: Node | None, bound: Node) -> str:
    """Digest the point's fields, its recipe and its forced acceptance length.

    `template` is the composed recipe with its expressions and references still as written. It is digested in
    place of the finished recipe, because all that the binder adds follows from the point's fields or from the
    cluster. `bound` is the finished recipe, and only shows which of the project's own keys the point got.
    """
    recipe = without_labels(drop(template, ["name"]), "CONC", "TOTAL_CPU_DRAM_GB")
    if point and point.edition.power_by_default:
        recipe = _without_default_telemetry(recipe)
    measured = [
        _measured_fields(point, bound) if point else {},
        recipe.plain,
        float(acceptance.value) if acceptance else None,
    ]
    return sha256(canonical(measured).encode()).hexdigest()


def _measured_fields(point: RowPoint, bound: Node) -> dict[str, Any]:
    """The fields of the point that change what is measured."""
    edition, stated = point.edition, point.fields.plain
    measured = (field.name for field in fields_of(edition, point.kind) if field.measured)
    fields = {name: stated[name] for name in measured if name in stated}
    if edition.fingerprinted_as:
        fields["edition"] = edition.fingerprinted_as
    if own_keys := [owned for owned in project_keys(point) if _has_key(bound, owned.path)]:
        fields["bind"] = {dotted(owned.path): owned.rule.read("value") for owned in own_keys if owned.rule}
    of_workers = {field.name for field in worker_fields_of(edition) if field.measured}
    for role in ROLE_BLOCKS & fields.keys():
        fields[role] = {
            key: value for key, value in fields[role].items() if key in of_workers and value != []
        }
    if not point.agentic:
        fields["random-range-ratio"] = job_variable(point, "RANDOM_RANGE_RATIO")
    return fields


def _has_key(tree: Node, path: KeyPath) -> bool:
    """Whether the recipe has a value at `path`, in which `*` stands for any role."""
    if path[1:2] == (EVERY_ROLE,):
        return any(role.get(*path[2:]) for role in tree.entries_at("roles").values())
    return tree.get(*path) is not None


def _without_default_telemetry(recipe: Node) -> Node:
    """Remove the values that a telemetry fragment gave, since the cluster decides which one is used."""
    suffixes = (f"/{DCGM_TELEMETRY}.yaml", f"/{NATIVE_TELEMETRY}.yaml")
    telemetry = recipe.get("telemetry")
    if telemetry is None:
        return recipe
    for path, node in telemetry.walk(("telemetry",)):
        if node.source.file.endswith(suffixes):
            recipe = drop(recipe, path)
    return recipe
