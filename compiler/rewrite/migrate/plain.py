"""Factoring a plain project: its recipes stay where they are, and name the fragments that they share."""

from __future__ import annotations

from pathlib import Path

from ...compile.build import Build, build_jobs
from ...compile.job import Job
from ...compile.launch.users_file import with_absolute_paths
from ...compile.plain.discovery import candidate_files
from ...compile.workspace import Workspace
from ...files.read.layout import BASELINE, CHANGELOG, CLUSTERS, NATIVE, SETTINGS, SRTSLURM
from ...model.diagnostics import Diagnostic, errors_in, failure, raise_errors, reaching
from ...model.globs import file_of_key
from .belongings import Belongings
from .differences import differences
from .draft import Draft, copies_of
from .factor import Factoring
from .findings import Remark, repeats
from .old import OldProject
from .proof import unproven
from .report import Migration, MigrationSummary, content_lines
from .srtctl import read_recipe


def factor_plain(old: OldProject) -> tuple[Migration, list[Job]]:
    """The new project, and the old jobs that it is proved for."""
    workspace = old.workspace
    build = build_jobs(workspace)
    jobs = _of_sound_files(build)
    if not jobs:
        raise_errors(build.diagnostics)
    copies = _copies(workspace) | old.copies
    factoring = Factoring({}, workspace, jobs)
    new = Draft(factoring.files, copies)
    if SRTSLURM in copies:
        new.copied[SRTSLURM] = workspace.srtslurm_path
    _prove(jobs, build_jobs(Workspace(new, sibling=workspace)))

    recipes = {job.composition.recipe.file: job.composition.recipe for job in jobs}
    texts = {path: workspace.reader.text(path).text for path in recipes}
    texts |= {part.file: part.root.source.text for job in jobs for part in job.composition.fragments}
    errors = errors_in(build.diagnostics)
    summary = MigrationSummary(
        entries=len(recipes),
        skipped=len({error.file for error in errors}),
        points=len(jobs),
        lines_before=content_lines(texts),
        lines_after=content_lines(texts | factoring.files),
        findings=[
            *([Remark("needs-generate", "infx generate --output-dir DIR")] if factoring.files else []),
            *(Remark("not-factored", each.message, (each.file, each.line, each.column)) for each in errors),
            *(
                each
                for file in recipes
                if file in factoring.files
                for each in repeats(recipes[file].document)
            ),
            *factoring.findings,
        ],
        is_plain=True,
    )
    return Migration(new, summary, copies), jobs


def lead_paths_back(
    old: OldProject, jobs: list[Job], belongings: Belongings, new: Draft, output: Path
) -> None:
    """Have each relative path lead to where it led, and raise unless that holds for every job."""
    before = {job: with_absolute_paths(job, old.root).plain for job in jobs}
    if all(tree == job.tree.plain for job, tree in before.items()):
        belongings.keep_for_plain_recipes([])
        return
    recipes = dict.fromkeys(job.composition.recipe.file for job in jobs)
    belongings.keep_for_plain_recipes([*recipes, *new.names(NATIVE.fragments, recursive=True)])
    after = {job.point.id: job for job in build_jobs(Workspace(new, sibling=old.workspace)).jobs}
    fix = "nothing was written; make that path an absolute one, and migrate again"
    for job, tree in before.items():
        moved = after.get(job.point.id)
        if moved is None or with_absolute_paths(moved, output).plain != tree:
            message = f"{job.point.id} has a relative path that would lead elsewhere from the new folder"
            raise failure("migrate", message, job.composition.recipe.base, fix=fix)


def _of_sound_files(build: Build) -> list[Job]:
    """The jobs of the files in which every variant compiles. An edit to any other file cannot be proved."""
    faulty = set(map(file_of_key, build.unfinished.keys))
    faulty |= {error.file for error in errors_in(build.diagnostics)}
    variants: dict[str, set[str | None]] = {}
    for job in build.jobs:
        variants.setdefault(job.composition.recipe.file, set()).add(job.composition.variant.name)
    return [
        job
        for job in build.jobs
        if (recipe := job.composition.recipe).file not in faulty
        and len(variants[recipe.file]) >= len(recipe.selectors)
    ]


def _copies(workspace: Workspace) -> dict[str, bytes]:
    files = workspace.files
    paths = [*candidate_files(workspace), SETTINGS, CHANGELOG, BASELINE]
    for folder in (NATIVE.fragments, CLUSTERS):
        paths += files.names(folder, recursive=True, suffixes=("",))
    copies = copies_of(files, [*paths, workspace.srtslurm_path])
    if workspace.srtslurm_path in copies:  # it may lie above the project, where the new one has none
        copies[SRTSLURM] = copies.pop(workspace.srtslurm_path)
    return copies


def _prove(before: list[Job], after: Build) -> None:
    """Raise unless every job is as it was, and as srtctl itself would have read it."""
    jobs = {job.point.id: job for job in after.jobs}
    faults: list[Diagnostic] = []
    compared = set()
    for old in before:
        recipe, new = old.composition.recipe, jobs.get(old.point.id)
        if new is None:
            reasons = (
                error.message for error in errors_in(after.diagnostics) if old.point.id in error.points
            )
            changes = [next(reasons, "a job was lost")]
        else:
            changes = list(map(str, differences(old.tree.plain, new.tree.plain)))
            if old.composition not in compared and not old.composition.fragments:
                compared.add(old.composition)
                as_read = read_recipe(recipe.root.source.text, old.composition.variant.name)
                changes += map(str, differences(as_read, new.composition.tree.plain))
        faults += reaching([unproven(change, recipe.base) for change in changes], old.point.id)
    raise_errors(faults)
