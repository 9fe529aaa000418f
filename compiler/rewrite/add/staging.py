"""Having a row's job find the files that its recipe found: the checkpoint, the images and the mounts."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ...compile.launch.containers import enroot_reference
from ...compile.workspace import Workspace
from ...model.cluster import Cluster
from ...model.diagnostics import CompileError, Diagnostic, fault, see, series
from ...model.image import is_file
from ...model.tree import Node
from ..change import Change
from ..cluster_file import EXTRA
from ..starter import is_demo
from .aliases import HUB, IMAGES, MODELS
from .derive import NewRow
from .sources import RULE

_MOUNTS = "default_mounts"
_ABOUT_THE_SERVER = (
    "default_bash_preamble",
    "default_host_setup",
    "network_interface",
    "nginx_raise_ulimit",
    "use_het_jobs",
    "visible_devices_env",
)
"""The other keys of an `srtslurm.yaml` that change how a job serves."""


def stage(change: Change, workspace: Workspace, clusters: list[Cluster], rows: Sequence[NewRow]) -> None:
    """Give the clusters the aliases of these rows, but none that would change what another job runs."""
    in_use = {name for row in rows for name in _names(row.entry) if name not in row.staged}
    for key, entry in workspace.masters.entries.items():
        if not is_demo(key, entry) and _may_reach(workspace, str(entry.read("runner")), clusters):
            in_use.update(_names(entry.plain if entry.is_map else {}))
    aliases: dict[tuple[str, ...], str] = {}
    for row in rows:
        for name in (name for name in row.staged if name not in in_use):
            aliases.setdefault((*EXTRA, *name), row.staged[name])
    for cluster in clusters:
        if lacking := {path: file for path, file in aliases.items() if not cluster.record.get(*path)}:
            change.edit(cluster.file, {}, lacking)


def _names(entry: dict[str, object]) -> list[tuple[str, str]]:
    """Where a job's `srtslurm.yaml` may resolve the model and the image of its entry."""
    return [(MODELS, f"{HUB}{entry.get('model')}"), (IMAGES, str(entry.get("image")))]


def _may_reach(workspace: Workspace, label: str, clusters: list[Cluster]) -> bool:
    try:
        return any(cluster in clusters for cluster in workspace.clusters.reach(label))
    except CompileError:  # a fault in another cluster's file
        return True


def staged_files(row: NewRow, cluster: Cluster, settings: Node) -> Iterator[str]:
    """A sentence for each file that the job runs in place of a name. `settings` is its `srtslurm.yaml`."""
    for table, name in dict.fromkeys([*_names(row.entry), *row.staged]):
        if (file := settings.read(table, name, default=name)) != name and is_file(file):
            yield f"On {cluster.id}, {name} is {file}."


def site_differences(row: NewRow, cluster: Cluster, settings: Node) -> Iterator[Diagnostic]:
    """What the recipe had around it, and its job lacks. It is an error if the recipe names that file."""
    for (table, name), target in row.staged.items():
        served = settings.read(table, name, default=name)
        if served != (target if table == MODELS else enroot_reference(target)):
            yield fault(
                RULE,
                f"the recipe runs {target}, and on {cluster.id} a row's {name} is {served}",
                row.job.tree["model"]["path" if table == MODELS else "container"],
                related=[see("cluster", cluster.record.nearest(*EXTRA, table, name))],
                fix=f"if all its rows are to run that file, put it under {'.'.join([*EXTRA, table])} "
                f"in {cluster.file}",
            )
    if row.source.srtslurm is None:
        return
    path, own, _ = row.source.srtslurm
    differing = [key for key in _ABOUT_THE_SERVER if own.read(key) and own.read(key) != settings.read(key)]
    mounted = [mount.value for mount in settings.entries_at(_MOUNTS).values()]
    for mount in (mount for mount in own.entries_at(_MOUNTS).values() if mount.value not in mounted):
        differing.append(_MOUNTS)
        if user := _line_inside(mount.value, row.job.tree):
            message = f"the recipe reads {mount.value}, which {path} mounts and {cluster.id} does not"
            fix = f"add that mount under slurm.srt-slurm.mounts in {cluster.file}"
            yield fault(RULE, message, user, related=[see("mount", mount)], fix=fix)
    if differing:
        message = (
            f"the jobs get the {series(dict.fromkeys(differing), 'and')} of {cluster.id}, and not of {path}"
        )
        fix = f"if they need yours, write them in {cluster.file}"
        yield fault(RULE, message, fix=fix, severity="warning")


def _line_inside(folder: str, tree: Node) -> Node | None:
    """The first value that names a folder of the container, unless the recipe mounts that itself."""
    folder = folder.rstrip("/")
    own = [node.value for node in tree.entries_at("container_mounts").values()]
    own += [str(node.value).partition(":")[2].partition(":")[0] for node in tree.items_at("extra_mount")]
    if folder in (str(target).rstrip("/") for target in own):
        return None
    named = re.compile(rf"(?<![\w./-]){re.escape(folder)}(?![\w.-])")
    on_host = ("model", "container_mounts", "extra_mount")
    values = (node for path, node in tree.walk() if isinstance(node.value, str) and path[0] not in on_host)
    return next((node for node in values if named.search(node.value)), None)
