"""How long Slurm lets a job run."""

from __future__ import annotations

import re
from math import inf

from ...model.cluster import Cluster, matching
from ...model.diagnostics import Diagnostic, fault
from ...model.point import RowPoint
from ...model.tree import Node
from ...model.variables import job_variable
from ..job import Job

_SRTCTL_DEFAULT = "01:00:00"
_NO_LIMIT = ("unlimited", "infinite", "-1")


def minutes(limit: str) -> float | None:
    """A time limit as sbatch reads it: infinite for no limit, and None if sbatch refuses it."""
    limit = limit.strip()
    if limit.lower() in _NO_LIMIT:
        return inf
    match = re.fullmatch(r"(?:([0-9]{1,9})-)?([0-9]{1,9}(?::[0-9]{1,9}){0,2})", limit)
    if match is None:
        return None
    days, parts = match[1], [int(part) for part in match[2].split(":")]
    if days is None and len(parts) < 3:  # these start at minutes; all other forms start at hours
        parts.insert(0, 0)
    hours, whole_minutes, seconds = [*parts, 0, 0][:3]
    total = (int(days or 0) * 24 + hours) * 60 + whole_minutes + -(-seconds // 60)
    return total or inf


def _stated_limits(recipe: Node) -> list[Node]:
    stated = (recipe.get("sbatch_directives", "time"), recipe.get("slurm", "time_limit"))
    return [node for node in stated if node and node.value]


def own_limit(recipe: Node) -> Node | None:
    """The limit that a recipe states. A directive comes later in the job's script, so it wins."""
    return next(iter(_stated_limits(recipe)), None)


def limit_faults(recipe: Node) -> list[Diagnostic]:
    """An error for each time limit of a recipe that sbatch would refuse."""
    fix = 'write minutes, H:M:S or D-H:M:S, in quotes: "4:00:00"'
    return [
        fault("time-limit", f"sbatch refuses the time limit {node.value}", node, fix=fix)
        for node in _stated_limits(recipe)
        if minutes(str(node.value)) is None
    ]


def single_node_rule(row: RowPoint, cluster: Cluster, key: str) -> Node | None:
    """A setting from the first of the cluster's `single-node` rules that matches and has it."""
    for rule in matching(cluster.record.items_at("single-node"), row):
        if rule.get(key) and row.concurrencies[0] >= rule.read("min-conc", default=1):
            return rule[key]
    return None


def cluster_limit(row: RowPoint, cluster: Cluster) -> str:
    """The limit of a job whose recipe states none."""
    if row.multinode:
        lane = cluster.lane(row)
        own = lane and lane.get("time-limit")
    else:
        own = single_node_rule(row, cluster, "time-limit") or cluster.srt("single-node-time-limit")
    limit = cluster.srt("default-time-limit") or own
    return str(limit.value) if limit else job_variable(row, "SALLOC_TIME_LIMIT")


def job_minutes(job: Job) -> float:
    """The longest that a job may run on any of its clusters; infinite if that has no known bound."""
    row = job.row
    if stated := own_limit(job.recipe.tree):
        limits = [str(stated.value)]
    elif row is None:
        limits = [_SRTCTL_DEFAULT]
    else:
        limits = [cluster_limit(row, cluster) for cluster in job.clusters]
    return max((minutes(limit) or inf for limit in limits), default=inf)
