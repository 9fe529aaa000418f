"""Assembling and checking `srtslurm.yaml`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from posixpath import expanduser

from ...files.read.schema import schema
from ...model.diagnostics import Diagnostic, failure, fault, raise_errors
from ...model.topology.nodes import worker_gpus
from ...model.tree import Node, put
from ..job import Job
from .containers import containers
from .directives import directive_faults, directives_of, rivals_of
from .host_setup import host_setup
from .script_text import text_faults
from .site import Site, site_of
from .storage import model_paths, mounts
from .time_limits import cluster_limit, limit_faults
from .users_file import users_settings

HEALTH_CHECK = {"max_attempts": 720, "interval_seconds": 10}
_TAKEN_FROM_EXTRA = ("model_paths", "containers", "default_sbatch_directives", "default_health_check")
"""The keys that `extra` may have although infx writes them. It adds to the tables, and replaces the last."""


def job_settings(job: Job, root: Path) -> tuple[Node, list[Diagnostic]]:
    """The `srtslurm.yaml` of a job of the project at `root`, and what it warns of."""
    raise_errors(limit_faults(job.recipe.tree))
    row = job.row
    if row is None:
        tree, warnings = users_settings(job, root)
    else:
        site = site_of(job, row, root)
        raise_errors(missing_facts(job, site))
        tree, warnings = srtslurm_of(site, _partition(job, site)), site.warnings
    # srtctl ignores the whole file for one bad key. A user's own file may be meant for any srtctl.
    layout = job.recipe.schema if row else 2
    faults = job.workspace.judge.cluster_file(tree, layout).faults
    raise_errors(faults)
    raise_errors([*directive_faults(directives_of(job.tree, tree)), *text_faults(job.tree, tree)])
    return tree, warnings + faults


def srtslurm_of(site: Site, partition: str | None) -> Node:
    slurm, srt, multinode = site.slurm, site.srt, site.point.multinode
    outputs, directives = srt.read("outputs"), cluster_directives(site)
    values = {
        "cluster": site.cluster.id,
        "default_account": slurm.read("account"),
        "default_partition": partition,
        "default_time_limit": cluster_limit(site.point, site.cluster),
        "gpus_per_node": site.cluster.gpus_per_node,
        "network_interface": srt.read("network-interface"),
        "output_dir": outputs and expanduser(outputs),
        "model_paths": model_paths(site) or None,
        "default_health_check": srt.get("extra", "default_health_check") or HEALTH_CHECK,
        "containers": containers(site),
        "default_mounts": mounts(site) or None,
        "use_gpus_per_node_directive": srt.read("gpus-per-node-directive"),
        "use_segment_sbatch_directive": srt.read("segment-directive") if multinode else False,
        "use_exclusive_sbatch_directive": site.is_exclusive,
        "default_sbatch_directives": slurm.holding(directives) if directives else None,
        "default_host_setup": host_setup(site),
    }
    entries = {
        key: value if isinstance(value, Node) else srt.giving(value)
        for key, value in values.items()
        if value is not None
    }
    tree = srt.holding(entries | _extra(site, entries))
    switch = srt.get("preflight")  # an older srtctl takes this as a flag, which submit.sh gives
    if switch and not switch.value and site.recipe.schema == 2:
        tree = put(tree, ["preflight"], switch)
    return tree


def _partition(job: Job, site: Site) -> str | None:
    runner = site.point.variables.get("RUNNER_NAME")
    return job.workspace.clusters.partition(
        site.cluster, site.point.read("runner"), runner.value if runner else None
    )


def missing_facts(job: Job, site: Site) -> Iterator[Diagnostic]:
    """An error if the cluster's record lacks something that no job can be submitted without."""
    facts = {
        "slurm.partition": _partition(job, site),
        "slurm.srt-slurm.network-interface": site.srt.read("network-interface"),
    }
    if site.point.multinode:
        facts["slurm.exclusive"] = site.slurm.read("exclusive")
    if missing := [name for name, value in facts.items() if value is None]:
        message = f"cluster {site.cluster.id} lacks what a job needs: {', '.join(missing)}"
        yield fault("cluster", message, site.slurm, fix=f"add them to {site.cluster.sources[0]}")


def cluster_directives(site: Site) -> dict[str, Node]:
    """The sbatch options that the cluster's own fields give a job, each at the line that gives it."""
    slurm = site.slurm
    directives = {"exclude": ",".join(slurm.read("exclude", default=()))}
    directives |= {key: str(slurm.read(key, default="")) for key in ("cpus-per-gpu", "cpus-per-task", "mem")}
    extra = site.srt.entries_at("extra", "default_sbatch_directives")
    asks_otherwise = {*site.recipe.tree.entries_at("sbatch_directives"), *extra} & {*rivals_of("mem")}
    if site.point.edition.sizes_from_row and not directives["mem"] and not asks_otherwise:
        directives["mem"] = _memory(site)
    if site.srt.read("gpus-per-node-directive") is False:
        directives["gres"] = slurm.read("gres", default="").replace("{gpus}", str(site.cluster.gpus_per_node))
    return {key: slurm.nearest(key).holding(value) for key, value in directives.items() if value} | extra


def _memory(site: Site) -> str:
    """Edition 2 asks for a whole node's memory, or on a shared node for the point's share of it."""
    available = site.cluster.record.read("available-cpu-dram-mib")
    if site.point.multinode or site.is_exclusive:
        return "0"
    if available is None:
        return ""
    return f"{available * worker_gpus(site.recipe) // site.cluster.gpus_per_node}M"


def _extra(site: Site, written: dict[str, Node]) -> dict[str, Node]:
    newer = (
        schema("srtslurm-v2")["properties"].keys()
        - schema(f"srtslurm-v{site.recipe.schema}")["properties"].keys()
    )
    entries = {}
    for key, node in site.srt.entries_at("extra").items():
        if key in _TAKEN_FROM_EXTRA:
            continue
        if key in written:
            raise failure(
                "cluster", f"extra repeats {key}, which the cluster's own fields give", node, key=True
            )
        if key in newer:
            site.warn(
                f"{key} is left out of srtslurm.yaml: the srtctl of a recipe without schema: 2 lacks it", node
            )
        else:
            entries[key] = node
    return entries
