"""A digest of what a point measures, equal across its concurrencies and clusters."""

from __future__ import annotations

from hashlib import sha256
from typing import Any

from ..model.point import DCGM_TELEMETRY, NATIVE_TELEMETRY, RowPoint
from ..model.tree import KeyPath, Node, drop
from ..model.values import canonical, dotted
from ..model.variables import job_variable
from .binder import without_labels
from .own_keys import EVERY_ROLE
from .ownership import project_keys

_FIELDS = frozenset(
    {"image", "model", "model-prefix", "precision", "framework", "spec-decoding", "isl", "osl", "duration"}
    | {"tp", "pp", "dcp-size", "pcp-size", "ep", "dp-attn", "prefill", "decode", "disagg", "power"}
    | {"router", "kv-p2p-transfer", "kv-offloading", "kv-offload-backend", "scenario-type", "gpus-per-worker"}
)


def fingerprint(point: RowPoint | None, template: Node, acceptance: Node | None, bound: Node) -> str:
    """`template` is the composed recipe with its expressions and references still as written.

    Everything that the binder adds follows from the point's fields or from the cluster. `bound` is
    the finished recipe, and only shows which of the project's own keys the point got.
    """
    recipe = without_labels(drop(template, ["name"]), "CONC", "TOTAL_CPU_DRAM_GB")
    if point and point.edition.power_by_default:
        recipe = _without_default_telemetry(recipe)
    measured = [
        _measured_fields(point, bound) if point else {},
        recipe.plain,
        acceptance and float(acceptance.value),
    ]
    return sha256(canonical(measured).encode()).hexdigest()


def _measured_fields(point: RowPoint, bound: Node) -> dict[str, Any]:
    fields = {
        key: value
        for key, value in point.fields.plain.items()
        if key in _FIELDS or key in point.edition.row_fields
    }
    if point.edition.number > 1:
        fields["edition"] = point.edition.number
    if own_keys := [owned for owned in project_keys(point) if _has_key(bound, owned.path)]:
        fields["bind"] = {dotted(owned.path): owned.rule and owned.rule.read("value") for owned in own_keys}
    for role in ("prefill", "decode") & fields.keys():
        fields[role] = {key: value for key, value in fields[role].items() if value != []}
    if not point.agentic:
        fields["random-range-ratio"] = job_variable(point, "RANDOM_RANGE_RATIO")
    return fields


def _has_key(tree: Node, path: KeyPath) -> bool:
    if path[1:2] == (EVERY_ROLE,):
        return any(role.get(*path[2:]) for role in tree.entries_at("roles").values())
    return tree.get(*path) is not None


def _without_default_telemetry(recipe: Node) -> Node:
    """Which telemetry fragment lies under a recipe is a fact of the cluster, so its values do not count."""
    suffixes = (f"/{DCGM_TELEMETRY}.yaml", f"/{NATIVE_TELEMETRY}.yaml")
    telemetry = recipe.get("telemetry")
    for path, node in telemetry.walk(("telemetry",)) if telemetry else ():
        if node.source.file.endswith(suffixes):
            recipe = drop(recipe, path)
    return recipe
