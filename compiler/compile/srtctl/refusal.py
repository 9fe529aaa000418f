"""What a load check reports, before it is given a position."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...model.diagnostics import Diagnostic, fault, see
from ...model.tree import KeyPath, Node


class LoadRefusal:
    """A fault among the keys at `paths`. The first that is written gets the blame.

    `may_be_new` marks a key that a newer srtctl may well take there, so the error shows how to admit the key.
    Any other error shows how to admit just its case: these keys with these values.
    `is_in_schema` marks an engine's option, on which a checkout's schema knows better.
    `varies` marks what only some revisions refuse, which is a warning of `check`.
    """

    def __init__(
        self,
        message: str,
        *paths: KeyPath,
        fix: str,
        may_be_new: bool = False,
        is_in_schema: bool = False,
        varies: bool = False,
    ) -> None:
        self.may_be_new = may_be_new or is_in_schema
        self.is_in_schema = is_in_schema
        self.varies = varies
        self.message = message
        self.paths = paths
        self.fix = fix

    def located(self, tree: Node) -> Diagnostic:
        written = [node for path in dict.fromkeys(self.paths) if (node := tree.get(*path))]
        at, *others = written or [tree.nearest(*self.paths[0])]
        return fault("srtctl", self.message, at, related=[see("with", node) for node in others], fix=self.fix)


Refusals = Iterator[LoadRefusal]

FRONTEND = ("frontend", "type")
CLIENT = ("benchmark", "type")


def owners(table: Mapping[str, Sequence[str]], key: Any) -> list[str]:
    """The types in a table of `data/srtctl.yaml` that have this key."""
    return [name for name, keys in table.items() if key in keys]
