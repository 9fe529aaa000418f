"""The facts of a job that lie outside its recipe: its model, its GPUs and its load."""

from __future__ import annotations

from functools import cached_property

from ...catalog.checkpoints.gpus import Gpu, known_gpu
from ...catalog.checkpoints.record import Model
from ...compile.job import Job
from ..views.workers import gpu_labels, model_of


class JobSurroundings:
    """Reads a fact only when a record asks, so that the points of a sweep can share a verdict."""

    def __init__(self, job: Job) -> None:
        self._job = job

    @cached_property
    def model(self) -> Model | None:
        return model_of(self._job)

    @property
    def model_name(self) -> str:
        return str(self._job.model.value)

    @cached_property
    def gpus(self) -> list[Gpu | None]:
        return [known_gpu(label) for label in gpu_labels(self._job)]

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
