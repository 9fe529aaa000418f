"""The filters of a sweep, which see only a job's traits."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from ..compile.load.clusters import PREFIX
from ..compile.plain.points import PlainPoint
from ..compile.resolve.points import id_with_part
from ..compile.workspace import Workspace
from ..model.diagnostics import Diagnostic, fault, suggest
from ..model.globs import is_glob, selected
from ..model.point import FIXED, Point, RowPoint
from ..model.recipe import Recipe
from .choice import Choice
from .record import Traits
from .sweep import Sweep, parse_lengths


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


def sift(jobs: Sequence[Traits], sweep: Sweep) -> tuple[list[bool], list[Diagnostic]]:
    """Whether each job passes every filter, and an error for each value that no job has.

    Such a value is a typing mistake, which would silently shrink the selection.
    """
    faults = []
    accepted: dict[str, set[str]] = defaultdict(set)
    for noun, patterns in _patterns(sweep).items():
        known = dict.fromkeys(value for job in jobs for value in job.texts[noun])
        for pattern in patterns:
            values = selected(pattern, known) or (_id_with_part(pattern, jobs) if noun == "id" else [])
            accepted[noun].update(values)
            if not values:
                lacks_values = "=" in pattern and not any("=" in value for value in known)
                fix = "give the --vary that made this id too" if lacks_values else suggest(pattern, known)
                faults.append(fault("point", f"no job has the {noun} {pattern}", fix=fix))
    levels = sorted({conc for job in jobs for conc in job.concurrencies})
    for conc in sweep.concurrencies:
        if conc not in levels:
            faults.append(fault("point", f"no job has the concurrency {conc}", fix=suggest(conc, levels)))
    return [_passes(job, sweep, accepted) for job in jobs], faults


def _id_with_part(part: str, jobs: Sequence[Traits]) -> list[str]:
    """Ids as the project has them come before those that a sweep has added to."""
    for position in () if is_glob(part) else (0, -1):
        if id := id_with_part(part, dict.fromkeys(job.texts["id"][position] for job in jobs)):
            return [id]
    return []


def _passes(job: Traits, sweep: Sweep, accepted: dict[str, set[str]]) -> bool:
    return (
        all(values.intersection(job.texts[noun]) for noun, values in accepted.items())
        and (not sweep.lengths or any(job.lengths == list(parse_lengths(text)) for text in sweep.lengths))
        and (not sweep.scenarios or job.scenario in sweep.scenarios)
        and sweep.multinode in (None, job.multinode)
        and (not sweep.bounds_concurrency or any(map(sweep.admits, job.concurrencies)))
    )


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
