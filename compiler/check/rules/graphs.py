"""Prefill CUDA graphs that SGLang turns off by itself. The conditions are in `data/prefill-graphs.yaml`."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from ...catalog.checkpoints.gpus import known_gpu
from ...catalog.checkpoints.record import Model
from ...catalog.flags.table import RELEASE, Table, release_numbers
from ...compile.job import Job
from ...data import facts
from ...model.diagnostics import Diagnostic, see
from ...model.recipe import Role
from ...model.tree import Node
from ..rule import Finding, NotChecked, note, recipe_rule, warning
from ..views.workers import gpu_labels, is_active, model_of

Condition = dict[str, Any]
"""Some conditions, and what follows when all of them hold."""


class _Worker(NamedTuple):
    """One role under one release."""

    role: Role
    table: Table
    model: Model | None
    cuda: bool | None

    def entries(self, *path: str) -> list[Condition]:
        """The entries of a list in the data file that hold for this worker."""
        return [
            entry
            for entry, conditions in _for_release(self.table.release, path)
            if all(test(self, wanted) for test, wanted in conditions)
        ]

    def listed(self, names: str | list[str]) -> bool:
        """Whether the model's architecture is in one of these lists of the release's table."""
        if self.model is None:
            return False
        list_names = [names] if isinstance(names, str) else names
        return any(self.model.architecture in self.table.architectures.get(name, ()) for name in list_names)

    def sets(self, wanted: Condition) -> bool:
        """Whether one of the arguments in `any` is active, with a value that `equals` and `except` allow."""
        node = self.role.arg(*wanted["any"])
        if node is None or not is_active(node):
            return False
        word = str(node.value).lower()
        return word not in wanted.get("except", ()) and word in wanted.get("equals", [word])


_TESTS: dict[str, Any] = {
    "listed": _Worker.listed,
    "unlisted": lambda worker, names: not worker.listed(names),
    "attention": lambda worker, kind: worker.model and kind in worker.model.attention,
    "architecture": lambda worker, name: worker.model and worker.model.architecture == name,
    "set": _Worker.sets,
    "unset": lambda worker, wanted: not worker.sets(wanted),
    "size": lambda worker, size: worker.role.size(size) > 1,
    "role": lambda worker, names: worker.role.name in names,
    "cuda": lambda worker, cuda: worker.cuda is cuda,
}
"""How to test each kind of condition in the data file against a worker."""


@recipe_rule(
    "prefill-graphs",
    reason="""SGLang turns prefill (piecewise) CUDA graphs off for some architectures and settings, and before
    0.5.15 it logs nothing. This is a warning when the only cause is that a dense model counts as multimodal,
    since the recipe gives no sign of it and text-only traffic does not call for it. Any other cause gives a
    note, and so does a mixture of experts, whose tuned recipes commonly leave the graphs off. An override
    skips SGLang's start-up rules; it does not make a combination work, and it may not be faster.""",
    fix="nothing, if the cause is the model or a setting that is wanted",
    example="""
    entry: {model: Qwen/Qwen3.6-27B, image: "lmsysorg/sglang:v0.5.11"}
    """,
)
def prefill_graphs(job: Job) -> Iterator[Finding]:
    for role in job.recipe.roles.values():
        if role.engine.name != facts("prefill-graphs")["engine"] or role.name == "decode" or _is_chosen(role):
            continue
        image = job.image_of(role)
        tables = _candidates(job, role, image)
        if isinstance(tables, NotChecked):
            yield tables
            continue
        cuda_answers = {gpu.cuda if gpu else None for gpu in map(known_gpu, gpu_labels(job))}
        cuda = cuda_answers.pop() if len(cuda_answers) == 1 else None  # None if unknown or mixed
        model = model_of(job)
        if finding := _finding(job, [_Worker(role, table, model, cuda) for table in tables], image):
            yield finding
        elif model is None:
            yield NotChecked("the model's architecture is not known")


def _is_chosen(role: Role) -> bool:
    """Whether the recipe turns the graphs on or off itself."""
    if any(is_active(role.arg(name)) for name in facts("prefill-graphs")["chosen-by"]):
        return True
    config = role.arg("cuda-graph-config")
    try:
        return config is not None and "backend" in json.loads(config.value)["prefill"]
    except (ValueError, TypeError, KeyError, RecursionError):
        return False


def _candidates(job: Job, role: Role, image: Node) -> tuple[Table, ...] | NotChecked:
    """The releases that the image may behave as. A pinned build may have none of its own."""
    catalog = job.workspace.catalog
    match = catalog.match(role.engine.name, image.value)
    if not all(re.fullmatch(RELEASE, table.release) for table in match.tables):
        match = catalog.match_name(role.engine.name, image.value)
    if not match.tables:
        return NotChecked(match.reason)
    if release_numbers(match.tables[-1].release) > release_numbers(facts("prefill-graphs")["newest"]):
        return NotChecked("the release is newer than the known conditions")
    return match.tables


def _finding(job: Job, workers: list[_Worker], image: Node) -> Diagnostic | None:
    """Say why the graphs are off, if they are. `workers` is one role under each release that it may run."""
    backends = [worker.entries("backends")[0]["backend"] for worker in workers]
    causes_by_release = [
        worker.entries("causes", backend) if backend else []
        for worker, backend in zip(workers, backends, strict=True)
    ]
    without_graphs = [worker for worker, causes in zip(workers, causes_by_release, strict=True) if causes]
    if not without_graphs:
        return None
    releases = " or ".join(worker.table.release for worker in without_graphs)
    turned_off = f"SGLang {releases} turns prefill (piecewise) CUDA graphs off"
    all_causes = [cause for causes in causes_by_release for cause in causes]
    reasons = "; ".join(dict.fromkeys(cause["why"] for cause in all_causes))
    related = [see("image", image, image.value)]
    model, role = without_graphs[0].model, without_graphs[0].role
    is_needless = all(causes_by_release) and all(cause.get("needless") for cause in all_causes)
    if model and not model.experts and is_needless:
        at, backend = job.model, backends[0]
        overrides = workers[0].entries("overrides")
        override = next(entry for entry in overrides if entry.get("backend", backend) == backend)
        message = (
            f"{turned_off} for {at.value} ({model.architecture}): {reasons}; "
            f"the override is {override['write']}"
        )
        fix = (
            f"to try them, add {override['write']} and measure; it may fail, or gain nothing\n"
            f"to leave them off by choice, add {override['decline']}"
        )
        return warning(message, at, related=[see("arguments", role.at("args")), *related], fix=fix)
    return note(f"{turned_off} for the {role.name} role: {reasons}", role.at("args"), related=related)


@cache
def _for_release(release: str, path: tuple[str, ...]) -> list[tuple[Condition, list[tuple[Any, Any]]]]:
    """The entries at `path` in the data file that cover a release, each with its conditions' tests."""
    entries = facts("prefill-graphs")
    for step in path:
        entries = entries[step]
    return [
        (entry, [(_TESTS[key], wanted) for key, wanted in entry.items() if key in _TESTS])
        for entry in entries
        if release_numbers(entry.get("from", release))
        <= release_numbers(release)
        <= release_numbers(entry.get("to", release))
    ]
