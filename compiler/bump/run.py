"""Planning a bump: choose the jobs, draft the edits, prove them, and see what is left for a person."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..check.preview import idle_preview, previewed
from ..check.run import check, compile_evals
from ..compile import Build, Progress, build_jobs
from ..diagnostics import CompileError, Diagnostic, collate, errors_in, failure, fault, raise_errors, reaching
from ..emit.outline import Place
from ..job import Job
from ..load.layout import SETTINGS
from ..model.tree import KeyPath
from ..model.values import dotted
from ..review.comparison import Comparison, between_workspaces
from ..workspace import Workspace
from .changelog import append_entry
from .drafts import Drafts
from .images import recipe_images, set_entry_images
from .places import Sharing
from .proof import unexplained
from .renames import Rename, RenamePlan, changed_meanings, plan_renames

_ENGINE_RULES = ("engine-flag", "engine-variable")


@dataclass(frozen=True)
class Bump:
    """A plan that is proved, and not yet written."""

    before: dict[str, bytes]
    after: dict[str, bytes]
    """The contents of each file that changes."""
    renames: dict[Rename, int]
    """How many places each rename is written in."""
    left: list[Diagnostic]
    """What a person must decide."""
    unchecked: list[str]
    """The new images whose flags no table describes."""
    comparison: Comparison


def plan_bump(
    root: Path,
    workspace: Workspace,
    image: str | None,
    patterns: Sequence[str],
    progress: Progress = iter,
    only: Rename | None = None,
) -> Bump:
    """Without `image`, the selected jobs keep theirs and only have their flags renamed.

    With `only`, no other rename is made.
    """
    selected = build_jobs(workspace, patterns, progress)
    is_partial, workspace = bool(patterns or workspace.master_paths), workspace.with_every_master()
    build = (
        build_jobs(workspace) if is_partial else selected
    )  # an entry that is not selected may share a file
    raise_errors([*_stoppers(selected), *idle_preview(selected, image)])
    jobs, failed = _with_evals(workspace, build)
    ids = {job.point.id for job in selected.jobs}
    images = {job: new for job in jobs if job.point.id in ids and (new := _new_image(job, image))}
    sharing = Sharing(jobs, _unjudged_files(workspace, failed))

    plans, left = plan_renames(sharing, images), list(changed_meanings(images))
    plans = [plan for plan in plans if only in (None, plan.rename)]
    while True:
        drafts = _drafted(workspace, sharing, images, plans)
        edited = drafts.workspace()
        faults = list(unexplained(jobs, _with_evals(edited, build_jobs(edited))[0], images, plans))
        if not faults:
            break
        for plan in _culprits(plans, faults):
            plans.remove(plan)
            plan.left = [use for use in plan.uses if use.wants]
            left += plan.leftovers("renaming it would change what a job runs")
    for plan in plans:
        left += plan.leftovers("jobs whose image does not take that name share it")

    comparison = between_workspaces(root, workspace, edited)
    renames = {plan.rename: count for plan in plans if (count := len(plan.sites) + len(plan.additions) // 2)}
    if image:
        append_entry(drafts, workspace, comparison, sorted(set(images.values())), renames)
        keys = list(dict.fromkeys(job.point.config_key for job in images))
        left = _at_their_new_lines(left, edited) + list(_new_findings(workspace, edited, keys, left))
    after = drafts.contents
    before = {file: workspace.files.read(file) or b"" for file in after}
    return Bump(before, after, renames, collate(left), _unchecked(images), comparison)


def _stoppers(build: Build) -> list[Diagnostic]:
    """A pinned key is an error, but its job still compiles and can be compared."""
    return [error for error in errors_in(build.diagnostics) if error.rule != "bound-key"]


def _with_evals(workspace: Workspace, build: Build) -> tuple[list[Job], set[str]]:
    """Every job, and the ids of the points of which one does not compile."""
    faults: list[Diagnostic] = []
    jobs = [*build.jobs, *compile_evals(workspace, build, faults)]
    failed = {
        id
        for error in _stoppers(build) + errors_in(faults)
        for id in error.points
        if error.rule != "bound-key"
    }
    return jobs, failed


def _new_image(job: Job, image: str | None) -> str | None:
    """None for a job of another engine than the image's."""
    if image is None:
        return str(job.image.value)
    bumped = previewed(job, image)
    if bumped is not job and ":" not in image and ":" not in job.image.value:
        message = "this image has no tag to replace"
        raise failure("bump", message, job.image, fix="give the new image's whole name")
    return None if bumped is job else str(bumped.image.value)


