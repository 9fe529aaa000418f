"""The facts of a job that lie outside its recipe: its model, its GPUs and its load."""

from __future__ import annotations

from collections.abc import Collection
from typing import Protocol

from ...catalog.checkpoints.gpus import Gpu, known_gpu
from ...catalog.checkpoints.record import Model
from ...catalog.checkpoints.store import Models
from ...compile.job import Job
from ...compile.workspace import Workspace
from ...model.memo import cached_property, once_each
from ...model.tree import Node


class Surroundings(Protocol):
    """What is known of a job beside its recipe."""

    @property
    def model(self) -> Model | None: ...

    @property
    def model_line(self) -> Node:
        """Where the model is named."""

    @property
    def gpus(self) -> Collection[Gpu | None]:
        """Each kind of GPU that the job may get; None for one that is not known."""

    @property
    def setup_script(self) -> Node | None: ...

    @property
    def knows_node_size(self) -> bool: ...

    @property
    def exported(self) -> Collection[str]:
        """Variables that reach the job from outside its recipe."""

    def load(self, measure: str) -> int | None:
        """The benchmark's `isl`, `osl` or highest `concurrency`."""


class JobSurroundings:
    """Reads a fact only when a rule asks, so that the points of a sweep can share a verdict."""

    def __init__(self, job: Job) -> None:
        self._job = job

    @cached_property
    def model(self) -> Model | None:
        return model_of(self._job)

    @property
    def model_line(self) -> Node:
        return self._job.model

    @cached_property
    def gpus(self) -> list[Gpu | None]:
        return [known_gpu(label) for label in gpu_labels(self._job)]

    @property
    def setup_script(self) -> Node | None:
        return self._job.setup_script

    @property
    def knows_node_size(self) -> bool:
        return self._job.knows_node_size

    @cached_property
    def exported(self) -> list[str]:
        row = self._job.row
        return list(row.settings) if row else []

    def load(self, measure: str) -> int | None:
        workload = self._job.workload
        if workload is None:
            return None
        lengths = {"isl": workload.isl, "osl": workload.osl}
        nodes = [lengths[measure]] if measure in lengths else workload.concurrencies
        return max((int(node.value) for node in nodes if node), default=None)


@once_each
def model_of(job: Job) -> Model | None:
    """The record of the job's model, if it is certain which model that is."""
    models, name = job.workspace.shared(project_models), str(job.model.value)
    return models.named(name) if job.row else models.at_path(str(job.tree.read("model", "path")), name)


def project_models(workspace: Workspace) -> Models:
    return Models(workspace.reader, workspace.checker)


@once_each
def gpu_labels(job: Job) -> list[str]:
    """A name for each kind of GPU that the job may get.

    A cluster's `gpu` decides, then the recipe's `gpu_type`, then the name of the cluster or runner.
    """
    stated = job.loaded.read("resources", "gpu_type")
    labels = [cluster.record.read("gpu") or stated or cluster.id for cluster in job.clusters]
    labels = labels or [stated or job.point.read("runner", default="")]
    return list(dict.fromkeys(map(str, labels)))
