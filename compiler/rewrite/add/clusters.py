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
from ...files.write.writer import text_of
from ...files.write.written import Written
from ...model.cluster import Cluster, sole_cluster
from ...model.diagnostics import CompileError, Diagnostic, failure, fault, see
from ...model.recipe import Recipe
from ...model.tree import KeyPath
from ..change import Change
from ..cluster_file import EXTRA, cluster_text
from ..starter import is_demo, placeholder_cluster
from .aliases import HUB, IMAGES, MODELS
from .derive import NewRow
from .sources import RULE, SourceFile

_PORT = ("slurm", "srt-slurm", "power-exporter-port")


def provide_cluster(change: Change, runner: str, sources: Sequence[SourceFile]) -> list[str]:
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
        change.edit(only.file, {}, {("labels",): [gpu]})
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
    text = cluster_text(srtslurm, {"labels": [gpu], "gpu": gpu, "gpus-per-node": size})
    change.create(file, text, mode_made_from([srtslurm.path], change.root / CLUSTERS) & 0o666)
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
    if cluster.record.get("lanes") or cluster.record.get(*_PORT):
        return []
    port = measuring.job.tree.read("telemetry", "dcgm_exporter", "port")
    if port is None:
        return []
    change.edit(cluster.file, {}, {("lanes",): [{"power": [{}]}], _PORT: port})
    return [f"Cluster {cluster.id} allows power: true, with the exporter on port {port}."]


class Staging:
    """The aliases that the clusters gain, so that a row's job runs the checkpoint and images that it did."""

    def __init__(self, workspace: Workspace, clusters: list[Cluster]) -> None:
        self._clusters = clusters
        self._added: dict[tuple[str, str], str] = {}
        self._in_use: set[tuple[str, str]] = set()
        for key, entry in workspace.masters.entries.items():
            if not is_demo(key, entry) and _may_reach(workspace, str(entry.read("runner")), clusters):
                self._in_use |= {(MODELS, f"{HUB}{entry.read('model')}"), (IMAGES, str(entry.read("image")))}

    def take(self, rows: Iterable[NewRow]) -> None:
        """Plan the aliases of these rows, but none that would change a job that the project has."""
        for row in rows:
            for name, target in row.staged.items():
                if name not in self._in_use:
                    self._added.setdefault(name, target)

    def write(self, change: Change) -> list[str]:
        """Returns what to say."""
        remarks = []
        for cluster in self._clusters:
            added = {
                name: file for name, file in self._added.items() if not cluster.record.get(*EXTRA, *name)
            }
            values: dict[KeyPath, str] = {(*EXTRA, *name): file for name, file in added.items()}
            if values and change.text(cluster.file):
                change.edit(cluster.file, {}, values)
            elif values:  # its record is in runners.yaml
                record = Written({})
                for path, file in values.items():
                    record = record.put(path, Written(file))
                change.create(cluster.file, text_of(record))
            remarks += [f"On {cluster.id}, {name} is {file}." for (_, name), file in added.items()]
        return remarks


def _may_reach(workspace: Workspace, label: str, clusters: list[Cluster]) -> bool:
    try:
        return any(cluster in clusters for cluster in workspace.clusters.reach(label))
    except CompileError:  # a fault in another cluster's file
        return True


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
