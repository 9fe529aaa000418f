"""Plain recipes as a source of jobs. Nothing is bound: a job is its recipe as srtctl expands it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ...model.cluster import Cluster
from ...model.diagnostics import (
    Diagnostic,
    collecting,
    errors_in,
    failure,
    fault,
    raise_errors,
    reaching,
    suggest,
)
from ...model.globs import key_of_file, keys_matching
from ...model.point import Point
from ..bind.overrides import apply_overrides
from ..job import Attempt, Job
from ..source import (
    Build,
    JobSource,
    NamedPath,
    PointSelection,
    Progress,
    Unfinished,
    if_accepted,
    load_verdict,
    validated,
)
from ..srtctl.verdict import LoadVerdict
from ..workspace import Workspace
from .discovery import candidate_files, is_project_file
from .listing import Listing, PlainProject
from .points import PlainPoint, workload_of
from .sharing import groups_of


class PlainSource(JobSource):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._project = workspace.shared(PlainProject)

    def keys(self, patterns: Sequence[str] = ()) -> list[str]:
        listings = self._listed(candidate_files(self.workspace), patterns)
        return [key for key, listing in listings.items() if listing.points or errors_in(listing.diagnostics)]

    def select(self, patterns: Sequence[str] = ()) -> PointSelection:
        points, faults = self._project.select(patterns)
        faulty = self._listed(candidate_files(self.workspace), patterns) if errors_in(faults) else {}
        return PointSelection(points, faults, _unlisted(faulty.items()))

    def _listed(self, files: Iterable[str], patterns: Sequence[str]) -> dict[str, Listing]:
        """By config key, the points and faults of those files that match."""
        return {key_of_file(file): self._project.listing(file) for file in _matching(files, patterns)}

    def files_by_choice(self, targets: Sequence[NamedPath], patterns: Sequence[str]) -> list[list[str]]:
        """The files that each target selects, or without targets each pattern. None of them is parsed.

        The result is empty if only the recipes themselves can tell.
        """
        if not targets:
            files = candidate_files(self.workspace)
            return [_matching(files, [pattern]) for pattern in patterns] or [files]
        if not all(map(self._takes_whole_files, targets)):
            return []
        return [_matching(self._candidates(target), patterns) for target in targets]

    def of_files(self, files: Sequence[str]) -> PointSelection:
        """Every point of these files."""
        return self._joined(list(self._listed(files, ()).items()))

    def _joined(self, listings: list[tuple[str, Listing]]) -> PointSelection:
        points, faults = self._project.joined([listing for _, listing in listings])
        return PointSelection(points, faults, _unlisted(listings))

    def find(self, point_id: str) -> Point:
        return self._project.find(point_id)

    def job(self, point: Point, cluster: str | None = None, overrides: Sequence[str] = ()) -> Attempt:
        return validated(point, _attempt(self.workspace, point, cluster, overrides))

    def jobs(self, points: Iterable[Point], faults: list[Diagnostic]) -> list[Job]:
        """The points of a sweep share srtctl's verdict where they can."""
        unchecked: list[Job] = []
        for point in points:
            job, diagnostics = _attempt(self.workspace, point, None, ())
            faults += reaching(diagnostics, point.id)
            if job:
                unchecked.append(job)
        verdicts: dict[Job, LoadVerdict] = {}
        for sweep in groups_of(unchecked):
            for verdict, group in sweep.map(load_verdict):
                faults += reaching(verdict.faults, *group.ids)
                verdicts |= dict.fromkeys(group.jobs, verdict)
        return [accepted for job in unchecked if (accepted := if_accepted(job, verdicts[job]))]

    def reached_by(
        self, targets: Sequence[NamedPath], patterns: Sequence[str], progress: Progress
    ) -> tuple[Build, list[NamedPath]]:
        listings: list[tuple[str, Listing]] = []
        empty_targets = []
        for target in targets:
            reached = self._reached(target, patterns)
            listings += reached.items()
            if not any(listing.points or errors_in(listing.diagnostics) for listing in reached.values()):
                empty_targets.append(target)
        return self.build(self._joined(listings), progress), empty_targets

    def reaches_nothing(self, target: NamedPath) -> Diagnostic:
        """That is usual here, since `infx check *` names every file."""
        return fault("path", f"{target.path or 'the project'} holds no srt-slurm job", severity="note")

    def _reached(self, target: NamedPath, patterns: Sequence[str]) -> dict[str, Listing]:
        """By config key, the points and faults of each file that a target reaches."""
        listings = self._listed(self._candidates(target), patterns)
        if self._takes_whole_files(target):
            return listings
        if target.variants is None or target.overlaps(self.workspace.layout.fragments):
            # Only a recipe can tell which fragments it names, so all are listed first.
            ids = target.ids_reached(self.workspace)
            return {key: _with_only(listing, ids, target) for key, listing in listings.items()}
        if target.variants == {"base"}:
            return {key: self._project.listing(target.path, "base") for key in listings}
        return {key: _with_variants(listing, target.variants) for key, listing in listings.items()}

    def _candidates(self, target: NamedPath) -> list[str]:
        """The files that may hold what a target reaches."""
        workspace = self.workspace
        if self._bears_on_all(target) or target.overlaps(workspace.layout.fragments):
            return candidate_files(workspace)
        if target.is_folder:
            return candidate_files(workspace, target.path)
        return [] if is_project_file(workspace, target.path) else [target.path]

    def _takes_whole_files(self, target: NamedPath) -> bool:
        """Whether a target reaches every point of its candidates."""
        is_partial = target.variants is not None or target.overlaps(self.workspace.layout.fragments)
        return self._bears_on_all(target) or not is_partial

    def _bears_on_all(self, target: NamedPath) -> bool:
        return target.has_settings or target.overlaps(self.workspace.srtslurm_path)


