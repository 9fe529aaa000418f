"""From selected config keys to named points whose recipe references are known to be good."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from .. import limits
from ..diagnostics import Diagnostic, collecting, fault, reaching
from ..load.clusters import Clusters
from ..load.layout import Layout
from ..load.master_rules import has_own_launcher, rows
from ..load.masters import Masters
from ..load.recipes import Recipes
from ..model.point import Point
from ..model.tree import Node, put
from .expand import count, expand, kind
from .names import point_names


class Resolved(NamedTuple):
    points: list[Point]
    """The points that have no fault so far."""
    diagnostics: list[Diagnostic]


class Resolver:
    """`count_nodes` gives a point's `node-count` where the row does not; it may need the composed recipe."""

    def __init__(
        self,
        masters: Masters,
        layout: Layout,
        clusters: Clusters,
        recipes: Recipes,
        count_nodes: Callable[[Point], Node],
    ) -> None:
        self._masters = masters
        self._layout = layout
        self._clusters = clusters
        self._recipes = recipes
        self._count_nodes = count_nodes

    def select(self, patterns: Sequence[str]) -> Resolved:
        """The points of the matching entries, not yet completed. Every entry is checked, selected or not."""
        masters = self._masters
        total = 0
        for row in (row for entry in masters.entries.values() for row in rows(entry)):
            if (total := total + count(row)) > limits.POINTS:
                return Resolved([], [fault("limit", f"more than {limits.POINTS:,} points", row.node)])
        keys, unmatched = masters.select(patterns)
        found = masters.diagnostics + [each for key in masters.entries for each in masters.faults(key)]
        if not any(each.severity == "error" for each in masters.diagnostics):
            found += unmatched  # else the key may be in the file that could not be read
        keys = [key for key in keys if not masters.faults(key)]
        return Resolved([point for key in keys for point in self.named(key, found)], found)

    def named(self, key: str, faults: list[Diagnostic]) -> list[Point]:
        """The points of a sound entry, from the master and clusters alone."""
        entry = self._masters.entries[key]
        if has_own_launcher(entry):
            message = f"{key} is skipped: {entry.read('framework')} jobs do not run through srt-slurm"
            faults.append(fault("skipped", message, entry, severity="note"))
            return []
        expanded = []
        for row in rows(entry):
            with collecting(faults):
                expanded += [(kind(row), fields) for fields in expand(row, self._layout, self._clusters)]
        names = point_names([fields.plain for _, fields in expanded])
        return [Point(f"{key}/{name}", key, *each) for name, each in zip(names, expanded, strict=True)]

    def complete(self, point: Point, faults: list[Diagnostic]) -> Point | None:
        """The point with its references resolved and its nodes counted, or None if that fails."""
        found: list[Diagnostic] = []
        for key in ("srt-recipe", "eval-srt-recipe"):
            with collecting(found):
                if reference := point.fields.get(key):
                    self._recipes.resolve(reference, multinode=point.multinode)
        with collecting(found):
            if not found and point.multinode and not point.fields.get("node-count"):
                point = replace(point, fields=put(point.fields, ["node-count"], self._count_nodes(point)))
        faults += reaching(found, point.id)
        return None if found else point
