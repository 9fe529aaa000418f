"""How the rules show a job's shape in their findings."""

from __future__ import annotations

from decimal import Decimal

from ...model.diagnostics import Related, plural, see
from ...model.recipe import Role
from ...model.topology.shape import size_lines
from ..rule import NotChecked

UNKNOWN_SHAPE = NotChecked("the worker's parallel sizes cannot be read from its arguments")
UNKNOWN_NODE = NotChecked("neither the recipe nor one cluster gives the GPUs of a node")


def ratio(count: int, other: int) -> Decimal:
    """A quotient for a message. A size in a row or recipe may be too large for a float."""
    return Decimal(count) / other


def shape_of(role: Role) -> list[Related]:
    """The lines that decide the GPUs that one worker uses."""
    lines = [
        see(role.name, node, f"{name.upper()} {node.value}")
        for name, node in size_lines(role).items()
        if role.size(name) > 1
    ]
    return lines or [see(role.name, role.at("gpus" if role.engine.parallelism.takes_all_gpus else "args"))]


def workers_of(role: Role) -> Related:
    """The line of a role's worker count. It is put in words, since a zip variant's line is a bare number."""
    return see(
        role.name, role.at("workers"), f"{plural(role.workers, 'worker')} of {plural(role.gpus, 'GPU')}"
    )