def _unjudged_files(workspace: Workspace, failed: set[str]) -> set[str]:
    """The recipes and fragments that an entry may reach which does not compile."""
    files = {
        file for file in workspace.graph.files if failed and failed & workspace.graph.points_reached_by(file)
    }
    masters = None if workspace.is_plain else workspace.masters
    broken = [entry for key, entry in masters.entries.items() if masters.faults(key)] if masters else []
    if broken or (masters and errors_in(masters.diagnostics)):
        folders = [f"/{entry.read('srt-recipe-dir')}/" for entry in broken]
        for file in workspace.graph.files:
            if file.startswith(f"{workspace.layout.fragments}/") or any(folder in file for folder in folders):
                files.add(file)
    return files - {SETTINGS}


def _drafted(
    workspace: Workspace, sharing: Sharing, images: Mapping[Job, str], plans: list[RenamePlan]
) -> Drafts:
    names: dict[str, dict[Place, str]] = defaultdict(dict)
    values: dict[str, dict[KeyPath, Any]] = defaultdict(dict)
    for plan in plans:
        for site in plan.sites:
            names[site.file][site.line, site.column] = plan.rename.new
    additions = [addition for plan in plans for addition in plan.additions.items()]
    for (file, path), value in (*additions, *recipe_images(sharing, images)):
        values[file][path] = value

    drafts = Drafts(workspace)
    for file, by_place in names.items():  # first, while the places are still those of the saved file
        drafts.rename(file, by_place)
    for file, by_path in values.items():
        drafts.assign(file, by_path)
    set_entry_images(drafts, images)
    return drafts


def _culprits(plans: list[RenamePlan], faults: list[tuple[Job, KeyPath]]) -> list[RenamePlan]:
    """The renames to give up. If none explains a fault, the image itself is the cause, which is raised."""
    culprits = [
        plan
        for plan in plans
        if any(
            path[-1] in plan.rename if path else job in {use.job for use in plan.uses} for job, path in faults
        )
    ]
    if culprits:
        return culprits
    fix = "nothing was written; infx check --image shows what the image does to these jobs"
    raise CompileError(
        error
        for job, path in faults
        for error in reaching(
            [fault("bump", _too_much(path), job.tree.nearest(*path), fix=fix)], job.point.id
        )
    )


def _too_much(path: KeyPath) -> str:
    return (
        f"the bump would also change {dotted(path)}" if path else "after the bump, this job would not compile"
    )


def _new_findings(
    before: Workspace, after: Workspace, keys: list[str], listed: list[Diagnostic]
) -> Iterator[Diagnostic]:
    """What `check` says of the bumped jobs: each flag that the image refuses, and what the bump brings on."""

    def subject(finding: Diagnostic) -> tuple[str, str]:
        return finding.file, finding.excerpt.strip()

    known = {(old.rule, subject(old)) for old in check(before, keys).diagnostics if old.severity != "note"}
    for finding in check(after, keys).diagnostics:
        is_error, is_engines = finding.severity == "error", finding.rule in _ENGINE_RULES
        is_new = finding.severity != "note" and (finding.rule, subject(finding)) not in known
        matters = (is_error and is_engines) or (is_new and (is_error or is_engines))
        if matters and subject(finding) not in map(subject, listed):
            yield finding


def _at_their_new_lines(diagnostics: list[Diagnostic], edited: Workspace) -> list[Diagnostic]:
    """Lines are only ever added, so each is now the first line like it from its old number on."""
    moved = []
    for diagnostic in diagnostics:
        lines = edited.reader.text(diagnostic.file).lines
        later = lines[diagnostic.line - 1 :]
        shift = later.index(diagnostic.excerpt) if diagnostic.excerpt in later else 0
        moved.append(replace(diagnostic, line=diagnostic.line + shift))
    return moved


def _unchecked(images: Mapping[Job, str]) -> list[str]:
    return sorted(
        {
            image
            for job, image in images.items()
            if (role := job.recipe.generator)
            and not job.workspace.catalog.match(role.engine.name, image).tables
        }
    )