def _matching(files: Iterable[str], patterns: Sequence[str]) -> list[str]:
    keys = {file: key_of_file(file) for file in files}
    matches = keys_matching(patterns, set(keys.values()))
    return [file for file, key in keys.items() if key in matches]


def _unlisted(listings: Iterable[tuple[str, Listing]]) -> Unfinished:
    keys = frozenset(key for key, listing in listings if errors_in(listing.diagnostics))
    return Unfinished(unlisted_keys=keys)


def _with_variants(listing: Listing, variants: frozenset[str]) -> Listing:
    """If all of these variants gave points, the file's faults are in others, and are only warnings."""
    points = [point for point in listing.points if point.composition.variant.name in variants]
    if {point.composition.variant.name for point in points} != variants:
        return Listing(points, listing.diagnostics)
    return Listing(points, [replace(diagnostic, severity="warning") for diagnostic in listing.diagnostics])


def _with_only(listing: Listing, ids: set[str], target: NamedPath) -> Listing:
    """A listing cut down to these points, and to the faults in the target's own files."""
    return Listing(
        [point for point in listing.points if point.id in ids],
        [diagnostic for diagnostic in listing.diagnostics if target.holds(diagnostic.file)],
    )


def _attempt(workspace: Workspace, point: Point, cluster: str | None, overrides: Sequence[str]) -> Attempt:
    """The job before srtctl's verdict on it."""
    project = workspace.shared(PlainProject)
    job, faults = None, list[Diagnostic]()
    with collecting(faults):
        own = point if isinstance(point, PlainPoint) and project.owns(point) else project.find(point.id)
        composition = own.composition
        faults += [repeat.diagnostic() for repeat in composition.repeats]
        raise_errors(composition.conflicts)
        tree = apply_overrides(own.tree, overrides, None) if overrides else own.tree
        model, image = project.site.names(tree)
        job = Job(
            workspace,
            own,
            composition,
            tree,
            template=tree,
            model=model,
            image=image,
            workload=workload_of(tree),
            clusters=_chosen(workspace, cluster),
            with_defaults=project.site.with_defaults(tree),
        )
    return Attempt(job, faults)


def _chosen(workspace: Workspace, cluster: str | None) -> list[Cluster]:
    if cluster is None:
        return []
    if cluster not in workspace.clusters.ids:
        fix = suggest(cluster, workspace.clusters.ids) or "leave --cluster out to use srtslurm.yaml"
        raise failure("cluster", f"the project has no cluster {cluster}", fix=fix)
    return [workspace.clusters[cluster]]
