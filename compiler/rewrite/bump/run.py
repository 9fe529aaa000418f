"""Planning a bump: choose the jobs, draft the edits, prove them, and see what is left for a person."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from ...check.preview import idle_preview
from ...check.run import check
from ...compile.build import Progress, source_of
from ...compile.job import Job
from ...compile.source import Build
from ...compile.workspace import Workspace
from ...files.write.outline import Place
from ...files.write.rewrite import NewKey
from ...model.diagnostics import (
    CompileError,
    Diagnostic,
    collate,
    errors_in,
    fault,
    raise_errors,
    reaching,
    stoppers_in,
)
from ...model.point import key_of
from ...model.tree import KeyPath, Source
from ...model.values import dotted
from ...review.comparison import Comparison, between_sides
from ...review.sides import side_of
from ..change import Change
from ..uses import Uses
from .changelog import record_bump
from .images import recipe_images, set_entry_images
from .places import Sharing
from .proof import unexplained
from .readers import Respelling
from .renames import RenamePlan, changed_meanings, plan_renames
from .targets import new_images, older_builds, outdated_lines, unbumped_videos

_ENGINE_RULES = ("engine-flag", "frontend-flag", "engine-variable")


@dataclass(frozen=True)
class Bump:
    """A plan that is proved, and not yet written."""

    change: Change
    renames: dict[Respelling, int]
    """How many places each rename is written in."""
    left: list[Diagnostic]
    """What a person must decide."""
    unchecked: list[str]
    """The new images whose flags no table describes."""
    other_gpus: list[str]
    """The selected entries that keep their image, because the new one is built for another vendor's GPUs."""
    older: Counter[tuple[str, str]]
    """How many jobs go from each image to one that holds an older build."""
    comparison: Comparison


def plan_bump(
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
    change = Change(workspace)
    # An entry that is not selected may share a file with one that is.
    before = Uses(change.before.with_every_master(), among, progress)
    sharing = Sharing(before.jobs.values(), _unjudged_under_any_name(change, before))
    images, other_gpus, left = _chosen(change.before, patterns, before, sharing, image)
    videos = unbumped_videos(change.before, patterns, image) if image else ()
    left += [*changed_meanings(images), *outdated_lines(images), *videos]

    plans = [plan for plan in plan_renames(sharing, images) if not only or only.names == plan.rename.names]
    while True:
        _draft(change, sharing, images, plans)
        after = Uses(change.after(before.workspace), among) if change.contents else before
        faults = list(unexplained(before, after, images, plans))
        if not faults:
            break
        change.revert(change.contents)
        for plan in _culprits(plans, faults):
            plans.remove(plan)
            for use in (use for use in plan.uses if use.wants):
                plan.leave(use, "renaming it would change what a job runs")
            left += plan.left
    left += [diagnostic for plan in plans for diagnostic in plan.left]

    old, new = (side_of(uses.workspace, uses.build) for uses in (before, after))
    comparison = between_sides(change.root, old, new, among)
    renames = {plan.rename: count for plan in plans if (count := len(plan.sites) + len(plan.additions) // 2)}
    left = _at_their_new_lines(left, change)
    if image and images:
        keys = list(dict.fromkeys(job.point.config_key for job in images))
        left += _new_findings(before, after, keys, left)
        left += _at_their_new_lines(record_bump(change, comparison, renames), change)
    return Bump(
        change, renames, collate(left), _unchecked(images), other_gpus, older_builds(images), comparison
    )


def _unjudged_under_any_name(change: Change, uses: Uses) -> Callable[[str], bool]:
    paths = set(map(change.real_path, uses.unjudged_recipes))
    return cache(lambda file: uses.is_unjudged(file) or bool(paths and change.real_path(file) in paths))


def _chosen(
    workspace: Workspace, patterns: Sequence[str], uses: Uses, sharing: Sharing, image: str | None
) -> tuple[dict[Job, str], list[str], list[Diagnostic]]:
    """The image of each job to bump, the entries on other GPUs, and the faults that hold entries back.

    An entry, or a plain recipe, is bumped whole or not at all.
    """
    if patterns or workspace.master_paths:
        points, faults, _ = source_of(workspace).select(patterns)
    else:
        points, faults = uses.build.points, uses.stoppers
    ids = {point.id for point in points}
    selected = uses.build._replace(jobs=[job for job in uses.build.jobs if job.point.id in ids])
    left = collate(
        [*errors_in(faults), *(error for error in uses.stoppers if ids.intersection(error.points))]
    )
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


def _draft(change: Change, sharing: Sharing, images: Mapping[Job, str], plans: list[RenamePlan]) -> None:
    """Write the renames and the new images into `change`."""
    keys: dict[str, dict[Place, NewKey]] = defaultdict(dict)
    values: dict[str, dict[KeyPath, Any]] = defaultdict(dict)
    for plan in plans:
        for site in plan.sites:
            keys[site.file][site.line, site.column] = NewKey(plan.rename.new, plan.rename.value)
    for assignments in (*(plan.additions for plan in plans), recipe_images(sharing, images)[0]):
        for (file, path), value in assignments.items():
            values[file][path] = value
    for file in sorted({*keys, *values}):
        change.edit(file, keys[file], values[file])
    set_entry_images(change, images)


def _culprits(plans: list[RenamePlan], faults: list[tuple[Job, KeyPath]]) -> list[RenamePlan]:
    """The renames to give up. If none explains a fault, the image itself is the cause, which is raised."""
    names, broken = {path[-1] for _, path in faults if path}, {job for job, path in faults if not path}
    culprits = [
        plan
        for plan in plans
        if names.intersection(plan.rename.names) or any(use.job in broken for use in plan.uses)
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


def _new_findings(before: Uses, after: Uses, keys: list[str], listed: list[Diagnostic]) -> list[Diagnostic]:
    """What `check` says of the bumped jobs: each flag that the image refuses, and what the bump brings on."""

    def subject(finding: Diagnostic) -> tuple[str, str, str]:
        return finding.rule, finding.file, finding.excerpt.strip()

    listed_lines = {(finding.file, finding.line) for finding in listed}
    refused, others = [], []
    for finding in _findings(after, keys):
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
    # A fault that stopped a rule does not bear that rule's name.
    names = {finding.rule for finding in others} if not stoppers_in(others) else set()
    known = {subject(old) for old in _findings(before, keys, names) if old.severity != "note"}
    return refused + [finding for finding in others if subject(finding) not in known]


def _findings(uses: Uses, keys: list[str], only_rules: Collection[str] = ()) -> list[Diagnostic]:
    """What the rules say of some entries that compile."""
    wanted = set(keys)
    jobs = [job for job in uses.build.jobs if job.point.config_key in wanted]
    build = Build([job.point for job in jobs], jobs, [])
    return check(uses.workspace, keys, build=build, only_rules=only_rules).diagnostics


def _at_their_new_lines(diagnostics: list[Diagnostic], change: Change) -> list[Diagnostic]:
    """Move diagnostics to where their lines are in the edited files.

    A bump only adds lines to a recipe, so that is the first line with the same text, from the old number on.
    """

    @cache
    def shift(file: str, number: int) -> int:
        old_line = change.before.reader.text(file).line(number)
        later = Source(file, change.text(file)).lines[number - 1 :]
        return later.index(old_line) if old_line in later else 0

    edited = change.contents
    return [
        replace(each, line=each.line + shift(each.file, each.line))
        if each.line and each.file in edited
        else each
        for each in diagnostics
    ]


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
