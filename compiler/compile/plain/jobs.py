"""From a plain point to its job. Nothing is bound: the job is the recipe as srtctl expands it."""

from __future__ import annotations

from collections.abc import Sequence

from ...model.cluster import Cluster
from ...model.diagnostics import Diagnostic, collecting, failure, raise_errors, suggest
from ...model.point import Point
from ..bind.overrides import apply_overrides
from ..job import Attempt, Job
from ..workspace import Workspace
from .listing import PlainProject
from .points import PlainPoint, workload_of


def plain_job(workspace: Workspace, point: Point, cluster: str | None, overrides: Sequence[str]) -> Attempt:
    project = workspace.shared(PlainProject)
    job, faults = None, list[Diagnostic]()
    with collecting(faults):
        own = point if isinstance(point, PlainPoint) and project.owns(point) else project.find(point.id)
        composition = own.composition
        faults += [repeat.diagnostic() for repeat in composition.repeats]
        raise_errors(composition.conflicts)
        tree = apply_overrides(own.tree, overrides, None) if overrides else own.tree
        model, image = project.site.names(tree)
        job = Job(
            workspace,
            own,
            composition,
            tree,
            template=tree,
            model=model,
            image=image,
            workload=workload_of(tree),
            clusters=_chosen(workspace, cluster),
            with_defaults=project.site.with_defaults(tree),
        )
    return Attempt(job, faults)


def _chosen(workspace: Workspace, cluster: str | None) -> list[Cluster]:
    if cluster is None:
        return []
    if cluster not in workspace.clusters.ids:
        fix = suggest(cluster, workspace.clusters.ids) or "leave --cluster out to use srtslurm.yaml"
        raise failure("cluster", f"the project has no cluster {cluster}", fix=fix)
    return [workspace.clusters[cluster]]
