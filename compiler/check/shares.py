"""Dividing a large folder of plain recipes among processes, and joining what they find.

No recipe depends on another, so each process lists, compiles and examines its own files. The joined result
is the one that a single process gives, in the same order.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from ..compile.plain.listing import TOO_MANY_POINTS
from ..compile.plain.source import PlainSource
from ..compile.reach import target_of
from ..compile.source import Progress, without_repeated_warnings
from ..compile.workspace import Workspace
from ..model import limits
from ..model.diagnostics import CompileError, Diagnostic, collate
from ..model.globs import key_of_file
from ..model.point import key_of
from .examine import Examination, Found, examine
from .in_use import InUse
from .processes import side_by_side
from .rule import Fleet, Rule

T = TypeVar("T")

_FEWEST_FILES = 20
"""For fewer, a process costs more than it saves."""


def examine_in_shares(
    workspace: Workspace,
    patterns: Sequence[str],
    paths: Sequence[str],
    rules: Sequence[Rule],
    processes: int,
    progress: Progress,
) -> Examination | None:
    """None leaves the work to one process: the selection is small, cannot be divided, or is at fault.

    The shares are about equal, so `progress` gets the points of this process's own.
    """
    # Nothing is read into the caller's workspace, so that it is untouched if it must do the work after all.
    source = PlainSource(workspace.revised(workspace.files, is_current=True))
    try:
        targets = [target_of(source.workspace, path) for path in dict.fromkeys(paths)]
        selected = source.files_by_choice(targets, patterns)
    except CompileError:
        return None
    files = list(dict.fromkeys(file for choice in selected for file in choice))
    count = min(processes, len(files) // _FEWEST_FILES)
    if count < 2:
        return None

    def examined(share: list[str], progress: Progress = iter) -> Examination:
        build = source.build(source.of_files(share), progress)
        return examine(Fleet(source.workspace, build), build.jobs, rules)

    own, *others = _dealt(files, count)
    parts = side_by_side(partial(examined, own, progress), [partial(examined, share) for share in others])
    if parts is None:
        return None
    whole = _Joiner(files).joined(parts)
    is_idle = [whole.in_use.keys.isdisjoint(map(key_of_file, choice)) for choice in selected]
    is_past_limit = len(whole.ids) > limits.POINTS or TOO_MANY_POINTS in whole.faults
    if is_past_limit or not whole.ids or (any(is_idle) and not targets):
        return None
    remarks = [source.reaches_nothing(target) for target, idle in zip(targets, is_idle, strict=False) if idle]
    return whole._replace(faults=collate([*whole.faults, *remarks]))


def _dealt(files: list[str], count: int) -> list[list[str]]:
    """Neighbours cost about the same. Each round starts one further on, since folders repeat a pattern."""
    shares: list[list[str]] = [[] for _ in range(count)]
    for index, file in enumerate(files):
        shares[(index + index // count) % count].append(file)
    return shares


class _Joiner:
    """Puts what the shares found in the order of the files. Within a file, one share has all, in order."""

    def __init__(self, files: list[str]) -> None:
        self._ranks = {key_of_file(file): rank for rank, file in enumerate(files)}

    def joined(self, parts: list[Examination]) -> Examination:
        sweeps = [sweep for part in parts for sweep in part.sweeps]
        uses_by_field = zip(*(part.in_use for part in parts), strict=True)
        return Examination(
            ids=self._ordered(id for part in parts for id in part.ids),
            faults=self._faults([fault for part in parts for fault in part.faults]),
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
        return next(map(self._rank, ids), len(self._ranks))

    def _rank(self, id: str) -> int:
        return self._ranks[key_of(id)]
