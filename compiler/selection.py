"""Which jobs a path reaches: a recipe, `file:selector`, a folder, or any other file of the project."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from .catalog.store import FOLDER as CATALOG
from .compile import Build, Progress, build_points
from .diagnostics import Diagnostic, collate, collecting, errors_in, failure, fault, suggest
from .job import Job
from .load.layout import BASELINE, CLUSTERS, REFUSALS, SETTINGS
from .load.master_rules import REFERENCES
from .load.recipes import split_reference
from .load.selectors import selected_variants
from .model.point import Point
from .plain.discovery import candidate_files, is_project_file
from .plain.project import Listing, PlainProject, matches_key
from .workspace import Workspace


@dataclass(frozen=True)
class Target:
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


def build_reached(
    workspace: Workspace, paths: Sequence[str], patterns: Sequence[str] = (), progress: Progress = iter
) -> Build:
    """Compile the points that the paths reach, among those of the matching entries.

    Paths are from the project's root. For a recipe or a master, no other recipe is read.
    """
    faults: list[Diagnostic] = []
    targets = []
    for path in dict.fromkeys(paths):
        with collecting(faults):
            targets.append(target_of(workspace, path))
    reach = _plain_reach if workspace.is_plain else _row_reach
    build, idle = reach(workspace, targets, patterns, progress)
    faults += build.diagnostics
    nothing_checked = not (build.points or errors_in(faults))
    reason = "holds no srt-slurm job" if workspace.is_plain else "reaches no selected point"
    for target in idle:
        message = f"{target.path or 'the project'} {reason}"
        if nothing_checked:
            faults.append(fault("path", message))
        else:  # as with `infx check *.yaml`
            faults.append(fault("path", message, severity="note" if workspace.is_plain else "warning"))
    return build._replace(diagnostics=collate(faults))


def target_of(workspace: Workspace, text: str) -> Target:
    """Raises if there is no such file, folder or variant."""
    path = "" if text == "." else text
    if not path or workspace.is_folder(path):
        return Target(path, is_folder=True)
    if workspace.has_file(path):
        return Target(path, is_folder=False)
    file, _, selector = path.rpartition(":")
    if file and workspace.has_file(file):
        names = selected_variants(workspace.recipes.load(file), selector)
        return Target(file, is_folder=False, variants=frozenset(names))
    neighbours = workspace.files.names((file or path).rpartition("/")[0])
    raise failure("path", f"there is no file or folder {file or path}", fix=suggest(file or path, neighbours))


def _reaches_all(workspace: Workspace, target: Target) -> bool:
    settings = [
        SETTINGS,
        BASELINE,
        CATALOG,
        REFUSALS,
        *([workspace.srtslurm_path] if workspace.is_plain else []),
    ]
    return any(map(target.overlaps, settings))


def _ids_reached(workspace: Workspace, target: Target) -> set[str]:
    """By the graph, which holds the points that have been compiled or, in a plain project, listed."""
    files = workspace.files.names(target.path, recursive=True) if target.is_folder else [target.path]
    return {id for file in files for id in workspace.graph.points_reached_by(file)}


def _plain_reach(
    workspace: Workspace, targets: list[Target], patterns: Sequence[str], progress: Progress
) -> tuple[Build, list[Target]]:
    listings, idle = [], []
    for target in targets:
        own = _listings(workspace, target, patterns)
        listings += own
        if not any(listing.points or errors_in(listing.diagnostics) for listing in own):
            idle.append(target)
    return build_points(workspace, *workspace.shared(PlainProject).joined(listings), progress=progress), idle


def _listings(workspace: Workspace, target: Target, patterns: Sequence[str]) -> list[Listing]:
    project = workspace.shared(PlainProject)

    def listed(files: list[str]) -> list[Listing]:
        return [project.listing(file) for file in files if not patterns or matches_key(patterns, file)]

    if _reaches_all(workspace, target):
        return listed(candidate_files(workspace))
    if target.overlaps(workspace.layout.fragments):
        listings, ids = listed(candidate_files(workspace)), _ids_reached(workspace, target)
        return [_narrowed(listing, ids, target) for listing in listings]
    if target.is_folder:
        return listed(candidate_files(workspace, target.path))
    listings = [] if is_project_file(workspace, target.path) else listed([target.path])
    if target.variants is None or not listings:
        return listings
    if target.variants == {"base"}:
        return [project.listing(target.path, "base")]
    points = [point for point in listings[0].points if point.composition.variant.name in target.variants]
    faults = listings[0].diagnostics
    if {point.composition.variant.name for point in points} == target.variants:  # then they are others'
        faults = [replace(other, severity="warning") for other in faults]
    return [Listing(points, faults)]


def _narrowed(listing: Listing, ids: set[str], target: Target) -> Listing:
    return Listing(
        [point for point in listing.points if point.id in ids],
        [diagnostic for diagnostic in listing.diagnostics if target.holds(diagnostic.file)],
    )


def _row_reach(
    workspace: Workspace, targets: list[Target], patterns: Sequence[str], progress: Progress
) -> tuple[Build, list[Target]]:
    """A row says which master and recipe it uses. Its variant, fragments and cluster show in compiling."""
    rows, faults = workspace.resolver.select(patterns)
    shared = [target for target in targets if _is_shared(workspace, target)]
    possible = [row for row in rows if shared or any(_may_name(row, target) for target in targets)]
    build = build_points(workspace, possible, faults, progress)
    jobs = {job.point.id: job for job in build.jobs}

    ids: set[str] = set()
    idle = []
    for target in targets:
        own = {row.id for row in possible if _reaches_all(workspace, target) or _uses(row, jobs, target)}
        if target in shared:
            own |= _ids_reached(workspace, target) & {row.id for row in possible}
        if not own:
            idle.append(target)
        ids |= own
    return _restricted(build, ids), idle


def _is_shared(workspace: Workspace, target: Target) -> bool:
    layout = workspace.layout
    places = [layout.fragments, layout.acceptance, CLUSTERS, workspace.runners_path or layout.runners]
    return _reaches_all(workspace, target) or any(map(target.overlaps, filter(None, places)))


def _references(row: Point) -> list[tuple[str, str | None]]:
    return [split_reference(reference) for reference in filter(None, map(row.read, REFERENCES))]


def _may_name(row: Point, target: Target) -> bool:
    return target.holds(row.fields.source.file) or any(target.holds(file) for file, _ in _references(row))


def _uses(row: Point, jobs: dict[str, Job], target: Target) -> bool:
    if target.variants is None:
        return _may_name(row, target)
    references = _references(row)
    if row.id in jobs:
        composition = jobs[row.id].composition
        references[0] = composition.recipe.file, composition.variant.name
    return any(
        target.selects(file, variant) or (target.holds(file) and variant is None)
        for file, variant in references
    )


def _restricted(build: Build, ids: set[str]) -> Build:
    faults = [
        replace(diagnostic, points=tuple(id for id in diagnostic.points if id in ids))
        for diagnostic in build.diagnostics
        if not diagnostic.points or not ids.isdisjoint(diagnostic.points)
    ]
    points = [point for point in build.points if point.id in ids]
    return Build(points, [job for job in build.jobs if job.point.id in ids], faults)
