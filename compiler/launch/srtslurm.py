"""Assembling and checking `srtslurm.yaml`."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from pathlib import Path
from posixpath import expanduser
from typing import Any

from ..compose.evaluate import fabric_value, whole_reference
from ..diagnostics import Diagnostic, failure, fault, raise_errors
from ..job import Job
from ..load.schema import Checker, schema
from ..model.tree import Node, put
from ..model.variables import job_variable
from ..resolve.runners import no_cluster
from .containers import containers
from .site import Site
from .storage import model_paths, mounts

_HEALTH_CHECK = {"max_attempts": 720, "interval_seconds": 10}


def job_settings(job: Job, root: Path) -> tuple[Node, list[Diagnostic]]:
    """The `srtslurm.yaml` of a job of the project at `root`, and what it warns of."""
    row, cluster, clusters = job.row, job.cluster, job.workspace.clusters
    if row is None or cluster is None:
        raise no_cluster(row.runner if row else None, clusters, "srtslurm.yaml")
    site = Site(row, cluster, job.recipe, root)
    runner = row.variables.get("RUNNER_NAME")
    partition = clusters.partition(cluster, row.read("runner"), runner.value if runner else None)
    return _srtslurm(site, partition, job.workspace.checker), site.warnings


def _srtslurm(site: Site, partition: str | None, checker: Checker) -> Node:
    """The cluster file for one job. srtctl ignores all of it for one bad key, so it is checked here."""
    raise_errors(_missing_facts(site, partition))
    slurm, srt, multinode = site.slurm, site.srt, site.point.multinode
    outputs = srt.read("outputs")
    values = {
        "cluster": site.cluster.id,
        "default_account": slurm.read("account"),
        "default_partition": partition,
        "default_time_limit": _time_limit(site),
        "gpus_per_node": site.cluster.gpus_per_node,
        "network_interface": srt.read("network-interface"),
        "output_dir": outputs and expanduser(outputs),
        "model_paths": model_paths(site) or None,
        "default_health_check": _HEALTH_CHECK,
        "containers": containers(site),
        "default_mounts": mounts(site) or None,
        "use_gpus_per_node_directive": srt.read("gpus-per-node-directive"),
        "use_segment_sbatch_directive": srt.read("segment-directive") if multinode else False,
        "use_exclusive_sbatch_directive": (
            slurm.read("exclusive") if multinode else srt.read("single-node-exclusive", default=True)
        ),
        "default_sbatch_directives": _directives(site) or None,
        "default_host_setup": _host_setup(site),
    }
    entries = {key: srt.giving(value) for key, value in values.items() if value is not None}
    tree = srt.holding(entries | _extra(site, entries))
    tree = _with_preflight(site, tree)
    raise_errors(checker.check(f"srtslurm-v{site.recipe.layout}", tree))
    return tree


def _with_preflight(site: Site, tree: Node) -> Node:
    """srtctl's preflight looks for files from the login node, which cannot see those of some clusters."""
    switch = site.srt.get("preflight")
    if switch is None or switch.value:
        return tree
    if site.recipe.layout == 2:
        return put(tree, ["preflight"], switch)
    site.warn(
        "an older srtctl cannot read this from srtslurm.yaml", switch, "give srtctl apply --no-preflight"
    )
    return tree


def _missing_facts(site: Site, partition: str | None) -> Iterator[Diagnostic]:
    facts = {
        "slurm.partition": partition,
        "slurm.srt-slurm.network-interface": site.srt.read("network-interface"),
    }
    if site.point.multinode:
        facts["slurm.exclusive"] = site.slurm.read("exclusive")
    if missing := [name for name, value in facts.items() if value is None]:
        message = f"cluster {site.cluster.id} lacks what a job needs: {', '.join(missing)}"
        yield fault("cluster", message, site.slurm, fix=f"add them to {site.cluster.sources[0]}")


def _time_limit(site: Site) -> str:
    point, srt = site.point, site.srt
    if point.multinode:
        lane = site.cluster.lane(point)
        own = lane and lane.get("time-limit")
    else:
        own = site.single_node_rule("time-limit") or srt.get("single-node-time-limit")
    limit = srt.get("default-time-limit") or own
    return str(limit.value) if limit else job_variable(point, "SALLOC_TIME_LIMIT")


def _directives(site: Site) -> dict[str, str]:
    slurm = site.slurm
    found = {"exclude": ",".join(slurm.read("exclude", default=()))}
    found |= {key: str(slurm.read(key, default="")) for key in ("cpus-per-gpu", "cpus-per-task", "mem")}
    if site.srt.read("gpus-per-node-directive") is False:
        found["gres"] = slurm.read("gres", default="").replace("{gpus}", str(site.cluster.gpus_per_node))
    return {key: value for key, value in found.items() if value}


def _host_setup(site: Site) -> dict[str, Any] | None:
    setup = site.srt.get("host-setup")
    if setup is None:
        return None
    if site.recipe.layout == 1:
        message = "the cluster needs a host-setup, which the srtctl of a recipe without schema: 2 cannot run"
        raise failure("cluster", message, setup)
    words = []
    for name, node in setup.entries_at("env").items():
        if not (name.isidentifier() and name.isascii()):
            raise failure("cluster", f"{name} is not a variable's name", node, key=True)
        if "@fabric." in node.value:
            node = fabric_value(whole_reference(node)[2], [site.cluster], node)
        words.append(f"{name}={shlex.quote(node.value)}")
    words.append(shlex.join(["bash", str(site.root / setup.read("script"))]))
    found = {
        "commands": [" ".join(words)],
        "timeout_seconds": setup.read("timeout-s"),
        "nodes": setup.read("nodes"),
    }
    return {key: value for key, value in found.items() if value is not None}


def _extra(site: Site, written: dict[str, Node]) -> dict[str, Node]:
    newer = (
        schema("srtslurm-v2")["properties"].keys()
        - schema(f"srtslurm-v{site.recipe.layout}")["properties"].keys()
    )
    found = {}
    for key, node in site.srt.entries_at("extra").items():
        if key in written:
            raise failure(
                "cluster", f"extra repeats {key}, which the cluster's own fields give", node, key=True
            )
        if key in newer:
            site.warn(
                f"{key} is left out of srtslurm.yaml: the srtctl of a recipe without schema: 2 lacks it", node
            )
        else:
            found[key] = node
    return found
