"""From points to jobs. The stages run in one order: resolve, compose, select, bind, validate."""

from __future__ import annotations

from collections.abc import Sequence

from ..model.diagnostics import CompileError, Diagnostic
from ..model.point import Point, RowPoint
from .job import Attempt, Job
from .resolve.points import eval_only, id_with_part
from .source import Build as Build
from .source import JobSource
from .source import Progress as Progress
from .workspace import Workspace


def source_of(workspace: Workspace, *, rows: bool = False) -> JobSource:
    """A project has one kind of source, so it does not wait for the other to be imported."""
    if rows or not workspace.is_plain:
        from .rows import RowSource

        return RowSource(workspace)
    from .plain.source import PlainSource

    return PlainSource(workspace)


def list_points(workspace: Workspace, patterns: Sequence[str] = ()) -> tuple[list[Point], list[Diagnostic]]:
    """The sound points of the matching entries, and the faults of the others. Nothing is bound."""
    listed = source_of(workspace).listed(patterns)
    return list(listed.points), listed.diagnostics


def find_point(workspace: Workspace, point_id: str) -> Point:
    return source_of(workspace).find(point_id)


def named_point(workspace: Workspace, name: str) -> Point:
    """The point that someone means: by its id, or by a part that no other id has."""
    source = source_of(workspace)
    try:
        return source.find(name)
    except CompileError as error:
        if any(fault.rule != "point" for fault in error.diagnostics):
            raise
        whole_id = id_with_part(name, [point.id for point in source.select([]).points])
        if whole_id is None:
            raise
    return source.find(whole_id)


def build_jobs(workspace: Workspace, patterns: Sequence[str] = (), progress: Progress = iter) -> Build:
    """Compile the points of the matching entries, going on past every fault."""
    source = source_of(workspace)
    return source.build(source.select(patterns), progress)


def attempt_job(
    workspace: Workspace, point: Point, cluster: str | None = None, overrides: Sequence[str] = ()
) -> Attempt:
    """Compile one point. Its faults are returned, not raised."""
    # A job's variables describe a row even in a project that has no master.
    return source_of(workspace, rows=isinstance(point, RowPoint)).job(point, cluster, overrides)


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
