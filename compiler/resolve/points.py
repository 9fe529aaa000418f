"""From selected config keys to named points."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from .. import limits
from ..diagnostics import Diagnostic, closest, collecting, errors_in, failure, fault, raise_errors
from ..load.clusters import Clusters
from ..load.layout import Layout
from ..load.master_rules import has_own_launcher, rows
from ..load.masters import Masters
from ..model.point import RowPoint, key_of
from ..model.tree import put
from .expand import count, expand, kind
from .names import point_names

_SHOWN = 12


class Resolved(NamedTuple):
    points: list[RowPoint]
    """The points that have no fault so far."""
    diagnostics: list[Diagnostic]


class Resolver:
    """Expands and names the rows of the masters. It reads no recipe."""

    def __init__(self, masters: Masters, layout: Layout, clusters: Clusters) -> None:
        self._masters = masters
        self._layout = layout
        self._clusters = clusters

    def select(self, patterns: Sequence[str]) -> Resolved:
        """The points of the matching entries. Every entry is checked, selected or not."""
        masters = self._masters
        total = 0
        for row in (row for entry in masters.entries.values() for row in rows(entry)):
            if (total := total + count(row)) > limits.POINTS:
                return Resolved([], [fault("limit", f"more than {limits.POINTS:,} points", row.node)])
        keys, unmatched = masters.select(patterns)
        found = masters.diagnostics + [each for key in masters.entries for each in masters.faults(key)]
        if not errors_in(masters.diagnostics):
            found += unmatched  # else the key may be in the file that could not be read
        return Resolved([point for key in keys for point in self._named(key, found)], found)

    def find(self, point_id: str) -> RowPoint:
        """One point by its id."""
        masters, key = self._masters, key_of(point_id)
        is_known = key in masters.entries
        faults = errors_in(masters.diagnostics)
        raise_errors(faults + (masters.faults(key) if is_known else []))
        points = {
            p.id: p for each in ([key] if is_known else masters.entries) for p in self._named(each, faults)
        }
        if point_id in points:
            return points[point_id]
        raise_errors(faults if is_known else [])
        raise failure("point", f"no point has the id {point_id}", fix=_near_ids(point_id, list(points)))

    def _named(self, key: str, faults: list[Diagnostic]) -> list[RowPoint]:
        """The points of an entry's sound rows, from the master and clusters alone."""
        entry = self._masters.entries[key]
        if has_own_launcher(entry):
            message = f"{key} is skipped: {entry.read('framework')} jobs do not run through srt-slurm"
            faults.append(fault("skipped", message, entry, severity="note"))
            return []
        expanded = []
        for row in self._masters.sound_rows(key):
            with collecting(faults):
                expanded += [(fields, kind(row)) for fields in expand(row, self._layout, self._clusters)]
        names = point_names([fields.plain for fields, _ in expanded])
        return [RowPoint(f"{key}/{name}", key, *each) for name, each in zip(names, expanded, strict=True)]


def _near_ids(typed: str, ids: list[str]) -> str:
    near = [each for each in ids if typed in each] or closest(typed, ids, 5, cutoff=0.3)
    if not near:
        return "infx matrix lists the ids"
    more = [f"and {len(near) - _SHOWN} more; infx matrix lists them"] * (len(near) > _SHOWN)
    return "\n".join(["did you mean one of these?", *near[:_SHOWN], *more])


def eval_only(point: RowPoint) -> RowPoint | None:
    """The point as its eval-only job binds it, if it has an eval recipe."""
    reference = point.fields.get("eval-srt-recipe")
    if reference is None:
        return None
    variables = {"EVAL_ONLY": reference.giving("true"), **point.variables}
    return replace(point, fields=put(point.fields, ["srt-recipe"], reference), variables=variables)
