"""Gathering what a run keeps of each job."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..compile.bind.overrides import LAYER
from ..compile.job import Job
from ..compile.launch.cost import allocation
from ..compile.launch.facts import WORKSPACE
from ..compile.launch.job_folder import Launch
from ..compile.launch.script import file_name
from ..compile.vary import OPTION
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


def provenance_of(choice: Choice, job: Job, launch: Launch, workspace: str, checkout: Checkout) -> Provenance:
    """`workspace` is the folder that the job sees as the project, unless its cluster mounts another."""
    settings = launch.settings
    mounts = {str(target.value): host for host, target in settings.entries_at("default_mounts").items()}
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
        mounts={WORKSPACE: workspace} | mounts,
    )


def _result_name(choice: Choice) -> str:
    """A row may state one, which each of its variations then extends."""
    stated = choice.point.environment().get("RESULT_FILENAME")
    if stated is None:
        return file_name(choice.name)
    return file_name(stated + choice.variation.suffix) if choice.variation else stated


def _values(node: Node, path: KeyPath) -> Iterator[RecipeValue]:
    if not node.entries:
        yield RecipeValue(
            dotted(path), hidden(path, node.plain), node.source.file.replace(LAYER, OPTION), node.line
        )
    for key, child in node.entries.items():
        yield from _values(child, (*path, key))
