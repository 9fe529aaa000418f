"""From a sweep to its jobs. `matrix` and `submit` share this."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from ..compile.build import Progress, list_points
from ..compile.job import Attempt
from ..compile.plain.points import PlainPoint
from ..compile.reach import build_reached
from ..compile.vary import Variation
from ..compile.workspace import Workspace
from ..model import limits
from ..model.diagnostics import Diagnostic, as_warnings, errors_in, failure, fault, plural, raise_errors
from ..model.globs import is_glob
from ..model.point import Point, RowPoint
from ..model.values import canonical
from . import evals
from .choice import Choice
from .sweep import Sweep
from .traits import sift, traits_of


class Selected(NamedTuple):
    choices: list[Choice]
    diagnostics: list[Diagnostic]
    """The faults of the entries that were read. Their points may be missing from `choices`."""


def select(workspace: Workspace, root: Path, sweep: Sweep, progress: Progress = iter) -> Selected:
    """Filters come first, then evals and trimming among what is left, then `vary`, and last the shard."""
    keys = sweep.config_keys or _keys_of(workspace, sweep.points)
    points, diagnostics = _listed(workspace, keys, sweep.paths, progress)
    choices = [Choice(point) for point in points]
    passed: list[Choice] = []
    if not sweep.is_everything:
        named = _varied(choices, sweep) if sweep.vary and sweep.points else choices  # an id may hold values
        passes, mistakes = sift([traits_of(workspace, choice) for choice in named], sweep)
        raise_errors([] if errors_in(diagnostics) else mistakes)
        passed = list(compress(named, passes))
        ids = {choice.point.id for choice in passed}
        choices = [choice for choice in choices if choice.point.id in ids]
    if sweep.base is not None:
        choices = _to_rerun(workspace, root, sweep.base, keys, choices, diagnostics, progress)
    choices = [_narrowed(choice, sweep) for choice in choices]
    if workspace.is_plain:
        choices = _plain_plan(choices, sweep)
    elif sweep.evals or sweep.trim_conc or sweep.smoke:
        videos = [choice for choice in choices if choice.is_video and sweep.evals in (None, "default")]
        choices = _row_plan(workspace, [choice for choice in choices if not choice.is_video], sweep) + videos
    if sweep.vary:
        subjects = {choice.subject for choice in passed}
        choices = [
            choice for choice in _varied(choices, sweep) if not sweep.points or choice.subject in subjects
        ]
    if sweep.shard:
        part, parts = sweep.shard
        choices = choices[part - 1 :: parts]
    return Selected(choices, diagnostics)


def _listed(
    workspace: Workspace, keys: Sequence[str], paths: Sequence[str], progress: Progress
) -> tuple[list[Point], list[Diagnostic]]:
    if not paths or set(paths) == {"."}:
        points, faults = list_points(workspace, keys)
        return points, list(faults)
    build = build_reached(workspace, paths, keys, progress)
    faults = [fault for fault in build.diagnostics if not fault.points]  # the rest come with their jobs
    if workspace.is_plain:
        return list(build.points), faults
    # Only the listing gives a row its node count.
    ids = {point.id for point in build.points}
    reached = list(dict.fromkeys(point.config_key for point in build.points))
    points, more = list_points(workspace, reached) if reached else ([], [])
    faults += [fault for fault in more if not ids.isdisjoint(fault.points)]
    return [point for point in points if point.id in ids], faults


def _varied(choices: list[Choice], sweep: Sweep) -> list[Choice]:
    variations = sweep.variations
    if len(choices) * len(variations) > limits.POINTS:
        raise failure("limit", f"--vary gives more than {limits.POINTS:,} jobs", fix="select fewer")
    return [
        replace(choice, variation=variation)
        for choice in choices
        for variation in ([Variation()] if choice.is_video else variations)
    ]


def _to_rerun(
    workspace: Workspace,
    root: Path,
    base: str,
    keys: Sequence[str],
    choices: list[Choice],
    diagnostics: list[Diagnostic],
    progress: Progress,
) -> list[Choice]:
    """The jobs that `diff` says need a run. Its doubts, and the count of the others, go to `diagnostics`."""
    from ..review.comparison import against_revision

    comparison = against_revision(root, workspace, base, keys, progress)
    diagnostics += as_warnings(comparison.doubts + comparison.hints)
    needed = {*comparison.to_rerun, *comparison.diff.not_compared}  # what cannot be compared may have changed
    harmless = {*comparison.changed, *comparison.added} - needed
    if count := sum(choice.point.id in harmless for choice in choices):
        message = f"left out: {plural(count, 'job')} whose changes since {base} cannot move a result"
        diagnostics.append(fault("point", message, fix="infx diff shows the changes", severity="note"))
    return [choice for choice in choices if choice.point.id in needed]


def attempts(
    workspace: Workspace, choices: Sequence[Choice], cluster: str | None, progress: Progress
) -> list[Attempt]:
    shown = progress([choice.point for choice in choices])
    return [choice.attempt(workspace, cluster) for _, choice in zip(shown, choices, strict=True)]


def _keys_of(workspace: Workspace, ids: Sequence[str]) -> list[str]:
    """The config keys that these id patterns are within, so that a fault elsewhere stops nothing."""
    if workspace.is_plain or not all("/" in pattern for pattern in ids):
        return []
    keys = list(dict.fromkeys(pattern.partition("/")[0] for pattern in ids))
    are_whole = all(is_glob(key) or key in workspace.masters.entries for key in keys)
    return keys if are_whole else []  # a part of an id may start within its key


def _narrowed(choice: Choice, sweep: Sweep) -> Choice:
    """The job at those of its concurrencies that the sweep admits."""
    if sweep.bounds_concurrency and _can_narrow(choice.point):
        return choice.at(list(filter(sweep.admits, choice.concurrencies)))
    return choice


def _can_narrow(point: Point) -> bool:
    """False for a plain recipe whose own client takes its concurrencies in some other way."""
    if isinstance(point, PlainPoint):
        return bool(point.tree.read("benchmark", "concurrencies"))
    return isinstance(point, RowPoint)


def _plain_plan(choices: list[Choice], sweep: Sweep) -> list[Choice]:
    """Plain recipes have no rows to choose evals by, so a smoke run is the lowest concurrency of each."""
    if sweep.evals:
        raise failure("point", "evals are chosen by master rows, and this project has none")
    if not (sweep.trim_conc or sweep.smoke):
        return choices
    return [
        choice.at(sorted(choice.concurrencies)[:1]) if _can_narrow(choice.point) else choice
        for choice in choices
    ]


def _row_plan(workspace: Workspace, choices: list[Choice], sweep: Sweep) -> list[Choice]:
    def environment(choice: Choice) -> Hashable:
        job = choice.attempt(workspace, sweep.cluster).job
        if job is None:
            return choice  # unknown, so it is like no other
        roles = {name: job.tree.read(*role.paths["env"]) for name, role in job.recipe.roles.items()}
        return canonical([job.tree.read("environment"), roles])

    if sweep.smoke:
        return evals.smoke_run(choices, environment)
    if sweep.evals == "all":
        choices = evals.all_evals(choices)
    elif sweep.evals:
        choices = evals.with_default_evals(choices, environment)
        choices = evals.evals_only(choices) if sweep.evals == "only" else choices
    return evals.lowest_concurrency(choices) if sweep.trim_conc else choices
