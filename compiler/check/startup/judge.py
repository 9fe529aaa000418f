"""Applying the records to a job, and how sure a finding is of the release in the image."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from ...catalog.parser import flag_of
from ...catalog.table import Table, release_order
from ...diagnostics import Severity
from ...job import Job
from ...model.tree import Node
from ...models.gpus import Gpu, known_gpu
from ...models.record import Model
from ...workspace import Workspace
from ..rules.workers import gpu_labels, model_of
from .expression import is_since
from .own import OwnRecords
from .record import Record
from .store import Index, engine_facts, shipped
from .worker import Worker


class Refusal(NamedTuple):
    """A record that fires on a worker."""

    record: Record
    worker: Worker
    severity: Severity
    message: str
    lines: list[tuple[str, Node]]
    """The settings that have a part in it, each with its role, the most telling one first."""


class Judge:
    def __init__(self, workspace: Workspace) -> None:
        self._catalog = workspace.catalog
        self._own = workspace.shared(OwnRecords)
        self._indexes: dict[str, Index] = {}
        self._refusals: dict[Job, list[Refusal]] = {}

    def index(self, engine: str) -> Index:
        if engine not in self._indexes:
            kept = {name: record for name, record in shipped(engine).items() if name not in self._own.ignored}
            own = {name: record for name, record in self._own.records.items() if record.engine == engine}
            self._indexes[engine] = Index((kept | own).values())
        return self._indexes[engine]

    def refusals(self, job: Job) -> list[Refusal]:
        if job not in self._refusals:
            self._refusals[job] = [
                refusal for worker in self._workers(job) for refusal in self._judge(worker)
            ]
        return self._refusals[job]

    def _workers(self, job: Job) -> list[Worker]:
        around, workers = _JobSurroundings(job), {}
        for role in job.recipe.working:
            image = job.image_of(role)
            workers[role.name] = Worker(
                role, image, self._catalog.match(role.engine.name, image.value), around
            )
        prefill, decode = workers.get("prefill"), workers.get("decode")
        if prefill and decode and prefill.role.engine is decode.role.engine:
            decode.prefill = prefill
        return list(workers.values())

    def _judge(self, worker: Worker) -> Iterator[Refusal]:
        engine = worker.role.engine
        releases = (
            tuple(filter(None, worker.match.releases)) or tuple(self._catalog.versions(engine.name)) or ("",)
        )
        for record in self.index(engine.name).triggered_by(worker.stated):
            refusing = record.refusing(worker, releases)
            if not refusing:
                continue
            possible = releases if len(refusing) == len(releases) else _possible(worker, releases)
            refusing = [release for release in refusing if release in possible]
            # What only old releases refuse says nothing about an image that may be any.
            if not refusing or (worker.match.kind == "unmapped" and possible[-1] not in refusing):
                continue
            message = record.reason(worker, refusing[-1])
            severity = record.severity if _is_certain(record, worker) else "warning"
            if len(refusing) < len(possible):
                severity = "note"
                message += f" (if the image holds {engine.title} {_span(refusing)})"
            yield Refusal(record, worker, severity, message, _lines(record, worker))


def _possible(worker: Worker, releases: tuple[str, ...]) -> tuple[str, ...]:
    """For an image of any release, those that know the worker's model and take its flags."""
    if worker.match.kind != "unmapped":
        return releases
    role, model = worker.role, worker.around.model
    flags = tuple(flag_of(role.engine.name, name) for name in worker.passed)
    first = model and engine_facts(role.engine.name).get("architectures", {}).get(model.architecture)
    return _taking(worker.match.candidates, flags, first or "") or releases


@lru_cache(maxsize=256)
def _taking(candidates: tuple[Table, ...], flags: tuple[str, ...], first: str) -> tuple[str, ...]:
    # An image for a model's first day is built from the work that follows the release before.
    older = [table for table in candidates if first and not is_since(table.release, first)]
    tables = list(candidates[max(len(older) - 1, 0) :])
    for flag in flags:
        tables = [table for table in tables if flag in table.flags] or tables
    return tuple(table.release for table in tables)


def _span(releases: list[str]) -> str:
    return releases[0] if len(releases) == 1 else f"{releases[0]} to {releases[-1]}"


def _is_certain(record: Record, worker: Worker) -> bool:
    """Whether the record was written from the very build that the image holds."""
    if record.images or (record.file and not record.releases):
        return True
    match = worker.match
    if not match.certain or match.tables[0].image:
        return False
    if record.file:
        return True
    read = [release_order(release) for release in engine_facts(record.engine).get("read", ())]
    return bool(read) and read[0] <= release_order(match.releases[0]) <= read[-1]


def _lines(record: Record, worker: Worker) -> list[tuple[str, Node]]:
    lines: dict[tuple[str, int], tuple[str, Node]] = {}
    for kind, name, on_prefill in record.inputs:
        owner = worker.prefill if on_prefill else worker
        if owner and (node := owner.line_of(kind, name)):
            lines.setdefault((node.source.file, node.line), (owner.role.name, node))
    return list(lines.values())


class _JobSurroundings:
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
        lists = (
            [row.fields.items_at(role, "additional-settings") for role in ("prefill", "decode")]
            if row
            else []
        )
        return [str(setting.value).partition("=")[0] for settings in lists for setting in settings]

    def load(self, measure: str) -> int | None:
        workload = self._job.workload
        if workload is None:
            return None
        lengths = {"isl": workload.isl, "osl": workload.osl}
        nodes = [lengths[measure]] if measure in lengths else workload.concurrencies
        return max((int(node.value) for node in nodes if node), default=None)


def refused_lines(job: Job) -> set[Node]:
    """The settings that a refusal already reports, for a rule that would say the same."""
    refusals = job.workspace.shared(Judge).refusals(job)
    return {refusal.lines[0][1] for refusal in refusals if refusal.lines and refusal.severity != "note"}
