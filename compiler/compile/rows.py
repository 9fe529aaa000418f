"""The rows of a project's masters, as its source of jobs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, islice

from ..files.read.layout import CLUSTERS
from ..model.diagnostics import CompileError, Diagnostic, errors_in, fault, reaching
from ..model.point import Point, RowPoint
from .job import Attempt, Job
from .load.master_rules import REFERENCES, has_own_launcher, rows
from .load.recipes import split_reference
from .resolve.expand import count
from .resolve.video import VideoPoint
from .row_job import completed, idle_faults, listed_videos, read_recipes, row_job
from .source import Build, JobSource, NamedPath, PointSelection, Progress, Unfinished, validated

_BATCH = 32
"""How many rows are compiled together. A run can show progress, or be stopped, only between batches."""


class RowSource(JobSource):
    def keys(self, patterns: Sequence[str] = ()) -> list[str]:
        return self.workspace.masters.matching(patterns)

    def select(self, patterns: Sequence[str] = ()) -> PointSelection:
        selection = self._expanded(patterns)
        listed_videos(self.workspace, patterns, selection.diagnostics)
        return selection

    def listed(self, patterns: Sequence[str] = ()) -> PointSelection:
        points, faults, unfinished = self._expanded(patterns)
        sound = [whole for row in _rows(points) if (whole := completed(self.workspace, row, faults))]
        return PointSelection([*sound, *listed_videos(self.workspace, patterns, faults)], faults, unfinished)

    def never_compiled(self, patterns: Sequence[str] = ()) -> Sequence[Point]:
        return self.workspace.resolver.video_points(patterns)

    def _expanded(self, patterns: Sequence[str]) -> PointSelection:
        """The points of the matching entries' rows. No recipe is read."""
        masters = self.workspace.masters
        points, faults = self.workspace.resolver.select(patterns)
        expanded = Counter(point.config_key for point in points)

        def hides_points(key: str) -> bool:
            entry = masters.entries[key]
            if masters.faults(key):
                return True
            return not has_own_launcher(entry) and expanded[key] < sum(map(count, rows(entry)))

        unlisted = frozenset(filter(hides_points, self.keys(patterns)) if errors_in(faults) else ())
        unfinished = Unfinished(unlisted_keys=unlisted, may_hide_keys=bool(errors_in(masters.diagnostics)))
        return PointSelection(points, faults, unfinished)

    def find(self, point_id: str) -> Point:
        """No other point's recipe is read."""
        faults: list[Diagnostic] = []
        point = completed(self.workspace, self.workspace.resolver.find(point_id), faults)
        if point is None:
            raise CompileError(faults)
        return point

    def job(self, point: Point, cluster: str | None = None, overrides: Sequence[str] = ()) -> Attempt:
        if isinstance(point, VideoPoint):
            return Attempt(None, reaching([point.skipped("error")], point.id))
        row = point if isinstance(point, RowPoint) else self.find(point.id)
        assert isinstance(row, RowPoint)
        return validated(row, row_job(self.workspace, row, cluster, overrides))

    def jobs(self, points: Iterable[Point], faults: list[Diagnostic]) -> list[Job]:
        waiting, jobs = iter(_rows(points)), list[Job]()
        while batch := list(islice(waiting, _BATCH)):
            jobs += self._batch_jobs(batch, faults)
        return jobs

    def _batch_jobs(self, batch: list[RowPoint], faults: list[Diagnostic]) -> list[Job]:
        """Take the rows through one stage at a time, which is faster than one row through them all."""
        workspace = self.workspace
        for row in batch:
            read_recipes(workspace, row)
        faults_of: dict[str, list[Diagnostic]] = {row.id: [] for row in batch}  # to report in the rows' order
        ready = [point for row in batch if (point := completed(workspace, row, faults_of[row.id]))]
        unchecked = [row_job(workspace, point, None, ()) for point in ready]
        attempts = [validated(point, attempt) for point, attempt in zip(ready, unchecked, strict=True)]
        for point, attempt in zip(ready, attempts, strict=True):
            faults_of[point.id] += [*attempt.diagnostics, *reaching(idle_faults(workspace, point), point.id)]
        faults += chain.from_iterable(faults_of.values())
        return [attempt.job for attempt in attempts if attempt.job]

    def reached_by(
        self, targets: Sequence[NamedPath], patterns: Sequence[str], progress: Progress
    ) -> tuple[Build, list[NamedPath]]:
        """A row names its master and its recipe, but only compiling shows its variant, fragments and cluster.

        So every row that may be reached is compiled, and the build is then cut down to those that are.
        """
        selection = self._expanded(patterns)
        shared = [target for target in targets if self._is_shared(target)]
        candidates = [
            row for row in selection.points if shared or any(_mentions(row, target) for target in targets)
        ]
        candidate_ids = {row.id for row in candidates}
        build = self.build(selection._replace(points=candidates), progress)
        jobs = {job.point.id: job for job in build.jobs}

        selected: set[str] = set()
        empty_targets = []
        for target in targets:
            if target.has_settings:
                reached = candidate_ids
            else:
                reached = {row.id for row in candidates if _is_selected(row, jobs, target)}
                if target in shared:
                    reached |= target.ids_reached(self.workspace) & candidate_ids
            if not reached:
                empty_targets.append(target)
            selected |= reached
        return _restricted(build, selected), empty_targets

    def reaches_nothing(self, target: NamedPath) -> Diagnostic:
        return fault("path", f"{target.path or 'the project'} reaches no selected job", severity="warning")

    def _is_shared(self, target: NamedPath) -> bool:
        """Whether the target takes in a file that a row may depend on without naming it."""
        layout = self.workspace.layout
        places = [
            layout.fragments,
            layout.acceptance,
            CLUSTERS,
            self.workspace.runners_path or layout.runners,
        ]
        return target.has_settings or any(map(target.overlaps, filter(None, places)))


def _rows(points: Iterable[Point]) -> Iterable[RowPoint]:
    return (point for point in points if isinstance(point, RowPoint))


def _references(row: Point) -> list[tuple[str, str | None]]:
    """The file and selector of the row's recipe, and of its eval recipe if it has one."""
    return [split_reference(reference) for reference in filter(None, map(row.read, REFERENCES))]


def _mentions(row: Point, target: NamedPath) -> bool:
    """Whether the target holds the row's master or one of its recipes."""
    return target.holds(row.fields.source.file) or any(target.holds(file) for file, _ in _references(row))


def _is_selected(row: Point, jobs: dict[str, Job], target: NamedPath) -> bool:
    """As `_mentions`, and with a selector, whether the row uses one of its variants or may do so."""
    if target.variants is None:
        return _mentions(row, target)
    references = _references(row)
    if row.id in jobs:
        composition = jobs[row.id].composition
        references[0] = composition.recipe.file, composition.variant.name
    return any(
        target.selects(file, variant) or (target.holds(file) and variant is None)
        for file, variant in references
    )


def _restricted(build: Build, ids: set[str]) -> Build:
    """A build cut down to these points. A fault that belongs to no point stays."""
    faults = [
        replace(diagnostic, points=tuple(id for id in diagnostic.points if id in ids))
        for diagnostic in build.diagnostics
        if not diagnostic.points or not ids.isdisjoint(diagnostic.points)
    ]
    points = [point for point in build.points if point.id in ids]
    jobs = [job for job in build.jobs if job.point.id in ids]
    return Build(points, jobs, faults, build.unfinished._replace(ids=build.unfinished.ids & ids))
