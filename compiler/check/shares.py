"""Dividing a large project among processes, and joining what they find.

No job depends on another, so each process compiles and examines its own. The joined result is the one that a
single process gives, in the same order.
"""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from ..compile.build import source_of
from ..compile.plain.listing import TOO_MANY_POINTS
from ..compile.plain.source import PlainSource
from ..compile.reach import target_of
from ..compile.source import PointSelection, Progress, without_repeated_warnings
from ..compile.workspace import Workspace
from ..model import limits
from ..model.diagnostics import CompileError, Diagnostic, collate
from ..model.globs import key_of_file
from ..model.point import key_of
from .examine import Examination, Examiner, Found
from .in_use import InUse
from .processes import side_by_side
from .rule import Rule

T = TypeVar("T")
_Rank = Callable[[str], int]
"""The place of a point in the whole selection, by its id. One share has all the points of a place."""

_FEWEST_FILES = 20
_FEWEST_ROWS = 50
"""For fewer, a process costs more than it saves."""


class Sharer:
    """Examines a selection with up to so many processes.

    The shares are about equal, so `progress` gets the points of this process's own.
    """

    def __init__(
        self, workspace: Workspace, rules: Sequence[Rule], processes: int, progress: Progress
    ) -> None:
        self._workspace = workspace
        self._rules = rules
        self._processes = processes
        self._progress = progress

    def examine(self, patterns: Sequence[str], paths: Sequence[str]) -> Examination | None:
        """None leaves the work to one process: the selection is small, cannot be divided, or is at fault."""
        try:
            if self._workspace.is_plain:
                return self._plain_files(patterns, paths)
            return None if paths else self._rows(patterns)
        except CompileError:
            return None

    def _rows(self, patterns: Sequence[str]) -> Examination | None:
        """Each share is a run of rows, since neighbours have recipes and tables in common."""
        selection = source_of(self._workspace).select(patterns)
        points = selection.points
        count = min(self._processes, len(points) // _FEWEST_ROWS)
        runs = [points[len(points) * at // count : len(points) * (at + 1) // count] for at in range(count)]
        ranks = {point.id: rank for rank, point in enumerate(points)}
        return self._joined(runs, lambda run: selection._replace(points=run), ranks.__getitem__)

    def _plain_files(self, patterns: Sequence[str], paths: Sequence[str]) -> Examination | None:
        source = PlainSource(self._workspace)
        targets = [target_of(self._workspace, path) for path in dict.fromkeys(paths)]
        choices = source.files_by_choice(targets, patterns)
        files = list(dict.fromkeys(file for choice in choices for file in choice))
        shares = _dealt(files, min(self._processes, len(files) // _FEWEST_FILES) or 1)
        ranks = {key_of_file(file): rank for rank, file in enumerate(files)}
        seen = self._joined(shares, source.of_files, lambda id: ranks[key_of(id)])
        if seen is None or not 0 < len(seen.ids) <= limits.POINTS or TOO_MANY_POINTS in seen.faults:
            return None
        idle = [
            at for at, choice in enumerate(choices) if seen.in_use.keys.isdisjoint(map(key_of_file, choice))
        ]
        if idle and not targets:
            return None
        remarks = [source.reaches_nothing(targets[at]) for at in idle]
        return seen._replace(faults=collate([*seen.faults, *remarks]))

    def _joined(
        self, shares: list[T], select: Callable[[T], PointSelection], rank: _Rank
    ) -> Examination | None:
        def examined(share: T, progress: Progress = iter) -> Examination:
            build = source_of(self._workspace).build(select(share), progress)
            return Examiner(self._workspace, build).examine(self._rules)

        if len(shares) < 2:
            return None
        others = [partial(examined, share) for share in shares[1:]]
        parts = side_by_side(partial(examined, shares[0], self._progress), others)
        return _Joiner({id: rank(id) for part in parts for id in part.ids}).joined(parts) if parts else None


def _dealt(files: list[str], count: int) -> list[list[str]]:
    """Neighbours cost about the same. Each round starts one further on, since folders repeat a pattern."""
    shares: list[list[str]] = [[] for _ in range(count)]
    for index, file in enumerate(files):
        shares[(index + index // count) % count].append(file)
    return shares


class _Joiner:
    """Puts what the shares found in the order of the points."""

    def __init__(self, ranks: dict[str, int]) -> None:
        # A fault may name what is never compiled, such as a video.
        self._rank = defaultdict(lambda: sys.maxsize, ranks).__getitem__

    def joined(self, parts: list[Examination]) -> Examination:
        sweeps = [sweep for part in parts for sweep in part.sweeps]
        uses_by_field = zip(*(part.in_use for part in parts), strict=True)
        return Examination(
            ids=self._ordered(id for part in parts for id in part.ids),
            faults=self._faults([fault for part in parts for fault in part.faults]),
            is_compiled=all(part.is_compiled for part in parts),
            by_rule={name: self._found([part.by_rule[name] for part in parts]) for name in parts[0].by_rule},
            in_use=InUse(*(set[Any]().union(*uses) for uses in uses_by_field)),
            sweeps=sorted(sweeps, key=lambda sweep: self._first(sweep.values)),
        )

    def _faults(self, faults: list[Diagnostic]) -> list[Diagnostic]:
        in_order = sorted(faults, key=lambda fault: self._first(fault.points))
        merged = collate(without_repeated_warnings(in_order))
        return [replace(fault, points=tuple(self._ordered(fault.points))) for fault in merged]

    def _found(self, parts: list[Found]) -> Found:
        findings = self._merged(part.findings for part in parts)
        return Found(findings, self._merged(part.faults for part in parts))

    def _merged(self, parts: Iterable[dict[T, list[str]]]) -> dict[T, list[str]]:
        entries = [entry for part in parts for entry in part.items()]
        merged: dict[T, list[str]] = {}
        for finding, ids in sorted(entries, key=lambda entry: self._first(entry[1])):
            merged.setdefault(finding, []).extend(ids)
        return {finding: self._ordered(ids) for finding, ids in merged.items()}

    def _ordered(self, ids: Iterable[str]) -> list[str]:
        return sorted(ids, key=self._rank)

    def _first(self, ids: Iterable[str]) -> int:
        """What reaches no point comes last."""
        return next(map(self._rank, ids), sys.maxsize)
