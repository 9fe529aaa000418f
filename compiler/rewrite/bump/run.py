"""Planning a bump: choose the jobs, draft the edits, prove them, and see what is left for a person."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...check.preview import idle_preview
from ...check.run import check
from ...compile.build import Build, Progress, build_jobs, compile_evals
from ...compile.job import Job
from ...compile.workspace import Workspace
from ...files.read.layout import SETTINGS
from ...files.write.outline import Place
from ...files.write.rewrite import NewKey
from ...model.diagnostics import CompileError, Diagnostic, collate, errors_in, fault, raise_errors, reaching
from ...model.point import key_of
from ...model.tree import KeyPath
from ...model.values import dotted
from ...review.comparison import Comparison, between_workspaces
from .changelog import append_entry
from .drafts import Drafts
from .images import recipe_images, set_entry_images
from .places import Sharing
from .proof import unexplained
from .readers import Respelling
from .renames import RenamePlan, changed_meanings, plan_renames
from .targets import new_images, outdated_lines, unbumped_videos

_ENGINE_RULES = ("engine-flag", "frontend-flag", "engine-variable")


@dataclass(frozen=True)
class Bump:
    """A plan that is proved, and not yet written."""

    before: dict[str, bytes]
    after: dict[str, bytes]
    """The contents of each file that changes."""
    renames: dict[Respelling, int]
    """How many places each rename is written in."""
    left: list[Diagnostic]
    """What a person must decide."""
    unchecked: list[str]
    """The new images whose flags no table describes."""
    other_gpus: list[str]
    """The selected entries that keep their image, because the new one is built for another vendor's GPUs."""
    comparison: Comparison


