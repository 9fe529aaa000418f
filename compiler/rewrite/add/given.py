"""The facts that only the user can give, and asking for all the missing ones at once."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from ...model.diagnostics import Diagnostic, failure, fault, see, series
from ...model.tree import Node
from ...model.values import as_text
from .sources import RULE


class Option(NamedTuple):
    metavar: str
    about: str


OPTIONS = {
    "image": Option("IMAGE", "The image behind an alias."),
    "model": Option(
        "ORG/NAME", "The Hub name of a checkpoint that a recipe names by its folder or an alias."
    ),
    "model-prefix": Option("NAME", "The model's short name, such as dsr1. Default: from its Hub name."),
    "isl": Option("N", "The input length, if a recipe's client does not state it."),
    "osl": Option("N", "The output length, if a recipe's client does not state it."),
    "conc": Option("A,B,C", "The concurrencies, if a recipe's client does not state them."),
    "kv-p2p-transfer": Option("NAME", "How prefill sends its cache to decode, if the arguments do not tell."),
    "kv-offload-backend": Option("NAME", "For AgentX: what offloads the cache to DRAM, or none."),
    "dram-utilization": Option("SHARE", "For AgentX with offloading: the share of a node's DRAM to use."),
}
"""By the field of a master that each gives."""


class Given:
    """The options' values. One fills a gap in a recipe, and never replaces what a recipe states."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = {
            name.replace("_", "-"): value for name, value in values.items() if value not in (None, "")
        }
        if unknown := self._values.keys() - OPTIONS:
            raise TypeError(f"add() takes no {series(sorted(unknown), 'or')}")
        self._used: set[str] = set()
        self._stated: dict[str, Any] = {}
        self._missing: dict[str, Node] = {}
        self._aliases: dict[str, tuple[Node, str]] = {}

    def fact(self, field: str, stated: Any, at: Node, fallback: Any = None) -> Any:
        """The recipe's value, else the option's, else `fallback`. With none, the option is missing."""
        given = self._values.get(field)
        if not stated or stated == given:
            self._used.add(field)
        self._stated.setdefault(field, stated)
        if not (value := stated or given or fallback):
            self._missing[field] = at
        return value

    def name(self, field: str, stated: str | None, written: Node, fallback: Any, meaning: str) -> Any:
        """As `fact`, for a model or an image. One option cannot stand for aliases of two meanings."""
        if not stated and field in self._values:
            first, first_meaning = self._aliases.setdefault(field, (written, meaning))
            if first_meaning != meaning:
                message = f"--{field} stands for {first_meaning}, and this recipe has {meaning}"
                raise failure(RULE, message, written, related=[see("other", first)], fix="add it separately")
        return self.fact(field, stated, written, fallback)

    def has(self, field: str) -> bool:
        return field in self._values

    @contextmanager
    def asking(self) -> Iterator[None]:
        """Raise at the end of the block, with every option that was missing in it."""
        missing = self._missing = {}
        yield
        if missing:
            options = " ".join(f"--{field} {OPTIONS[field].metavar}" for field in missing)
            meanings = [f"--{field}: {OPTIONS[field].about}" for field in missing]
            raise failure(
                RULE,
                f"the recipe does not tell its {series(missing, 'or')}",
                next(iter(missing.values())),
                fix="\n".join([f"give {options}", *meanings]),
            )

    def unused(self) -> list[Diagnostic]:
        """An error for each option that no recipe had a gap for, since it would be ignored."""
        faults = []
        for field in [field for field in self._values if field not in self._used]:
            stated = self._stated.get(field)
            reason = f"the recipe's own is {as_text(stated)}" if stated else "no recipe needs it"
            fix = "leave it out; to run another value, edit the row afterwards"
            faults.append(fault(RULE, f"--{field} would be ignored: {reason}", fix=fix))
        return faults
