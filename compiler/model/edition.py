"""The form of InferenceX that a project follows, with what the project adds to it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from ..data import facts
from .tree import Node


@dataclass(frozen=True, eq=False)
class Edition:
    """The fields down to `row_fields` come from `data/editions.yaml`, and the rest from `infx.yaml`."""

    number: int
    labels: Sequence[str]
    """The `benchmark.env` names with which a single-node variant says which points it is for."""
    single_node_methods: Sequence[str]
    """The speculation methods that a single-node point may use."""
    sizes_from_row: bool = False
    """Whether every row has `gpus-per-worker`, in place of a DRAM budget and a number of nodes."""
    power_by_default: bool = False
    """Whether power is measured wherever it can be, and not only under `power: true`."""
    identifies_speculation: bool = False
    """Whether a job is told its speculation method, and `identities.yaml` chooses its golden curve."""
    selects_by_dcp: bool = False
    """Whether the decode context size chooses a variant on every engine that has one."""
    row_fields: Sequence[str] = ()
    """The project's own fields of entries, scenarios and rows."""
    bindings: Sequence[Node] = ()
    """The project's own bound keys, each with a `key`, a `value` and perhaps a `when`."""
    installers: Node | None = None
    """The project's own installer scripts."""


@cache
def edition_numbered(number: int) -> Edition:
    """An edition with nothing added."""
    return Edition(
        number, **{key.replace("-", "_"): value for key, value in facts("editions")[number].items()}
    )


def first_edition() -> Edition:
    return edition_numbered(1)
