"""What the engine rules ask about a job's workers: their GPUs, and what their arguments ask for."""

from __future__ import annotations

from ...job import Job
from ...model.tree import Node


def gpu_labels(job: Job) -> list[str]:
    """What names each kind of GPU that the job may get.

    A cluster's `gpu` decides, then the recipe's `gpu_type`, then the name of the cluster or runner.
    """
    stated = job.tree.read("resources", "gpu_type")
    labels = [each.record.read("gpu") or stated or each.id for each in job.clusters]
    labels = labels or [stated or job.point.read("runner", default="")]
    return list(dict.fromkeys(map(str, labels)))


def is_on(node: Node | None) -> bool:
    """Whether an argument is there and asks for something: not false, null, zero or empty."""
    return node is not None and bool(node.value) and node.value != "0"
