"""Where a project's jobs come from: the rows of its masters, or its plain recipes.

`JobSource` is what the two have in common. `rows.py` and `plain/source.py` have one each, and
`build.source_of` chooses between them.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..catalog.flags.store import FOLDER as CATALOG
from ..files.read.layout import BASELINE, REFUSALS, SETTINGS
from ..model.cluster import node_size
from ..model.diagnostics import CompileError, Diagnostic, collate, collecting, errors_in, reaching
from ..model.point import Point, key_of
from ..model.recipe import Recipe
from .job import Attempt, Job
from .srtctl.verdict import LoadVerdict
from .workspace import Workspace

Progress = Callable[[Sequence[Point]], Iterable[Point]]
"""Wraps the points as they are compiled, to show how far a run is."""


class Unfinished(NamedTuple):
    """What did not fully compile, among what was selected. Nothing can be proved about it."""

    ids: frozenset[str] = frozenset()
    """The points that gave no job. Eval jobs are not part of a build."""
    unlisted_keys: frozenset[str] = frozenset()
    """The config keys with a fault that may hide some of their points."""
    may_hide_keys: bool = False
    """Whether a master file itself is at fault, so that there may be entries that nobody has seen."""

    @property
    def keys(self) -> frozenset[str]:
        """The config keys that lack some of their jobs."""
        return self.unlisted_keys | frozenset(map(key_of, self.ids))


class PointSelection(NamedTuple):
    """Points that are not compiled yet, and the faults that were found in listing them."""

    points: Sequence[Point]
    diagnostics: list[Diagnostic]
    unfinished: Unfinished = Unfinished()


class Build(NamedTuple):
    points: Sequence[Point]
    """The selected points, whether or not they compile."""
    jobs: list[Job]
    diagnostics: list[Diagnostic]
    unfinished: Unfinished = Unfinished()

    @property
    def failed(self) -> bool:
        return bool(errors_in(self.diagnostics))


class NamedPath(NamedTuple):
    """A path that the user named, from the project's root. The root itself is the empty path."""

    path: str
    is_folder: bool
    variants: frozenset[str] | None = None
    """The variants that its selector names, if it has one."""

    def holds(self, file: str) -> bool:
        return file == self.path or (self.is_folder and (not self.path or file.startswith(f"{self.path}/")))

    def overlaps(self, path: str) -> bool:
        """Whether it is, holds or lies in a file or folder."""
        return self.holds(path) or self.path.startswith(f"{path}/")

    def selects(self, file: str, variant: str | None) -> bool:
        return self.holds(file) and (self.variants is None or variant in self.variants)

    @property
    def has_settings(self) -> bool:
        """Whether it takes in a file that bears on every job of any project."""
        return any(map(self.overlaps, (SETTINGS, BASELINE, CATALOG, REFUSALS)))

    def ids_reached(self, workspace: Workspace) -> set[str]:
        """The points that depend on its files, among those that have been compiled or listed so far."""
        files = workspace.files.names(self.path, recursive=True) if self.is_folder else [self.path]
        return {id for file in files for id in workspace.graph.points_reached_by(file)}


class JobSource(ABC):
    """Lists, finds and compiles the points of one revision. No patterns means every config key."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    @abstractmethod
    def keys(self, patterns: Sequence[str] = ()) -> list[str]:
        """The config keys that match, whether or not they compile."""

    @abstractmethod
    def select(self, patterns: Sequence[str] = ()) -> PointSelection:
        """The points of the matching keys, for `build`."""

    def listed(self, patterns: Sequence[str] = ()) -> PointSelection:
        """The points of the matching keys as a matrix shows them. Nothing is bound."""
        return self.select(patterns)

    def never_compiled(self, patterns: Sequence[str] = ()) -> Sequence[Point]:
        """The points that are `listed`, but that infx makes no job of."""
        return ()

    @abstractmethod
    def find(self, point_id: str) -> Point:
        """One point by its id. Raises if there is none."""

    @abstractmethod
    def job(self, point: Point, cluster: str | None = None, overrides: Sequence[str] = ()) -> Attempt:
        """Compile one point. Its faults are returned, not raised."""

    @abstractmethod
    def jobs(self, points: Iterable[Point], faults: list[Diagnostic]) -> list[Job]:
        """As `job`, for many points and faster. Their faults are added to `faults`."""

    @abstractmethod
    def reached_by(
        self, targets: Sequence[NamedPath], patterns: Sequence[str], progress: Progress
    ) -> tuple[Build, list[NamedPath]]:
        """The build of the matching points that the targets reach, and the targets that reach none."""

    @abstractmethod
    def reaches_nothing(self, target: NamedPath) -> Diagnostic:
        """What to say of a target that reaches no point, when others do."""

    def build(self, selection: PointSelection, progress: Progress = iter) -> Build:
        """Compile the selected points, going on past every fault."""
        points, faults = selection.points, list(selection.diagnostics)
        with collecting(faults):
            _ = self.workspace.settings  # their faults are reported even if no point is selected
        jobs = self.jobs(progress(points), faults)
        failed = frozenset(point.id for point in points) - {job.point.id for job in jobs}
        diagnostics = collate(without_repeated_warnings(faults))
        return Build(points, jobs, diagnostics, selection.unfinished._replace(ids=failed))


def validated(point: Point, attempt: Attempt) -> Attempt:
    """The attempt with srtctl's verdict on its job."""
    job, faults = attempt
    if job:
        verdict = load_verdict(job)
        job, faults = if_accepted(job, verdict), faults + verdict.faults
    return Attempt(job, reaching(faults, point.id))


def load_verdict(job: Job) -> LoadVerdict:
    """Whether srtctl would load the job's recipe."""
    try:
        return job.workspace.judge.recipe(Recipe(job.loaded, node_size(job.clusters)))
    except CompileError as error:  # a fault of the settings or the checkout
        return LoadVerdict(error.diagnostics)


def if_accepted(job: Job, verdict: LoadVerdict) -> Job | None:
    """The job with srtctl's doubts, unless srtctl would refuse it."""
    if errors_in(verdict.faults):
        return None
    return replace(job, doubts=verdict.doubts) if verdict.doubts else job


def without_repeated_warnings(diagnostics: list[Diagnostic]) -> Iterator[Diagnostic]:
    """What one point only warns of may stop another. It is then reported once, as the error."""
    errors = {(error.file, error.line, error.column, error.message) for error in errors_in(diagnostics)}
    for fault in diagnostics:
        if fault.severity == "error" or (fault.file, fault.line, fault.column, fault.message) not in errors:
            yield fault
