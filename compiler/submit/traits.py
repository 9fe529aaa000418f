"""What the filters of a sweep see of a job. A run keeps it, so that `cancel` selects without the project."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ..compile.load.clusters import PREFIX
from ..compile.plain.points import PlainPoint
from ..compile.resolve.points import id_with_part
from ..compile.workspace import Workspace
from ..model.diagnostics import Diagnostic, fault, suggest
from ..model.globs import is_glob, selects
from ..model.point import FIXED, Point, RowPoint
from ..model.recipe import Recipe
from .choice import Choice
from .sweep import Sweep, parse_lengths


@dataclass(frozen=True)
class Traits:
    texts: dict[str, list[str]]
    """The job's values for each filter that takes globs, by the filter's noun."""
    scenario: str
    lengths: list[int | None]
    multinode: bool
    concurrencies: list[int]

    def passes(self, sweep: Sweep) -> bool:
        """Whether every filter accepts the job, at one of its concurrencies at least."""
        for noun, patterns in _patterns(sweep).items():
            if not any(selects(pattern, value) for pattern in patterns for value in self.texts[noun]):
                return False
        return (
            (not sweep.lengths or any(self.lengths == list(parse_lengths(text)) for text in sweep.lengths))
            and (not sweep.scenarios or self.scenario in sweep.scenarios)
            and sweep.multinode in (None, self.multinode)
            and (not sweep.bounds_concurrency or any(map(sweep.admits, self.concurrencies)))
        )


def traits_of(workspace: Workspace, choice: Choice) -> Traits:
    point = choice.point

    def field(name: str) -> list[str]:
        return [str(point.read(name))] if point.read(name) else []

    clusters, frameworks = reached_clusters(workspace, point), field("framework")
    if isinstance(point, PlainPoint):
        frameworks = [str(role.engine) for role in Recipe(point.tree).roles.values()]
    texts = {
        "id": list(dict.fromkeys([point.id, choice.name])),
        "cluster": clusters,
        "runner": [*field("runner"), *clusters, *(PREFIX + id for id in clusters)],
        "framework": frameworks,
        "precision": field("precision"),
        "model prefix": field("model-prefix"),
    }
    lengths = [point.read("isl"), point.read("osl")]
    if isinstance(point, RowPoint):
        scenario, multinode = point.scenario, point.multinode
    else:
        scenario = point.read("scenario-type", default=FIXED if all(lengths) else "")
        multinode = point.read("node-count", default=1) > 1
    return Traits(texts, scenario, lengths, multinode, choice.concurrencies)


def reached_clusters(workspace: Workspace, point: Point) -> list[str]:
    label = point.read("runner")
    return [cluster.id for cluster in workspace.clusters.reach(label)] if label else []


def with_whole_ids(jobs: Sequence[Traits], sweep: Sweep) -> Sweep:
    """The sweep, with the whole id for each part of one that it names."""
    plain_ids = dict.fromkeys(job.texts["id"][0] for job in jobs)
    varied_ids = dict.fromkeys(job.texts["id"][-1] for job in jobs)

    def whole(name: str) -> str:
        if is_glob(name) or name in plain_ids or name in varied_ids:
            return name
        return id_with_part(name, plain_ids) or id_with_part(name, varied_ids) or name

    return replace(sweep, points=[whole(name) for name in sweep.points]) if sweep.points else sweep


def unused_values(jobs: Sequence[Traits], sweep: Sweep) -> Iterator[Diagnostic]:
    """A value that no job has is a typing mistake, which would silently shrink the selection."""
    for noun, patterns in _patterns(sweep).items():
        known = dict.fromkeys(value for job in jobs for value in job.texts[noun])
        for pattern in patterns:
            if not any(selects(pattern, value) for value in known):
                lacks_values = "=" in pattern and not any("=" in value for value in known)
                fix = "give the --vary that made this id too" if lacks_values else suggest(pattern, known)
                yield fault("point", f"no job has the {noun} {pattern}", fix=fix)
    levels = sorted({conc for job in jobs for conc in job.concurrencies})
    for conc in sweep.concurrencies:
        if conc not in levels:
            yield fault("point", f"no job has the concurrency {conc}", fix=suggest(conc, levels))


def _patterns(sweep: Sweep) -> dict[str, Sequence[str]]:
    """The globs of each filter that is in use."""
    patterns = {
        "id": sweep.points,
        "cluster": [sweep.cluster] if sweep.cluster else [],
        "runner": sweep.runners,
        "framework": sweep.frameworks,
        "precision": sweep.precisions,
        "model prefix": sweep.model_prefixes,
    }
    return {noun: globs for noun, globs in patterns.items() if globs}
