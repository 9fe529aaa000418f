"""From points to jobs. The stages run in one order: resolve, compose, select, bind, validate."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

from ..model.cluster import node_size
from ..model.diagnostics import CompileError, Diagnostic, collate, collecting, errors_in, reaching
from ..model.point import Point, RowPoint
from ..model.recipe import Recipe
from .job import Attempt, Job
from .plain.jobs import plain_job
from .plain.listing import PlainProject
from .plain.sharing import groups_of
from .resolve.points import eval_only
from .resolve.video import VideoPoint
from .row_job import completed, idle_faults, listed_videos, read_recipes, row_job
from .srtctl.verdict import LoadVerdict
from .workspace import Workspace

Progress = Callable[[Sequence[Point]], Iterable[Point]]
"""Wraps the points as they are compiled, to show how far a run is."""

_BATCH = 32
"""How many rows are compiled together. A run can show progress, or be stopped, only between batches."""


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
        _ = workspace.settings  # their faults are reported even if no point is selected
    if workspace.is_plain:
        jobs = _plain_jobs(workspace, progress(points), faults)
    else:
        rows = [point for point in points if not isinstance(point, VideoPoint)]
        jobs = _row_jobs(workspace, progress(rows), faults)
    return Build(points, jobs, collate(_without_repeated_warnings(faults)))


def _plain_jobs(workspace: Workspace, points: Iterable[Point], faults: list[Diagnostic]) -> list[Job]:
    """The jobs that srtctl would load. The points of a sweep share a verdict where they can."""
    unchecked: list[Job] = []
    for point in points:
        job, diagnostics = plain_job(workspace, point, None, ())
        faults += reaching(diagnostics, point.id)
        if job:
            unchecked.append(job)
    verdicts: dict[Job, LoadVerdict] = {}
    for sweep in groups_of(unchecked):
        for verdict, group in sweep.map(_verdict):
            faults += reaching(verdict.faults, *group.ids)
            verdicts |= dict.fromkeys(group.jobs, verdict)
    return [accepted for job in unchecked if (accepted := _if_accepted(job, verdicts[job]))]


def _row_jobs(workspace: Workspace, points: Iterable[Point], faults: list[Diagnostic]) -> list[Job]:
    """The jobs of a master's rows."""
    rows = (point for point in points if isinstance(point, RowPoint))
    jobs: list[Job] = []
    while batch := list(islice(rows, _BATCH)):
        jobs += _batch_jobs(workspace, batch, faults)
    return jobs


def _batch_jobs(workspace: Workspace, rows: list[RowPoint], faults: list[Diagnostic]) -> list[Job]:
    """Take the rows through one stage at a time, which is faster than one row at a time through them all."""
    for row in rows:
        read_recipes(workspace, row)
    faults_of: dict[str, list[Diagnostic]] = {row.id: [] for row in rows}  # to report in the rows' order
    ready = [point for row in rows if (point := completed(workspace, row, faults_of[row.id]))]
    unchecked = [row_job(workspace, point, None, ()) for point in ready]
    attempts = [_validated(point, attempt) for point, attempt in zip(ready, unchecked, strict=True)]
    for point, attempt in zip(ready, attempts, strict=True):
        faults_of[point.id] += [*attempt.diagnostics, *reaching(idle_faults(workspace, point), point.id)]
    faults += chain.from_iterable(faults_of.values())
    return [attempt.job for attempt in attempts if attempt.job]


def attempt_job(
    workspace: Workspace, point: Point, cluster: str | None = None, overrides: Sequence[str] = ()
) -> Attempt:
    """Compile one point. Its faults are returned, not raised."""
    if isinstance(point, VideoPoint):
        return Attempt(None, reaching([point.skipped("error")], point.id))
    if isinstance(point, RowPoint):
        return _validated(point, row_job(workspace, point, cluster, overrides))
    return _validated(point, plain_job(workspace, point, cluster, overrides))


def _validated(point: Point, attempt: Attempt) -> Attempt:
    """The attempt with srtctl's verdict on its job."""
    job, faults = attempt
    if job:
        verdict = _verdict(job)
        job, faults = _if_accepted(job, verdict), faults + verdict.faults
    return Attempt(job, reaching(faults, point.id))


def eval_job(workspace: Workspace, point: Point, faults: list[Diagnostic]) -> Job | None:
    """The point's eval-only job, if it has an eval recipe that compiles. Its faults are added to `faults`."""
    evaluation = eval_only(point) if isinstance(point, RowPoint) else None
    if evaluation is None:
        return None
    job, diagnostics = attempt_job(workspace, evaluation)
    faults += diagnostics
    return job


def compile_evals(workspace: Workspace, build: Build, faults: list[Diagnostic]) -> list[Job]:
    """The eval-only jobs of a build's points."""
    return [job for point in build.points if (job := eval_job(workspace, point, faults))]


def _verdict(job: Job) -> LoadVerdict:
    """Whether srtctl would load the job's recipe."""
    try:
        return job.workspace.judge.recipe(Recipe(job.loaded, node_size(job.clusters)))
    except CompileError as error:  # a fault of the settings or the checkout
        return LoadVerdict(error.diagnostics)


def _if_accepted(job: Job, verdict: LoadVerdict) -> Job | None:
    """The job with srtctl's doubts, unless srtctl would refuse it."""
    if errors_in(verdict.faults):
        return None
    return replace(job, doubts=verdict.doubts) if verdict.doubts else job


def _without_repeated_warnings(diagnostics: list[Diagnostic]) -> Iterator[Diagnostic]:
    """What one point only warns of may stop another. It is then reported once, as the error."""
    errors = {(error.file, error.line, error.column, error.message) for error in errors_in(diagnostics)}
    for fault in diagnostics:
        if fault.severity == "error" or (fault.file, fault.line, fault.column, fault.message) not in errors:
            yield fault
