"""Gathering what a run keeps of each job."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..compile.job import Job
from ..compile.launch.cost import allocation
from ..compile.launch.relocation import Mover
from ..compile.launch.script import file_name
from ..compile.launch.storage import WORKSPACE
from ..files.git.repository import GitError, Repository
from ..model.diagnostics import CompileError
from ..model.provenance import Provenance, RecipeValue
from ..model.secrets import hidden
from ..model.tree import KeyPath, Node
from ..model.values import dotted
from .choice import Choice
from .retries import looked_up


class Checkout(NamedTuple):
    """The state of the project in git."""

    commit: str | None = None
    has_edits: bool = False


def checkout_of(root: Path) -> Checkout:
    with suppress(CompileError, GitError):
        repository, _ = Repository.around(root)
        edits = repository.ask("--no-optional-locks", "status", "--porcelain", "--untracked-files=no", ".")
        return Checkout(repository.commit("HEAD"), bool(edits))
    return Checkout()


def provenance_of(
    choice: Choice, job: Job, settings: Node, root: Path, move: Mover, checkout: Checkout
) -> Provenance:
    """`settings` is the job's `srtslurm.yaml`, and `move` leads into the run's copy of the project."""
    mounts = {str(target.value): host for host, target in settings.entries_at("default_mounts").items()}
    workspace = str(root) if job.row else os.environ.get("INFMAX_WORKSPACE") or str(root)
    return Provenance(
        point=choice.point.id,
        labels=choice.fields,
        fingerprint=job.fingerprint,
        result_name=_result_name(choice),
        gpus=allocation(job).gpus,
        commit=checkout.commit,
        has_edits=checkout.has_edits,
        values=list(_values(job.tree, ())),
        image=looked_up(settings, "containers", job.loaded.read("model", "container")),
        checkpoint=looked_up(settings, "model_paths", job.loaded.read("model", "path")),
        varied=choice.variation.shown,
        mounts={target: move(host) for target, host in ({WORKSPACE: workspace} | mounts).items()},
    )


def _result_name(choice: Choice) -> str:
    """A row may state one, which each of its variations then extends."""
    stated = choice.point.environment().get("RESULT_FILENAME")
    if stated is None:
        return file_name(choice.name)
    return file_name(stated + choice.variation.suffix) if choice.variation else stated


def _values(node: Node, path: KeyPath) -> Iterator[RecipeValue]:
    if not node.entries:
        yield RecipeValue(dotted(path), hidden(path, node.plain), node.source.file, node.line)
    for key, child in node.entries.items():
        yield from _values(child, (*path, key))
