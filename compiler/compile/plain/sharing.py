"""Doing a piece of work once for all the points of a sweep that it cannot tell apart.

An outline is a job in which some of the sweep's parameters are blanks. Work that ends without reading a blank
has the same result for every value of it. Work that reads one starts again with that parameter filled in.
So a rule about the image runs once for a sweep of 256 points, and one about `tp` and `pp` runs 16 times.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import TypeVar

from ...model.blank import Blank, BlankRead
from ...model.diagnostics import locate
from ...model.memo import cached_property
from ...model.point import Point
from ...model.tree import Node
from ...model.values import grouped
from ..job import Job, Workload
from .points import PlainPoint

T = TypeVar("T")

_FEWEST_POINTS = 6
"""In a smaller sweep, starting again costs more than sharing saves."""


def groups_of(jobs: Iterable[Job]) -> list[SweepGroup]:
    """A group for each sweep, and one for every other job."""
    groups = []
    for members in grouped(jobs, _kinship).values():
        if len(members) >= _FEWEST_POINTS:
            axes = _point(members[0]).origin.axes
            groups.append(SweepGroup(members, frozenset(name for name in axes if len(axes[name]) > 1)))
        else:
            groups += [SweepGroup([job]) for job in members]
    return groups


def _kinship(job: Job) -> object:
    """What jobs must have in common to share an outline: all that a rule can see without reading a blank."""
    if not (isinstance(job.point, PlainPoint) and job.tree is job.point.tree and job.workload):
        return job
    load = job.workload
    return job.point.origin, load.isl is None, load.osl is None, len(load.concurrencies)


class SweepGroup:
    """Jobs that differ only in the `unfilled` parameters of their sweep."""

    def __init__(self, jobs: list[Job], unfilled: frozenset[str] = frozenset()) -> None:
        self.jobs = jobs
        self.ids = [job.point.id for job in jobs]
        self._unfilled = unfilled
        self._splits: dict[frozenset[str], list[SweepGroup]] = {frozenset(): [self]}

    def map(self, work: Callable[[Job], T]) -> list[tuple[T, SweepGroup]]:
        """The results of `work`, each with the jobs that it holds for.

        `work` must have done all its reading when it returns, and must have no other effect than on caches.
        """
        if len(self.jobs) == 1:
            return [(work(self.jobs[0]), self)]
        filled: frozenset[str] = frozenset()
        while True:
            try:
                return [(work(group._outline), group) for group in self._split_by(filled)]
            except BlankRead as read:
                filled |= read.parameters

    def _split_by(self, filled: frozenset[str]) -> list[SweepGroup]:
        if filled not in self._splits:
            values_of = itemgetter(*filled)
            alike: dict[object, list[Job]] = defaultdict(list)
            for job in self.jobs:
                alike[values_of(_point(job).sweep)].append(job)
            self._splits[filled] = [SweepGroup(jobs, self._unfilled - filled) for jobs in alike.values()]
        return self._splits[filled]

    @cached_property
    def _outline(self) -> Job:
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
        """The node that all the jobs have, with one value at one place, or else a blank."""
        first = nodes[0]
        if first and all(node and _is_alike(node, first) for node in {*nodes} - {first}):
            return first
        return Blank(first or self.jobs[0].tree, self._unfilled)

    def _workload(self, workloads: list[Workload]) -> Workload:
        first = workloads[0]
        if len(set(map(id, workloads))) == 1:
            return first
        levels = zip(*(workload.concurrencies for workload in workloads), strict=True)
        return Workload(
            first.agentic,
            first.isl and self._common([workload.isl for workload in workloads]),
            first.osl and self._common([workload.osl for workload in workloads]),
            [self._common(level) for level in levels],
        )


def _is_alike(one: Node, other: Node) -> bool:
    return one.value == other.value and locate(one) == locate(other)


def _point(job: Job) -> PlainPoint:
    assert isinstance(job.point, PlainPoint)
    return job.point
