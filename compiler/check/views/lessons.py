"""What the project's earlier runs showed, from the records of `infx catalog run`."""

from __future__ import annotations

from collections import defaultdict

from ...catalog.checkpoints.gpus import known_gpu
from ...compile.job import Job
from ...compile.workspace import Workspace
from ...files.read.layout import RUN_RECORDS
from ...model.diagnostics import Diagnostic, collecting, raise_errors
from ...model.tree import Node
from .surroundings import gpu_labels


class RunRecords:
    """A faulty record is reported, and the others still apply."""

    def __init__(self, workspace: Workspace) -> None:
        self.footprints: list[Node] = []
        self.failures: dict[str, list[Node]] = defaultdict(list)
        """Each under the identity of its first worker."""
        self.faults: list[Diagnostic] = []
        with collecting(self.faults):
            for path in workspace.files.names(RUN_RECORDS):
                with collecting(self.faults):
                    if document := workspace.reader.mapping(path, "run record"):
                        raise_errors(workspace.checker.check("run-record", document.root))
                        self._add(document.root)

    def _add(self, record: Node) -> None:
        if record.get("footprint"):
            self.footprints.append(record)
        if workers := record.read("failure", "workers"):
            self.failures[next(iter(workers.values()))].append(record)


def has_same_checkpoint(record: Node, job: Job) -> bool:
    """False if the recipe's alias has been pointed elsewhere since."""
    return _stands_for(job, "model_paths", "path") in (None, record.read("checkpoint")) or not record.get(
        "checkpoint"
    )


def has_same_image(record: Node, job: Job) -> bool:
    """False for an alias that has been pointed elsewhere, and under `check --image`."""
    resolved = _stands_for(job, "containers", "container")
    own = (resolved, job.tree.read("model", "container"), job.tree.read("identity", "container", "image"))
    return job.image.value in own and (resolved in (None, record.read("image")) or not record.get("image"))


def has_same_gpu(record: Node, job: Job) -> bool:
    """The recipe's own `gpu_type` is part of a worker's identity. Without one, the cluster decides."""
    if job.tree.get("resources", "gpu_type") or not record.get("gpu"):
        return True
    return all(
        (gpu.name if (gpu := known_gpu(label)) else label.lower()) == record.read("gpu")
        for label in gpu_labels(job)
    )


def _stands_for(job: Job, table: str, key: str) -> str | None:
    """What the user's `srtslurm.yaml` makes of a plain recipe's model or image."""
    settings = None if job.row else job.workspace.srtslurm
    resolved: str | None = settings.read(table, job.tree.read("model", key)) if settings else None
    return resolved
