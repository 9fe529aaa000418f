"""What a run keeps of a job at its submission, so that its result can be told without the project."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class RecipeValue:
    """One value of a bound recipe, and where it was set. A list is one value."""

    path: str
    """Dotted, as `--set` takes it."""
    value: Any
    file: str
    """From the project's root. For a value that no file gave, what did, such as `--vary PATH`."""
    line: int
    """0 if there is none."""


@dataclass(frozen=True)
class Provenance:
    point: str
    """The id of the job's point, without what a sweep adds to it."""
    labels: dict[str, Any]
    """The matrix fields, as `infx matrix` lists them."""
    fingerprint: str
    result_name: str
    """The job's `RESULT_FILENAME`."""
    gpus: int
    """All GPUs of the job's nodes, which is what it costs."""
    commit: str | None
    """The project's, if it is in git."""
    has_edits: bool
    """Whether tracked files differed from that commit."""
    values: list[RecipeValue]
    image: str
    checkpoint: str
    """This and the image are as the job gets them, with the aliases of `srtslurm.yaml` looked up."""
    mounts: dict[str, str]
    """The host's path for each container path that `srtslurm.yaml` mounts, and for the workspace."""
    varied: dict[str, str] = field(default_factory=dict)
    """What `--vary` gave each dotted path, as it was typed, unless that is a secret."""
