"""A digest of what a point measures, equal across its concurrencies and clusters."""

from __future__ import annotations

from hashlib import sha256
from typing import Any

from ..model.point import RowPoint
from ..model.tree import Node, drop
from ..model.values import canonical
from ..model.variables import job_variable
from .binder import without_labels

_FIELDS = frozenset(
    {"image", "model", "model-prefix", "precision", "framework", "spec-decoding", "isl", "osl", "duration"}
    | {"tp", "pp", "dcp-size", "pcp-size", "ep", "dp-attn", "prefill", "decode", "disagg", "power"}
    | {"router", "kv-p2p-transfer", "kv-offloading", "kv-offload-backend", "scenario-type"}
)


def fingerprint(point: RowPoint | None, template: Node, acceptance: Node | None) -> str:
    """`template` is the composed recipe with its expressions and references still as written.

    Everything that the binder adds follows from the point's fields or from the cluster.
    """
    recipe = without_labels(drop(template, ["name"]), "CONC", "TOTAL_CPU_DRAM_GB")
    measured = [
        _measured_fields(point) if point else {},
        recipe.plain,
        acceptance and float(acceptance.value),
    ]
    return sha256(canonical(measured).encode()).hexdigest()


def _measured_fields(point: RowPoint) -> dict[str, Any]:
    fields = {key: value for key, value in point.fields.plain.items() if key in _FIELDS}
    for role in ("prefill", "decode") & fields.keys():
        fields[role] = {key: value for key, value in fields[role].items() if value != []}
    if not point.agentic:
        fields["random-range-ratio"] = job_variable(point, "RANDOM_RANGE_RATIO")
    return fields
