"""What jobs ask Slurm for, and what that adds up to on each cluster."""

from collections.abc import Iterable
from math import ceil, isfinite
from typing import NamedTuple

from ...model.cluster import node_size
from ...model.diagnostics import plural, printable
from ...model.topology.nodes import job_nodes
from ...model.values import grouped
from ..job import Job
from .time_limits import job_minutes


class Allocation(NamedTuple):
    nodes: int
    gpus: int
    """All GPUs of those nodes, whether or not a worker uses them."""


class Cost(NamedTuple):
    """The sums over one cluster's jobs."""

    cluster: str | None
    """The runner label where that gives no single cluster, and None where nothing names one."""
    jobs: int
    nodes: int
    gpus: int
    gpu_hours: float
    """If every job ran to its time limit. The `unlimited` jobs are not in it."""
    unlimited: int
    """How many jobs have no known time limit."""

    def as_json(self) -> dict[str, object]:
        return {name.replace("_", "-"): value for name, value in self._asdict().items()}

    def __str__(self) -> str:
        parts = [plural(self.jobs, "job"), plural(self.nodes, "node"), plural(self.gpus, "GPU")]
        if self.unlimited < self.jobs:
            parts.append(f"at most {ceil(self.gpu_hours)} GPU-hours")
        text = ", ".join(parts)
        if self.unlimited:
            text += f", and no known time limit for {plural(self.unlimited, 'job')}"
        return f"Cost on {printable(self.cluster)}: {text}" if self.cluster else f"Cost: {text}"


def allocation(job: Job) -> Allocation:
    """What srtctl asks Slurm for."""
    nodes = job_nodes(job.recipe)
    return Allocation(nodes, nodes * (node_size(job.clusters) or job.recipe.gpus_per_node))


def _cluster_name(job: Job) -> str | None:
    if job.cluster:
        return job.cluster.id
    users_file = None if job.row else job.workspace.srtslurm
    name = users_file.read("cluster") if users_file else job.point.read("runner")
    return None if name is None else str(name)


def cost_of(jobs: Iterable[Job]) -> list[Cost]:
    """The cost on each cluster, in the order of their names."""
    by_cluster = grouped(jobs, _cluster_name)
    return [_summed(name, by_cluster[name]) for name in sorted(by_cluster, key=str)]


def _summed(cluster: str | None, jobs: list[Job]) -> Cost:
    requests = [(allocation(job), job_minutes(job)) for job in jobs]
    gpu_minutes = [size.gpus * limit for size, limit in requests if isfinite(limit)]
    return Cost(
        cluster,
        jobs=len(requests),
        nodes=sum(size.nodes for size, _ in requests),
        gpus=sum(size.gpus for size, _ in requests),
        gpu_hours=round(sum(gpu_minutes) / 60, 2),
        unlimited=len(requests) - len(gpu_minutes),
    )
