"""The cluster behind `--runner`: making one for a new GPU, and letting it measure power."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ...compile.load.clusters import PREFIX
from ...compile.resolve.names import safe_name
from ...compile.resolve.runners import label_advice
from ...files.read.layout import CLUSTERS, NATIVE
from ...model.cluster import Cluster, sole_cluster
from ...model.diagnostics import Diagnostic, failure
from ...model.recipe import Recipe
from ..change import Change
from ..cluster_file import EXPORTER_PORT, about_secrets, cluster_text
from ..starter import placeholder_cluster
from .derive import NewRow
from .sources import SourceFile


def provide_cluster(
    change: Change, runner: str, sources: Sequence[SourceFile], warnings: list[Diagnostic]
) -> list[str]:
    """Have `runner` reach a cluster, if it is the recipes' GPU and reaches none. Returns what to say."""
    workspace, gpu = change.before, runner.removeprefix(PREFIX)
    clusters = workspace.clusters
    if clusters.reach(runner):
        return []
    jobs = [(source, Recipe(job.tree)) for source in sources for job in source.jobs]
    types = [str(recipe.tree.read("resources", "gpu_type", default="")).lower() for _, recipe in jobs]
    on_gpu = [job for job, own in zip(jobs, types, strict=True) if own == gpu.lower()]
    can_make = bool(on_gpu) and workspace.layout == NATIVE and safe_name(gpu) == gpu
    size = max((recipe.gpus_per_node for _, recipe in on_gpu), default=0)
    only = clusters[clusters.ids[0]] if can_make and len(clusters.ids) == 1 else None
    if only and runner == gpu and _is_open_to(only, size):
        change.edit(only.file, {}, {("labels",): [gpu], ("gpu",): gpu})
        return [f"Cluster {only.id} has the label {gpu}."]
    if not can_make or gpu in clusters.ids:
        fix = label_advice(runner, clusters)
        if types[0] and not on_gpu and workspace.layout == NATIVE and types[0] not in clusters.labels:
            fix += f"\nwith --runner {types[0]}, the recipe's GPU, infx makes that label"
        raise failure("cluster", f"no cluster has the label {runner}", fix=fix)

    file, srtslurm = f"{CLUSTERS}/{gpu}.yaml", on_gpu[0][0].srtslurm
    if srtslurm is None:
        change.create(file, placeholder_cluster(gpu, size))
        return [f"The account, partition and paths in {file} are placeholders."]
    facts = {"labels": [gpu], "gpu": gpu, "gpus-per-node": size}
    change.create(file, cluster_text(srtslurm, facts), made_from=[srtslurm.path])
    warnings += [*srtslurm.warnings, *about_secrets(file, srtslurm.tree)]
    return [f"{file} is made from {srtslurm.path}."]


def _is_open_to(cluster: Cluster, gpus_per_node: int) -> bool:
    """Whether a cluster's file names no GPU, and its nodes are large enough."""
    names_gpu = cluster.record.get("gpu") or cluster.record.get("labels")
    return not names_gpu and gpus_per_node <= cluster.gpus_per_node


def provide_power(change: Change, clusters: list[Cluster], rows: Iterable[NewRow]) -> list[str]:
    """Let a recipe go on measuring power, on a cluster whose file is silent on that. Returns what to say."""
    measuring = next((row for row in rows if row.fields.get("power")), None)
    workspace, cluster = change.before, sole_cluster(clusters)
    if not (measuring and cluster) or workspace.layout != NATIVE or workspace.edition.power_by_default:
        return []
    if cluster.record.get("lanes") or cluster.record.get(*EXPORTER_PORT):
        return []
    port = measuring.job.tree.read("telemetry", "dcgm_exporter", "port")
    if port is None:
        return []
    change.edit(cluster.file, {}, {("lanes",): [{"power": [{}]}], EXPORTER_PORT: port})
    return [f"Cluster {cluster.id} allows power: true, with the exporter on port {port}."]
