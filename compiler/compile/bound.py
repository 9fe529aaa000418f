"""The library's view of one job: its bound recipe, and the folder that it is submitted from."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from threading import RLock
from typing import Any

from ..files.write.text import Emitter
from ..model.diagnostics import Diagnostic, collate, position
from ..model.point import Point
from ..model.tree import Node
from ..model.values import owned_copy, parse_path
from .job import Job
from .output import recipe_text


@dataclass(frozen=True)
class Origin:
    """Where a value came from. For a job's variable, `file` is `$NAME` and `line` is 0."""

    file: str
    line: int
    column: int
    layer: str
    value: Any
    replaced: tuple[Origin, ...] = ()
    """What lower layers gave the same key, highest first."""

    def __str__(self) -> str:
        return position(self.file, self.line, self.column)


class BoundRecipe:
    """The complete srt-slurm recipe of one point. Get one from `Project.bind`."""

    def __init__(self, job: Job, warnings: list[Diagnostic], root: Path, lock: RLock) -> None:
        self._job = job
        self._root = root
        self._lock = lock
        self.point: Point = job.point
        self.variant: str | None = job.composition.variant.name
        self.cluster: str | None = job.cluster.id if job.cluster else None
        self.warnings = warnings
        self.recipe: dict[str, Any] = owned_copy(job.tree.plain)
        """A copy that the caller owns. Changing it changes nothing else here; use `overrides` for that."""

    @property
    def fingerprint(self) -> str:
        return self._job.fingerprint

    def to_yaml(self) -> str:
        """The text that `generate` writes for this point."""
        return recipe_text(self._job, Emitter())

    def origin(self, path: str) -> Origin:
        """Where the value at a dotted path came from. Raises `KeyError` if there is none."""
        steps = parse_path(path)
        node = self._job.tree.get(*steps) if steps else None
        if node is None:
            raise KeyError(path)
        return _origin(node, tuple(map(_origin, node.history()))[1:])

    def srtslurm(self) -> dict[str, Any]:
        """The cluster's `srtslurm.yaml` for this job. What it warns of is added to `warnings`."""
        from .launch.srtslurm import job_settings

        with self._lock:
            tree, warnings = job_settings(self._job, self._root)
        self.warnings = collate([*self.warnings, *warnings])
        settings: dict[str, Any] = owned_copy(tree.plain)
        return settings

    def write_job(self, folder: str | os.PathLike[str]) -> Path:
        """Write `recipe.yaml`, `srtslurm.yaml` and `submit.sh` into a folder; return the recipe's path."""
        from .launch.job_folder import job_files, launch_of, write_job_folder

        with self._lock:
            launch = launch_of(self._job, self._root)
            files = job_files(self._job, self._root, launch, Path(folder))
        self.warnings = collate([*self.warnings, *launch.warnings])
        return write_job_folder(Path(folder), files)


def _origin(node: Node, replaced: tuple[Origin, ...] = ()) -> Origin:
    return Origin(node.source.file, node.line, node.column, node.layer, owned_copy(node.plain), replaced)
