"""Applying the records to a job's workers."""

from __future__ import annotations

from typing import NamedTuple

from ...compile.job import Job
from ...compile.workspace import Workspace
from ...model.diagnostics import Severity
from ...model.memo import once_each
from ...model.tree import Node
from .certainty import is_certain, possible_releases
from .own import OwnRecords
from .record import Record
from .store import Index, shipped
from .surroundings import JobSurroundings
from .worker import Worker


class Refusal(NamedTuple):
    """A record that fires on a worker."""

    record: Record
    worker: Worker
    severity: Severity
    message: str
    lines: list[tuple[str, Node]]
    """The settings that have a part in it, each with its role, the most telling one first."""


class RefusalJudge:
    def __init__(self, workspace: Workspace) -> None:
        self._own = workspace.shared(OwnRecords)
        self._indexes: dict[str, Index] = {}

    def index(self, engine: str) -> Index:
        if engine not in self._indexes:
            kept = {name: record for name, record in shipped(engine).items() if name not in self._own.ignored}
            own = {name: record for name, record in self._own.records.items() if record.engine == engine}
            self._indexes[engine] = Index((kept | own).values())
        return self._indexes[engine]

    def records_for(self, worker: Worker) -> list[Record]:
        """The records that may fire on a worker."""
        return self.index(worker.role.engine.name).triggered_by(worker.stated, worker.releases)

    def verdict(self, worker: Worker, record: Record) -> Refusal | None:
        releases = worker.releases
        refusing = record.refusing(worker, releases)
        if not refusing:
            return None
        possible = releases if len(refusing) == len(releases) else possible_releases(worker, releases)
        refusing = [release for release in refusing if release in possible]
        # What only old releases refuse says nothing about an image that may be any.
        if not refusing or (worker.match.kind == "unmapped" and possible[-1] not in refusing):
            return None
        message = record.reason(worker, refusing[-1])
        severity = record.severity
        if severity == "error" and not is_certain(record, worker):
            severity = "warning"
        if len(refusing) < len(possible):
            severity = "note"
            message += f" (if the image holds {worker.role.engine.title} {_span(refusing)})"
        return Refusal(record, worker, severity, message, _lines(record, worker))


@once_each
def job_workers(job: Job) -> dict[str, Worker]:
    """The job's workers, by role."""
    around, catalog = JobSurroundings(job), job.workspace.catalog
    workers = {role.name: Worker(role, job.image_of(role), catalog, around) for role in job.recipe.working}
    prefill, decode = workers.get("prefill"), workers.get("decode")
    if prefill and decode and prefill.role.engine is decode.role.engine:
        decode.prefill = prefill
    return workers


def _span(releases: list[str]) -> str:
    return releases[0] if len(releases) == 1 else f"{releases[0]} to {releases[-1]}"


def _lines(record: Record, worker: Worker) -> list[tuple[str, Node]]:
    lines: dict[tuple[str, int], tuple[str, Node]] = {}
    for kind, name, on_prefill in record.inputs:
        owner = worker.prefill if on_prefill else worker
        if owner and (node := owner.line_of(kind, name)):
            lines.setdefault((node.source.file, node.line), (owner.role.name, node))
    return list(lines.values())


@once_each
def refused_lines(job: Job) -> set[Node]:
    """The settings that a refusal already reports, for a rule that would say the same."""
    judge = job.workspace.shared(RefusalJudge)
    refusals = [
        refusal
        for worker in job_workers(job).values()
        for record in judge.records_for(worker)
        if (refusal := judge.verdict(worker, record))
    ]
    return {refusal.lines[0][1] for refusal in refusals if refusal.lines and refusal.severity != "note"}
