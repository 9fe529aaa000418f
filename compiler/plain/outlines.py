"""Doing a piece of work once for all the points of a sweep that it cannot tell apart.

An outline is a job in which some of the sweep's parameters are blanks. Work that ends without reading a blank
has the same result for every value of it. Work that reads one starts again with that parameter filled in.
So a rule about the image runs once for a sweep of 256 points, and one about `tp` and `pp` runs 16 times.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

from ..job import Job, Workload
from ..model.blank import Blank, BlankRead
from ..model.point import Point
from ..model.tree import Node
from .points import PlainPoint

T = TypeVar("T")

_FEWEST_POINTS = 6
"""In a smaller sweep, starting again costs more than sharing saves."""


class Outlines:
    """Any jobs, with those of each sweep kept together."""

    def __init__(self, jobs: Iterable[Job]) -> None:
        batches: dict[object, list[Job]] = defaultdict(list)
        for job in jobs:
            point = job.point
            is_as_expanded = isinstance(point, PlainPoint) and job.tree is point.tree
            batches[(_point(job).origin, *job.doubts) if is_as_expanded else job].append(job)
        self._parts: list[_Group | _Sweep] = []
        for members in batches.values():
            if len(members) >= _FEWEST_POINTS:
                self._parts.append(_Sweep(members))
            else:
                self._parts += [_Group([job]) for job in members]

    def map(self, work: Callable[[Job], T]) -> Iterator[tuple[T, list[str]]]:
        """The results of `work`, each with the ids of the jobs that it holds for.

        `work` must have done all its reading when it returns, and must have no other effect than on caches.
        """
        for part in self._parts:
            if isinstance(part, _Group):
                yield work(part.jobs[0]), part.ids
            else:
                yield from part.map(work)


class _Group:
    """Jobs that agree on every parameter but the `unfilled` ones."""

    def __init__(self, jobs: list[Job], unfilled: frozenset[str] = frozenset()) -> None:
        self.jobs = jobs
        self.ids = [job.point.id for job in jobs]
        self._unfilled = unfilled

    @cached_property
    def outline(self) -> Job:
        first = self.jobs[0]
        if len(self.jobs) == 1:
            return first
        point = _point(first)
        tree = point.origin.tree(
            {name: node for name, node in point.sweep.items() if name not in self._unfilled}
        )
        return replace(
            first,
            point=Point(point.id, point.config_key, Blank(tree, self._unfilled)),
            tree=tree,
            template=tree,
            with_defaults=point.site.with_defaults(tree),
            model=self._common([job.model for job in self.jobs]),
            image=self._common([job.image for job in self.jobs]),
            workload=self._workload([job.workload for job in self.jobs if job.workload]),
        )

    def _common(self, nodes: Sequence[Node | None]) -> Node:
        """The node that all the jobs have, or else a blank."""
        first = nodes[0]
        if first and all(node is first or (node and node.value == first.value) for node in nodes):
            return first
        return Blank(first or self.jobs[0].tree, self._unfilled)

    def _workload(self, workloads: list[Workload]) -> Workload:
        first = workloads[0]
        if all(workload is first for workload in workloads):
            return first
        isl, osl = [workload.isl for workload in workloads], [workload.osl for workload in workloads]
        return Workload(
            first.agentic,
            self._common(isl) if any(isl) else None,
            self._common(osl) if any(osl) else None,
            [Blank(self.jobs[0].tree, self._unfilled)],
        )


class _Sweep:
    """The jobs of one sweep, grouped by whichever parameters a piece of work turns out to read."""

    def __init__(self, jobs: list[Job]) -> None:
        self._jobs = jobs
        axes = _point(jobs[0]).origin.axes
        self._varying = frozenset(name for name, values in axes.items() if len(values) > 1)
        self._groups: dict[frozenset[str], list[_Group]] = {}

    def map(self, work: Callable[[Job], T]) -> list[tuple[T, list[str]]]:
        filled: frozenset[str] = frozenset()
        while True:
            try:
                return [(work(group.outline), group.ids) for group in self._grouped_by(filled)]
            except BlankRead as read:
                filled |= read.parameters

    def _grouped_by(self, filled: frozenset[str]) -> list[_Group]:
        if filled not in self._groups:
            names = sorted(filled)
            alike: dict[tuple[Node, ...], list[Job]] = defaultdict(list)
            for job in self._jobs:
                values = _point(job).sweep
                alike[tuple([values[name] for name in names])].append(job)
            self._groups[filled] = [_Group(jobs, self._varying - filled) for jobs in alike.values()]
        return self._groups[filled]


def _point(job: Job) -> PlainPoint:
    assert isinstance(job.point, PlainPoint)
    return job.point
