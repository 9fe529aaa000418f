"""What the engine rules ask about a job's workers: their model and GPUs, and what their arguments ask for."""

from __future__ import annotations

import re
from collections.abc import Iterable
from fnmatch import translate
from functools import cache, lru_cache

from ...catalog.checkpoints.record import Model
from ...catalog.checkpoints.store import Models
from ...compile.job import Job
from ...compile.workspace import Workspace
from ...model.memo import once_each
from ...model.recipe import Role
from ...model.tree import Node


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


def is_active(node: Node | None) -> bool:
    """Whether an argument is present, with a value other than false, null, zero or empty."""
    return node is not None and bool(node.value) and node.value != "0"


def active_argument(role: Role, patterns: Iterable[str]) -> str | None:
    """The name of an active argument that matches one of these shell patterns. -1 also means off here."""
    for name in _matching(tuple(role.spellings), *patterns):
        node = role.args[role.spellings[name]]
        if is_active(node) and node.value != -1:
            return name
    return None


@lru_cache(maxsize=1024)  # recipes repeat each other's keys
def _matching(names: tuple[str, ...], *patterns: str) -> list[str]:
    return list(filter(_any_of(*patterns).match, names))


@cache
def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns)))
