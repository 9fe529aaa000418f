"""Applying the records to a job's workers."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from ...catalog.flags.abilities import model_lacks
from ...catalog.flags.parser import flag_of
from ...catalog.flags.table import Table
from ...compile.job import Job
from ...compile.workspace import Workspace
from ...model.diagnostics import Severity
from ...model.memo import once_each
from ...model.tree import Node
from ..views.worker import Worker, job_workers
from .own import OwnRecords
from .record import Record
from .store import Index, shipped


class Refusal(NamedTuple):
    """A record that fires on a worker."""

    record: Record
    worker: Worker
    severity: Severity
    """As the record gives it. How sure the finding is of the image has yet to count."""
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
        possible = releases if len(refusing) == len(releases) else _possible_releases(worker, releases)
        refusing = [release for release in refusing if release in possible]
        # What only old releases refuse says nothing about an image that may be any.
        if not refusing or (worker.match.kind == "unmapped" and possible[-1] not in refusing):
            return None
        message = record.reason(worker, refusing[-1])
        severity = record.severity
        if len(refusing) < len(possible):
            severity = "note"
            message += f" (if the image holds {worker.role.engine.title} {_span(refusing)})"
        return Refusal(record, worker, severity, message, _lines(record, worker))


def _possible_releases(worker: Worker, releases: tuple[str, ...]) -> tuple[str, ...]:
    """For an image of any release, those that know the worker's model and take its flags."""
    if worker.match.kind != "unmapped":
        return releases
    role, model = worker.role, worker.model
    flags = tuple(flag_of(role.engine.name, name) for name in worker.passed)
    return _taking(worker.match.candidates, flags, model.architecture if model else "") or releases


@lru_cache(maxsize=256)
def _taking(candidates: tuple[Table, ...], flags: tuple[str, ...], architecture: str) -> tuple[str, ...]:
    # An image for a model's first day is built from the work that follows the release before.
    having = (at for at, table in enumerate(candidates) if model_lacks(table, architecture) is not None)
    tables = list(candidates[max(next(having, 0) - 1, 0) :])
    for flag in flags:
        tables = [table for table in tables if flag in table.flags] or tables
    return tuple(table.release for table in tables)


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
