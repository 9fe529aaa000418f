"""From a sweep to its jobs. `matrix` and `submit` share this."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..compile.build import Progress, list_points
from ..compile.job import Attempt
from ..compile.load.clusters import PREFIX
from ..compile.plain.points import PlainPoint
from ..compile.workspace import Workspace
from ..model.diagnostics import Diagnostic, errors_in, failure, fault, raise_errors, suggest
from ..model.globs import selects
from ..model.point import FIXED, Point, RowPoint
from ..model.recipe import Recipe
from ..model.values import canonical
from . import evals
from .choice import Choice
from .sweep import Sweep, parse_lengths


class Selected(NamedTuple):
    choices: list[Choice]
    diagnostics: list[Diagnostic]
    """The faults of the entries that were read. Their points may be missing from `choices`."""


def select(workspace: Workspace, root: Path, sweep: Sweep, progress: Progress = iter) -> Selected:
    """Filters come first, then evals and trimming among what is left, and last the shard."""
    keys = sweep.config_keys or _keys_of(workspace, sweep.points)
    points, diagnostics = list_points(workspace, keys)
    diagnostics = list(diagnostics)
    if not errors_in(diagnostics):
        raise_errors(_unused_values(workspace, points, sweep))
    points = [point for point in points if _passes(workspace, point, sweep)]
    if sweep.base is not None:
        from ..review.comparison import against_revision

        comparison = against_revision(root, workspace, sweep.base, keys, progress)
        # A point that could not be compared may have changed.
        edited = {*comparison.changed, *comparison.added, *comparison.diff.not_compared}
        points = [point for point in points if point.id in edited]
        diagnostics += [replace(doubt, severity="warning") for doubt in comparison.doubts + comparison.hints]
    choices = [choice for point in points if (choice := _narrowed(point, sweep))]
    if workspace.is_plain:
        choices = _plain_plan(choices, sweep)
    elif sweep.evals or sweep.trim_conc or sweep.smoke:
        videos = [choice for choice in choices if choice.is_video and sweep.evals in (None, "default")]
        choices = _row_plan(workspace, [choice for choice in choices if not choice.is_video], sweep) + videos
    if sweep.shard:
        part, parts = sweep.shard
        choices = choices[part - 1 :: parts]
    return Selected(choices, diagnostics)


def attempts(
    workspace: Workspace, choices: Sequence[Choice], cluster: str | None, progress: Progress
) -> list[Attempt]:
    shown = progress([choice.point for choice in choices])
    return [choice.attempt(workspace, cluster) for _, choice in zip(shown, choices, strict=True)]


def _keys_of(workspace: Workspace, ids: Sequence[str]) -> list[str]:
    """The config keys that these id patterns are within, so that a fault elsewhere stops nothing."""
    if workspace.is_plain or not all("/" in pattern for pattern in ids):
        return []
    return list(dict.fromkeys(pattern.partition("/")[0] for pattern in ids))


def reached_clusters(workspace: Workspace, point: Point) -> list[str]:
    label = point.read("runner")
    return [cluster.id for cluster in workspace.clusters.reach(label)] if label else []


def _text_filters(
    workspace: Workspace, sweep: Sweep
) -> list[tuple[str, Sequence[str], Callable[[Point], list[str]]]]:
    """Each filter that takes globs: its noun, its patterns, and the values that a point has for it."""

    def field(name: str) -> Callable[[Point], list[str]]:
        return lambda point: [str(point.read(name))] if point.read(name) else []

    def runners(point: Point) -> list[str]:
        ids = reached_clusters(workspace, point)
        return [*field("runner")(point), *ids, *(PREFIX + id for id in ids)]

    def frameworks(point: Point) -> list[str]:
        if isinstance(point, PlainPoint):
            return [str(role.engine) for role in Recipe(point.tree).roles.values()]
        return field("framework")(point)

    filters: list[tuple[str, Sequence[str], Callable[[Point], list[str]]]] = [
        ("id", sweep.points, lambda point: [point.id]),
        (
            "cluster",
            [sweep.cluster] if sweep.cluster else [],
            lambda point: reached_clusters(workspace, point),
        ),
        ("runner", sweep.runners, runners),
        ("framework", sweep.frameworks, frameworks),
        ("precision", sweep.precisions, field("precision")),
        ("model prefix", sweep.model_prefixes, field("model-prefix")),
    ]
    return [entry for entry in filters if entry[1]]


def _unused_values(workspace: Workspace, points: list[Point], sweep: Sweep) -> Iterator[Diagnostic]:
    """A value that no point has is a typing mistake, which would silently shrink the sweep."""
    for noun, patterns, values_of in _text_filters(workspace, sweep):
        known = dict.fromkeys(value for point in points for value in values_of(point))
        for pattern in patterns:
            if not any(selects(pattern, value) for value in known):
                yield fault("point", f"no point has the {noun} {pattern}", fix=suggest(pattern, known))
    levels = sorted({conc for point in points for conc in Choice(point).concurrencies})
    for conc in sweep.concurrencies:
        if conc not in levels:
            yield fault("point", f"no point has the concurrency {conc}", fix=suggest(conc, levels))


def _passes(workspace: Workspace, point: Point, sweep: Sweep) -> bool:
    for _, patterns, values_of in _text_filters(workspace, sweep):
        if not any(selects(pattern, value) for pattern in patterns for value in values_of(point)):
            return False
    lengths = (point.read("isl"), point.read("osl"))
    if sweep.lengths and lengths not in map(parse_lengths, sweep.lengths):
        return False
    if isinstance(point, RowPoint):
        scenario, multinode = point.scenario, point.multinode
    else:
        scenario = point.read("scenario-type", default=FIXED if all(lengths) else "")
        multinode = point.read("node-count", default=1) > 1
    return (not sweep.scenarios or scenario in sweep.scenarios) and sweep.multinode in (None, multinode)


def _narrowed(point: Point, sweep: Sweep) -> Choice | None:
    """The point at those of its concurrencies that the sweep admits, if any."""
    choice = Choice(point)
    if not (sweep.concurrencies or sweep.min_conc or sweep.max_conc):
        return choice
    admitted = list(filter(sweep.admits, choice.concurrencies))
    if not admitted:
        return None
    return choice.at(admitted) if _can_narrow(point) else choice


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
