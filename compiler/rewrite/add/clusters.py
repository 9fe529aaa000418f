"""The cluster behind `--runner`: making one for a new GPU, and giving it a recipe's staged files."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from ...compile.launch.containers import containers, enroot_reference
from ...compile.launch.site import Site
from ...compile.launch.storage import model_paths
from ...compile.load.clusters import PREFIX
from ...compile.resolve.names import safe_name
from ...compile.resolve.runners import label_advice
from ...compile.workspace import Workspace
from ...files.read.layout import CLUSTERS, NATIVE
from ...files.write.atomic import mode_made_from
from ...files.write.text import dump
from ...model.cluster import Cluster
from ...model.diagnostics import Diagnostic, failure, fault, see
from ...model.recipe import Recipe
from ...model.tree import KeyPath
from ..change import Change
from ..cluster_file import EXTRA, cluster_text
from ..starter import placeholder_cluster
from .aliases import HUB, IMAGES, MODELS
from .derive import NewRow
from .sources import RULE, SourceFile


def provide_cluster(change: Change, runner: str, sources: Sequence[SourceFile]) -> list[str]:
    """Have `runner` reach a cluster, if it is the recipes' GPU and reaches none. Returns what to say."""
    workspace, gpu = change.before, runner.removeprefix(PREFIX)
    clusters = workspace.clusters
    if clusters.reach(runner):
        return []
    jobs = [(source, Recipe(job.tree)) for source in sources for job in source.jobs]
    types = [str(recipe.tree.read("resources", "gpu_type", default="")).lower() for _, recipe in jobs]
    on_gpu = [job for job, own in zip(jobs, types, strict=True) if own == gpu.lower()]
    if not on_gpu or workspace.layout != NATIVE or safe_name(gpu) != gpu or gpu in clusters.ids:
        fix = label_advice(runner, clusters)
        if types[0] and workspace.layout == NATIVE and types[0] not in clusters.labels:
            fix += f"\nwith --runner {types[0]}, the recipe's GPU, infx makes that label"
        raise failure("cluster", f"no cluster has the label {runner}", fix=fix)

    only = clusters[clusters.ids[0]] if len(clusters.ids) == 1 else None
    if only and runner == gpu and not only.record.get("gpu") and not only.record.get("labels"):
        change.edit(only.file, {}, {("labels",): [gpu]})
        return [f"Cluster {only.id} has the label {gpu}."]
    file, srtslurm = f"{CLUSTERS}/{gpu}.yaml", on_gpu[0][0].srtslurm
    size = max(recipe.gpus_per_node for _, recipe in on_gpu)
    if srtslurm is None:
        change.create(file, placeholder_cluster(gpu, size))
        return [f"The account, partition and paths in {file} are placeholders."]
    text = cluster_text(srtslurm, {"labels": [gpu], "gpu": gpu, "gpus-per-node": size})
    change.create(file, text, mode_made_from([srtslurm.path], change.root / CLUSTERS) & 0o666)
    return [f"{file} is made from {srtslurm.path}."]


class Staging:
    """The aliases that the clusters gain, so that a row's job runs the checkpoint and images that it did."""

    def __init__(self, workspace: Workspace, clusters: list[Cluster]) -> None:
        self._clusters = clusters
        self._added: dict[tuple[str, str], str] = {}
        self._in_use: dict[tuple[str, str], str] = {}
        labels = {
            label for label in workspace.clusters.labels if {*workspace.clusters.reach(label)} & {*clusters}
        }
        for key, entry in workspace.masters.entries.items():
            if str(entry.read("runner")) in labels:
                self._in_use[MODELS, f"{HUB}{entry.read('model')}"] = key
                self._in_use[IMAGES, str(entry.read("image"))] = key

    def take(self, rows: Iterable[NewRow]) -> None:
        """Plan the aliases of these rows, but none that would change a job that the project has."""
        for row in rows:
            for name, target in row.staged.items():
                if name not in self._in_use:
                    self._added.setdefault(name, target)

    def write(self, change: Change) -> None:
        for cluster in self._clusters:
            values: dict[KeyPath, str] = {
                (*EXTRA, *name): target
                for name, target in self._added.items()
                if not cluster.record.get(*EXTRA, *name)
            }
            if values and not change.text(cluster.file):  # its record is in runners.yaml
                change.create(
                    cluster.file, dump({"slurm": {"srt-slurm": {"extra": {MODELS: {}, IMAGES: {}}}}})
                )
            if values:
                change.edit(cluster.file, {}, values)


def staging_faults(row: NewRow, site: Site) -> Iterator[Diagnostic]:
    """An error for each staged file of the recipe that the row's job would not get."""
    for (table, name), target in row.staged.items():
        served = model_paths(site).get(name, name) if table == MODELS else containers(site).get(name, name)
        if served != (target if table == MODELS else enroot_reference(target)):
            where = ".".join([*EXTRA, table])
            yield fault(
                RULE,
                f"the recipe runs {target}, and on {site.cluster.id} a row's {name} is {served}",
                row.job.tree["model"]["path" if table == MODELS else "container"],
                related=[see("cluster", site.cluster.record.nearest(*EXTRA, table, name))],
                fix=f"if all its rows are to run that file, put it under {where} in {site.cluster.file}",
            )
