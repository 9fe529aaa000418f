"""From points to jobs. The stages run in one order: resolve, compose, select, bind, validate."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from .diagnostics import CompileError, Diagnostic, collate, collecting, errors_in, raise_errors, reaching
from .job import Attempt, Job
from .model.cluster import node_size
from .model.point import Point, RowPoint
from .model.recipe import Recipe
from .plain.jobs import plain_job
from .plain.project import PlainProject
from .resolve.video import VideoPoint
from .row_job import completed, idle_faults, listed_videos, row_job
from .workspace import Workspace

Progress = Callable[[Sequence[Point]], Iterable[Point]]
"""Wraps the points as they are compiled, to show how far a run is."""


class Build(NamedTuple):
    points: Sequence[Point]
    """The selected points, whether or not they compile."""
    jobs: list[Job]
    diagnostics: list[Diagnostic]

    @property
    def failed(self) -> bool:
        return bool(errors_in(self.diagnostics))


def list_points(workspace: Workspace, patterns: Sequence[str] = ()) -> tuple[list[Point], list[Diagnostic]]:
    """The sound points of the matching entries, and the faults of the others. Nothing is bound."""
    if workspace.is_plain:
        points, faults = workspace.shared(PlainProject).select(patterns)
        return list(points), faults
    rows, faults = workspace.resolver.select(patterns)
    sound = [point for row in rows if (point := completed(workspace, row, faults))]
    return [*sound, *listed_videos(workspace, patterns, faults)], faults


def find_point(workspace: Workspace, point_id: str) -> Point:
    """One point by its id. No other point's recipe is read."""
    if workspace.is_plain:
        return workspace.shared(PlainProject).find(point_id)
    faults: list[Diagnostic] = []
    point = completed(workspace, workspace.resolver.find(point_id), faults)
    if point is None:
        raise CompileError(faults)
    return point


def build_jobs(workspace: Workspace, patterns: Sequence[str] = (), progress: Progress = iter) -> Build:
    """Compile the points of the matching entries, going on past every fault."""
    source = workspace.shared(PlainProject) if workspace.is_plain else workspace.resolver
    points, faults = source.select(patterns)
    if not workspace.is_plain:
        listed_videos(workspace, patterns, faults)
    return build_points(workspace, points, faults, progress)


def build_points(
    workspace: Workspace,
    points: Sequence[Point],
    earlier: Iterable[Diagnostic] = (),
    progress: Progress = iter,
) -> Build:
    """Compile these points. `earlier` holds the faults that were found in selecting them."""
    faults = list(earlier)
    with collecting(faults):
        _ = workspace.settings
    jobs: list[Job] = []
    for point in progress([point for point in points if not isinstance(point, VideoPoint)]):
        ready = completed(workspace, point, faults) if isinstance(point, RowPoint) else point
        if ready:
            job, diagnostics = attempt_job(workspace, ready)
            faults += diagnostics
            jobs += filter(None, [job])
        if isinstance(ready, RowPoint):
            faults += reaching(idle_faults(workspace, ready), ready.id)
    return Build(points, jobs, collate(_worst_of_each(faults)))


def attempt_job(
    workspace: Workspace, point: Point, cluster: str | None = None, overrides: Sequence[str] = ()
) -> Attempt:
    """Compile one point. Its faults are returned, not raised."""
    if isinstance(point, VideoPoint):
        return Attempt(None, reaching([point.skipped("error")], point.id))
    job = None
    if isinstance(point, RowPoint):
        unchecked, faults = row_job(workspace, point, cluster, overrides)
    else:
        unchecked, faults = plain_job(workspace, point, cluster, overrides)
    with collecting(faults):
        if unchecked:
            as_srtctl_reads = Recipe(unchecked.loaded, node_size(unchecked.clusters))
            verdict = workspace.judge.recipe(as_srtctl_reads)
            raise_errors(verdict.faults)
            faults += verdict.faults
            job = replace(unchecked, doubts=verdict.doubts) if verdict.doubts else unchecked
    return Attempt(job, reaching(faults, point.id))


def _worst_of_each(diagnostics: list[Diagnostic]) -> Iterator[Diagnostic]:
    """What one point only warns of may stop another. It is then reported once, as the error."""
    errors = {(error.file, error.line, error.column, error.message) for error in errors_in(diagnostics)}
    for fault in diagnostics:
        if fault.severity == "error" or (fault.file, fault.line, fault.column, fault.message) not in errors:
            yield fault
