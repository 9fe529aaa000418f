"""The names that expressions read, found without evaluating them, and those that no job can have."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ...files.read.schema import schema
from ...model.diagnostics import Diagnostic, failure, fault, suggest
from ...model.edition import Edition
from ...model.fields import ROLE_BLOCKS, fields_of, worker_fields_of
from ...model.point import KINDS
from ...model.tree import Node
from .evaluate import DRAM_FIELDS, EXPRESSION, SUMMARIES, UNEXPORTED


def names_read(value: Node) -> Iterator[tuple[tuple[str, ...], Node]]:
    """Each name that an expression in `value` reads, such as `point`, `prefill`, `dp-attn`, with its line."""
    for _, node in value.walk():
        for source in EXPRESSION.findall(node.value) if isinstance(node.value, str) else ():
            from .sandbox import ExpressionError, paths_read

            try:
                paths = paths_read(source)
            except ExpressionError as error:
                raise failure("expression", f"cannot evaluate this expression: {error}", node) from None
            yield from ((tuple(step.replace("_", "-") for step in path), node) for path in paths)


def unknown_names(value: Node, edition: Edition) -> Iterator[Diagnostic]:
    """Report each name in `value` that is undefined for every job, whatever its row and its cluster."""
    for path, node in names_read(value):
        known: Mapping[str, Any] | None = _possible_names(edition)
        for depth, step in enumerate(path, 1):
            if known is None:
                break
            if step not in known:
                name = ".".join(path[:depth]).replace("-", "_")
                advice = suggest(step.replace("-", "_"), [each.replace("-", "_") for each in known])
                yield fault("expression", f"{name} is undefined for every job; {advice}", node)
                break
            known = known[step]


def _possible_names(edition: Edition) -> dict[str, Any]:
    """Every name that some job may have, as nested mappings. Below a None, names are not known."""
    fields = [field.name for kind in KINDS for field in fields_of(edition, kind)]
    point: dict[str, Any] = {name: None for name in (*fields, *SUMMARIES) if name not in UNEXPORTED}
    point |= {role: {field.name: None for field in worker_fields_of(edition)} for role in ROLE_BLOCKS}
    point |= {component: {"name": None, "version": None} for component in ("router", "kv-offload-backend")}
    return {
        "point": point,
        "cluster": None,
        "dram": dict.fromkeys(DRAM_FIELDS),
        "fabric": dict.fromkeys(schema("cluster#/$defs/fabric")["properties"]),
    }