def plan_bump(
    root: Path,
    workspace: Workspace,
    image: str | None,
    patterns: Sequence[str],
    progress: Progress = iter,
    only: Respelling | None = None,
    among: Sequence[str] = (),
) -> Bump:
    """Without `image`, the selected jobs keep theirs and only have their flags renamed.

    With `only`, no other rename is made. With `among`, only these entries are compiled, so the plan is proved
    only for the files that no other entry reads.
    """
    selected = build_jobs(workspace, patterns, progress)
    videos = list(unbumped_videos(workspace, patterns, image)) if image else []
    is_partial, workspace = bool(patterns or workspace.master_paths), workspace.with_every_master()
    # An entry that is not selected may share a file with one that is.
    build = build_jobs(workspace, among) if is_partial else selected
    jobs, faults = _with_evals(workspace, build)
    sharing = Sharing(jobs, _unjudged_files(workspace, {id for error in faults for id in error.points}))
    images, other_gpus, left = _chosen(selected, sharing, faults, image)
    left += [*changed_meanings(images), *outdated_lines(images), *videos]

    plans = [plan for plan in plan_renames(sharing, images) if not only or only.names == plan.rename.names]
    while True:
        drafts = _drafted(Drafts(root, workspace), sharing, images, plans)
        edited = drafts.workspace()
        changes = list(unexplained(jobs, _with_evals(edited, build_jobs(edited, among))[0], images, plans))
        if not changes:
            break
        for plan in _culprits(plans, changes):
            plans.remove(plan)
            for use in (use for use in plan.uses if use.wants):
                plan.leave(use, "renaming it would change what a job runs")
            left += plan.left
    left += [diagnostic for plan in plans for diagnostic in plan.left]

    comparison = between_workspaces(root, workspace, edited, among)
    renames = {plan.rename: count for plan in plans if (count := len(plan.sites) + len(plan.additions) // 2)}
    left = _at_their_new_lines(left, edited)
    if image and images:
        moved = sorted({new for job, new in images.items() if new != job.image.value})
        append_entry(drafts, workspace, comparison, moved, renames)
        keys = list(dict.fromkeys(job.point.config_key for job in images))
        left += _new_findings(workspace, edited, keys, left)
    after = drafts.contents
    before = {file: workspace.files.read(file) or b"" for file in after}
    return Bump(before, after, renames, collate(left), _unchecked(images), other_gpus, comparison)


def _chosen(
    selected: Build, sharing: Sharing, faults: list[Diagnostic], image: str | None
) -> tuple[dict[Job, str], list[str], list[Diagnostic]]:
    """The image of each job to bump, the entries on other GPUs, and the faults that hold entries back.

    An entry, or a plain recipe, is bumped whole or not at all.
    """
    ids = {point.id for point in selected.points}
    left = collate([*_stoppers(selected), *(error for error in faults if ids.intersection(error.points))])
    raise_errors([*(error for error in left if not error.file), *idle_preview(selected, image)])
    broken = {key_of(id) for error in left for id in error.points}
    jobs = [job for job in sharing.blocks if job.point.id in ids and job.point.config_key not in broken]
    if not jobs:
        raise_errors(left)
    if image is None:
        return {job: job.image.value for job in jobs}, [], []  # `check` goes on to report the faults

    images, other_gpus = new_images(jobs, image)
    while obstacles := recipe_images(sharing, images)[1]:
        left += obstacles
        held = {key_of(id) for obstacle in obstacles for id in obstacle.points}
        images = {job: new for job, new in images.items() if job.point.config_key not in held}
    return images, other_gpus, left


def _stoppers(build: Build) -> list[Diagnostic]:
    """The errors that keep a job from compiling. A pinned key is an error, but its job still compiles."""
    return [error for error in errors_in(build.diagnostics) if error.rule != "bound-key"]


def _with_evals(workspace: Workspace, build: Build) -> tuple[list[Job], list[Diagnostic]]:
    """Every job, eval jobs included, and the faults of those that do not compile."""
    faults = list(build.diagnostics)
    jobs = [*build.jobs, *compile_evals(workspace, build, faults)]
    return jobs, _stoppers(build._replace(diagnostics=faults))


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


def _drafted(drafts: Drafts, sharing: Sharing, images: Mapping[Job, str], plans: list[RenamePlan]) -> Drafts:
    """Write the renames and the new images into `drafts`."""
    keys: dict[str, dict[Place, NewKey]] = defaultdict(dict)
    values: dict[str, dict[KeyPath, Any]] = defaultdict(dict)
    for plan in plans:
        for site in plan.sites:
            keys[site.file][site.line, site.column] = NewKey(plan.rename.new, plan.rename.value)
    for assignments in (*(plan.additions for plan in plans), recipe_images(sharing, images)[0]):
        for (file, path), value in assignments.items():
            values[file][path] = value
    for file in sorted({*keys, *values}):
        drafts.edit(file, keys[file], values[file])
    set_entry_images(drafts, images)
    return drafts


def _culprits(plans: list[RenamePlan], faults: list[tuple[Job, KeyPath]]) -> list[RenamePlan]:
    """The renames to give up. If none explains a fault, the image itself is the cause, which is raised."""
    culprits = [
        plan
        for plan in plans
        if any(
            path[-1] in plan.rename.names if path else job in {use.job for use in plan.uses}
            for job, path in faults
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
) -> list[Diagnostic]:
    """What `check` says of the bumped jobs: each flag that the image refuses, and what the bump brings on."""

    def subject(finding: Diagnostic) -> tuple[str, str, str]:
        return finding.rule, finding.file, finding.excerpt.strip()

    listed_lines = {(finding.file, finding.line) for finding in listed}
    refused, others = [], []
    for finding in check(after, keys).diagnostics:
        is_error, is_engines = finding.severity == "error", finding.rule in _ENGINE_RULES
        if (finding.file, finding.line) in listed_lines or finding.severity == "note":
            continue
        if is_error and is_engines:
            refused.append(finding)
        elif is_error or is_engines:
            others.append(finding)
    if not others:
        return refused
    if all(finding.points for finding in others):  # only these entries need checking as they were
        keys = sorted({key_of(id) for finding in others for id in finding.points})
    known = {subject(old) for old in check(before, keys).diagnostics if old.severity != "note"}
    return refused + [finding for finding in others if subject(finding) not in known]


def _at_their_new_lines(diagnostics: list[Diagnostic], edited: Workspace) -> list[Diagnostic]:
    """Move diagnostics to where their lines are in the edited files.

    A bump only ever adds lines, so that is the first line with the same text, from the old number on.
    """
    moved = []
    for diagnostic in diagnostics:
        lines = edited.reader.text(diagnostic.file).lines if diagnostic.excerpt else []
        later = lines[diagnostic.line - 1 :]
        shift = later.index(diagnostic.excerpt) if diagnostic.excerpt in later else 0
        moved.append(replace(diagnostic, line=diagnostic.line + shift))
    return moved


def _unchecked(images: Mapping[Job, str]) -> list[str]:
    """The new images whose flags no table describes."""
    return sorted(
        {
            image
            for job, image in images.items()
            if (role := job.recipe.generator)
            and not job.workspace.catalog.match(role.engine.name, image).tables
        }
    )
