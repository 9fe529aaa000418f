"""Which jobs a path reaches: a recipe, `file:selector`, a folder, or any other file of the project."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..catalog.flags.store import FOLDER as CATALOG
from ..files.read.layout import BASELINE, CLUSTERS, REFUSALS, SETTINGS
from ..model.diagnostics import Diagnostic, collate, collecting, errors_in, failure, fault, suggest
from ..model.point import Point
from .build import Build, Progress, build_points
from .job import Job
from .load.master_rules import REFERENCES
from .load.recipes import split_reference
from .load.selectors import selected_variants
from .plain.discovery import candidate_files, is_project_file
from .plain.listing import Listing, PlainProject, matches_key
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
    build_for = _build_plain if workspace.is_plain else _build_rows
    build, empty_targets = build_for(workspace, targets, patterns, progress)
    faults += build.diagnostics
    nothing_checked = not (build.points or errors_in(faults))
    faults += [_empty_path(workspace, target, is_error=nothing_checked) for target in empty_targets]
    return build._replace(diagnostics=collate(faults))


def _empty_path(workspace: Workspace, target: Target, *, is_error: bool) -> Diagnostic:
    """Among other paths, one with no job is usual in a plain project: `infx check *` names every file."""
    name = target.path or "the project"
    if workspace.is_plain:
        return fault("path", f"{name} holds no srt-slurm job", severity="error" if is_error else "note")
    return fault("path", f"{name} reaches no selected point", severity="error" if is_error else "warning")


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
    """Whether the target takes in a file that bears on every job, such as the settings."""
    settings = [SETTINGS, BASELINE, CATALOG, REFUSALS]
    if workspace.is_plain:
        settings.append(workspace.srtslurm_path)
    return any(map(target.overlaps, settings))


def _ids_reached(workspace: Workspace, target: Target) -> set[str]:
    """The points that depend on the target's files, among those that have been compiled or listed so far."""
    files = workspace.files.names(target.path, recursive=True) if target.is_folder else [target.path]
    return {id for file in files for id in workspace.graph.points_reached_by(file)}


def _build_plain(
    workspace: Workspace, targets: list[Target], patterns: Sequence[str], progress: Progress
) -> tuple[Build, list[Target]]:
    """The build of the targets' plain recipes, and the targets that have none."""
    listings, empty_targets = [], []
    for target in targets:
        reached = _listings(workspace, target, patterns)
        listings += reached
        if not any(listing.points or errors_in(listing.diagnostics) for listing in reached):
            empty_targets.append(target)
    points, faults = workspace.shared(PlainProject).joined(listings)
    return build_points(workspace, points, faults, progress), empty_targets


def _listings(workspace: Workspace, target: Target, patterns: Sequence[str]) -> list[Listing]:
    """The points and faults of each plain recipe file that a target reaches."""
    project = workspace.shared(PlainProject)

    def listed(files: list[str]) -> list[Listing]:
        return [project.listing(file) for file in files if not patterns or matches_key(patterns, file)]

    if _reaches_all(workspace, target):
        return listed(candidate_files(workspace))
    if target.overlaps(workspace.layout.fragments):
        listings = listed(candidate_files(workspace))  # only a recipe can tell which fragments it names
        ids = _ids_reached(workspace, target)
        return [_with_only(listing, ids, target) for listing in listings]
    if target.is_folder:
        return listed(candidate_files(workspace, target.path))
    listings = [] if is_project_file(workspace, target.path) else listed([target.path])
    if target.variants is None or not listings:
        return listings
    if target.variants == {"base"}:
        return [project.listing(target.path, "base")]
    return [_with_variants(listings[0], target.variants)]


def _with_variants(listing: Listing, variants: frozenset[str]) -> Listing:
    """If all of these variants gave points, the file's faults are in others, and are only warnings."""
    points = [point for point in listing.points if point.composition.variant.name in variants]
    if {point.composition.variant.name for point in points} != variants:
        return Listing(points, listing.diagnostics)
    return Listing(points, [replace(diagnostic, severity="warning") for diagnostic in listing.diagnostics])


def _with_only(listing: Listing, ids: set[str], target: Target) -> Listing:
    """A listing cut down to these points, and to the faults in the target's own files."""
    return Listing(
        [point for point in listing.points if point.id in ids],
        [diagnostic for diagnostic in listing.diagnostics if target.holds(diagnostic.file)],
    )


def _build_rows(
    workspace: Workspace, targets: list[Target], patterns: Sequence[str], progress: Progress
) -> tuple[Build, list[Target]]:
    """The build of the master rows that the targets reach, and the targets that reach none.

    A row names its master and its recipe, but only compiling shows its variant, fragments and cluster.
    So every row that may be reached is compiled, and the build is then cut down to those that are.
    """
    rows, faults = workspace.resolver.select(patterns)
    shared = [target for target in targets if _is_shared(workspace, target)]
    candidates = [row for row in rows if shared or any(_mentions(row, target) for target in targets)]
    candidate_ids = {row.id for row in candidates}
    build = build_points(workspace, candidates, faults, progress)
    jobs = {job.point.id: job for job in build.jobs}

    selected: set[str] = set()
    empty_targets = []
    for target in targets:
        if _reaches_all(workspace, target):
            reached = candidate_ids
        else:
            reached = {row.id for row in candidates if _is_selected(row, jobs, target)}
            if target in shared:
                reached |= _ids_reached(workspace, target) & candidate_ids
        if not reached:
            empty_targets.append(target)
        selected |= reached
    return _restricted(build, selected), empty_targets


def _is_shared(workspace: Workspace, target: Target) -> bool:
    """Whether the target takes in a file that a row may depend on without naming it."""
    layout = workspace.layout
    places = [layout.fragments, layout.acceptance, CLUSTERS, workspace.runners_path or layout.runners]
    return _reaches_all(workspace, target) or any(map(target.overlaps, filter(None, places)))


def _references(row: Point) -> list[tuple[str, str | None]]:
    """The file and selector of the row's recipe, and of its eval recipe if it has one."""
    return [split_reference(reference) for reference in filter(None, map(row.read, REFERENCES))]


def _mentions(row: Point, target: Target) -> bool:
    """Whether the target holds the row's master or one of its recipes."""
    return target.holds(row.fields.source.file) or any(target.holds(file) for file, _ in _references(row))


def _is_selected(row: Point, jobs: dict[str, Job], target: Target) -> bool:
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
    return Build(points, [job for job in build.jobs if job.point.id in ids], faults)
