"""The form of InferenceX that a project follows, with what the project adds to it.

Code asks an edition for a fact, or whether it has a table's entry. Nothing else compares its number.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Protocol

from ..data import DataFile
from .tree import Node


class Dated(Protocol):
    """An entry of a table, with the first and the last edition that have it."""

    @property
    def since(self) -> int: ...

    @property
    def until(self) -> int | None: ...


@dataclass(frozen=True, eq=False, repr=False)
class EditionFacts:
    """One edition in `data/editions.yaml`."""

    labels: Sequence[str]
    """The `benchmark.env` names with which a single-node variant says which points it is for."""
    single_node_methods: Sequence[str]
    """The speculation methods that a single-node point may use."""
    marked_by: str = ""
    """The shared fragment that shows this edition in a project that states none."""
    fingerprinted_as: int | None = None
    """What fingerprints hold of it. Editions that bind alike have one value."""
    sizes_from_row: bool = False
    """Whether every row has `gpus-per-worker`, in place of a DRAM budget and a number of nodes."""
    power_by_default: bool = False
    """Whether power is measured wherever it can be, and not only under `power: true`."""
    identifies_speculation: bool = False
    """Whether a job is told its speculation method, and `identities.yaml` chooses its golden curve."""
    selects_by_dcp: bool = False
    """Whether the decode context size chooses a variant on every engine that has one."""
    edits_at_launch: bool = False
    """Whether the launcher gives srtctl a job's name, limits and variables through `--set`."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Edition(EditionFacts):
    """An edition's facts, and what `infx.yaml` adds."""

    number: int
    row_fields: Sequence[str] = ()
    """The project's own fields of entries, scenarios, rows and worker blocks."""
    bindings: Sequence[Node] = ()
    """The project's own bound keys, each with a `key`, a `value` or `remove`, and perhaps a `when`."""
    installers: Node | None = None
    """The project's own installer scripts."""

    def has(self, entry: Dated) -> bool:
        return entry.since <= self.number and (entry.until is None or self.number <= entry.until)


_EDITIONS = DataFile("editions", dict[int, EditionFacts])


@cache
def editions() -> dict[int, Edition]:
    """Every edition by number, the earliest first, with nothing added."""
    return {number: Edition(**vars(facts), number=number) for number, facts in _EDITIONS.content.items()}


def first_edition() -> Edition:
    return next(iter(editions().values()))
