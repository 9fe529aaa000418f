"""Factoring a plain project: its recipes stay where they are, and name the fragments that they share."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from ...catalog.flags.store import FOLDER as CATALOG
from ...compile.build import Build, build_jobs
from ...compile.job import Job
from ...compile.plain.discovery import candidate_files
from ...compile.workspace import Workspace, open_folder
from ...files.read.layout import BASELINE, CHANGELOG, CLUSTERS, NATIVE, SETTINGS, SRTSLURM
from ...model.diagnostics import Diagnostic, errors_in, raise_errors, reaching
from ...model.globs import file_of_key
from .differences import differences
from .draft import Draft, copies_of
from .factor import Factoring
from .findings import Mention, Remark, repeats
from .old import not_among
from .proof import unproven
from .report import Migration, MigrationSummary, content_lines
from .srtctl import read_recipe


def factor_plain(folder: Path) -> Migration:
    root, workspace = open_folder(folder)
    build = build_jobs(workspace)
    jobs = _of_sound_files(build)
    if not jobs:
        raise_errors(build.diagnostics)
    copies = _copies(workspace)
    factoring = Factoring({}, workspace, jobs)
    _prove(jobs, build_jobs(Workspace(Draft(factoring.files, copies), sibling=workspace)))

    recipes = {job.composition.recipe.file for job in jobs}
    texts = {path: workspace.reader.text(path).text for path in recipes}
    texts |= {part.file: part.root.source.text for job in jobs for part in job.composition.fragments}
    faulty = list(_faults(build))
    summary = MigrationSummary(
        entries=len(recipes),
        skipped=len({finding.at.file for finding in faulty if finding.at}),
        points=len(jobs),
        lines_before=content_lines(texts),
        lines_after=content_lines(texts | factoring.files),
        findings=[
            *([Remark("needs-generate", "infx generate --output-dir DIR")] if factoring.files else []),
            *faulty,
            *_repeats(jobs, factoring),
            *(Remark("not-read", path) for path in not_among(root, copies)),
            *factoring.findings,
        ],
        is_plain=True,
    )
    return Migration(factoring.files, copies, summary)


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
    for folder in (NATIVE.fragments, CLUSTERS, CATALOG):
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


def _faults(build: Build) -> Iterator[Remark]:
    for error in errors_in(build.diagnostics):
        yield Remark("not-factored", error.message, Mention(error.file, error.line, error.column))


def _repeats(jobs: list[Job], factoring: Factoring) -> Iterator[Remark]:
    for recipe in dict.fromkeys(job.composition.recipe for job in jobs):
        if recipe.file in factoring.files:
            yield from repeats(recipe.document)
