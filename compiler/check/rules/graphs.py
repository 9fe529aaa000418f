"""Prefill CUDA graphs that SGLang turns off by itself. The conditions are in `data/prefill-graphs.yaml`."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from ...catalog.flags.table import RELEASE, Table, release_numbers
from ...compile.job import Job
from ...data import DataFile
from ...model.diagnostics import Diagnostic, see
from ..refusals.conditions import value_in
from ..rule import Finding, NotChecked, note, recipe_rule, warning
from ..views.worker import Worker, job_workers


@dataclass(eq=False, repr=False, kw_only=True)
class _Entry:
    when: str = "true"
    listed: str = ""
    unlisted: Sequence[str] = ()


@dataclass(eq=False, repr=False)
class _Backend(_Entry):
    backend: str


@dataclass(eq=False, repr=False)
class _GraphOverride(_Entry):
    write: str
    decline: str
    backend: str = ""


@dataclass(eq=False, repr=False)
class _GraphCause(_Entry):
    why: str
    needless: bool = False


class _PrefillGraphs(NamedTuple):
    engine: str
    newest: str
    chosen: str
    backends: Sequence[_Backend]
    overrides: Sequence[_GraphOverride]
    causes: Mapping[str, Sequence[_GraphCause]]


CONDITIONS = DataFile("prefill-graphs", _PrefillGraphs)
_AnyEntry = TypeVar("_AnyEntry", bound=_Entry)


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
    known = CONDITIONS.content
    for name, worker in job_workers(job).items():
        if worker.role.engine.name != known.engine or name == "decode":
            continue
        if value_in("", worker, known.chosen):
            continue
        tables = _candidates(job, worker)
        if isinstance(tables, NotChecked):
            yield tables
        elif finding := _finding(job, worker, tables):
            yield finding
        elif worker.model is None:
            yield NotChecked("the model's architecture is not known")


def _candidates(job: Job, worker: Worker) -> tuple[Table, ...] | NotChecked:
    """The releases that the image may behave as. A pinned build may have none of its own."""
    match = worker.match
    if not all(re.fullmatch(RELEASE, table.release) for table in match.tables):
        match = job.workspace.catalog.match_name(worker.role.engine.name, worker.image.value)
    if not match.tables:
        return NotChecked(match.reason)
    if release_numbers(match.tables[-1].release) > release_numbers(CONDITIONS.content.newest):
        return NotChecked("the release is newer than the known conditions")
    return match.tables


def _finding(job: Job, worker: Worker, tables: tuple[Table, ...]) -> Diagnostic | None:
    """Say why the graphs are off, if they are in any of the releases that the worker may run."""
    known = CONDITIONS.content
    backends = [next(_holding(known.backends, worker, table)).backend for table in tables]
    causes_by_release = [
        list(_holding(known.causes.get(backend, ()), worker, table))
        for table, backend in zip(tables, backends, strict=True)
    ]
    without_graphs = [table for table, causes in zip(tables, causes_by_release, strict=True) if causes]
    if not without_graphs:
        return None
    releases = " or ".join(table.release for table in without_graphs)
    turned_off = f"SGLang {releases} turns prefill (piecewise) CUDA graphs off"
    all_causes = [cause for causes in causes_by_release for cause in causes]
    reasons = "; ".join(dict.fromkeys(cause.why for cause in all_causes))
    related = [see("image", worker.image, worker.image.value)]
    model, role = worker.model, worker.role
    is_needless = all(causes_by_release) and all(cause.needless for cause in all_causes)
    if model and not model.experts and is_needless:
        at, backend = job.model, backends[0]
        overrides = _holding(known.overrides, worker, tables[0])
        override = next(entry for entry in overrides if entry.backend in ("", backend))
        message = (
            f"{turned_off} for {at.value} ({model.architecture}): {reasons}; the override is {override.write}"
        )
        fix = (
            f"to try them, add {override.write} and measure; it may fail, or gain nothing\n"
            f"to leave them off by choice, add {override.decline}"
        )
        return warning(message, at, related=[see("arguments", role.at("args")), *related], fix=fix)
    return note(f"{turned_off} for the {role.name} role: {reasons}", role.at("args"), related=related)


def _holding(entries: Iterable[_AnyEntry], worker: Worker, table: Table) -> Iterator[_AnyEntry]:
    """The entries of a list in the data file that hold for a worker under one release."""
    architecture = worker.model.architecture if worker.model else ""
    for entry in entries:
        if entry.listed and architecture not in table.architectures.get(entry.listed, ()):
            continue
        if any(architecture in table.architectures.get(name, ()) for name in entry.unlisted):
            continue
        if value_in(table.release, worker, entry.when):
            yield entry
