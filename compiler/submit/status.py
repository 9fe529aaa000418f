"""The state of a run's jobs, and cancelling them."""

from __future__ import annotations

import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..model.diagnostics import Diagnostic, failure
from . import slurm
from .record import RunRecord
from .slurm import State
from .survey import CANCELLED, Outcome, Survey, last_lines, settled_survey

_CANCEL_PAUSES = (0, 0.3, 0.7, 1, 2)
"""Seconds between looks at jobs that are being cancelled. Slurm gives them a while to end."""


@dataclass(frozen=True)
class JobStatus:
    id: str
    state: State
    nodes: int | None
    slurm_job_id: str | None = None
    log: Path | None = None
    folder: Path | None = None
    """The folder that it was last submitted from."""
    detail: str = ""
    """Why it waits, was refused or is unknown, or Slurm's own word for its state."""
    log_tail: list[str] = field(default_factory=list)
    """The last lines of a failed job's log."""
    seconds: int | None = None
    """How long its latest attempt has run, where Slurm says."""

    def as_json(self) -> dict[str, Any]:
        values = {name.replace("_", "-"): value for name, value in vars(self).items()}
        return {name: str(value) if isinstance(value, Path) else value for name, value in values.items()}


@dataclass(frozen=True)
class Status:
    """What `Project.status` returns."""

    jobs: list[JobStatus]
    finished: bool
    """Whether nothing more will happen by itself."""
    warnings: list[Diagnostic]

    def as_json(self) -> dict[str, Any]:
        """What `infx status --format json` prints."""
        return {"jobs": [job.as_json() for job in self.jobs]}


def job_status(record: RunRecord, outcome: Outcome) -> JobStatus:
    submission = outcome.submission
    return JobStatus(
        submission.id,
        outcome.state,
        submission.nodes,
        outcome.slurm_job_id,
        outcome.log,
        record.folder / submission.folder,
        outcome.detail,
        last_lines(outcome.log) if outcome.state == "failed" else [],
        outcome.seconds,
    )


def status(folder: Path) -> Status:
    record = RunRecord.open(folder)
    survey = Survey(record)
    latest = survey.latest()
    jobs = [
        job_status(record, latest[id]) if id in latest else JobStatus(id, "not-submitted", planned.nodes)
        for id, planned in record.jobs().items()
    ]
    is_busy = any(outcome.is_active or _is_being_submitted(outcome) for outcome in survey.outcomes)
    is_in_doubt = bool(survey.faults) and any(job.state == "unknown" for job in jobs)
    warnings = [replace(fault, severity="warning") for fault in survey.faults]
    return Status(jobs, not (is_busy or is_in_doubt), warnings)


def cancel(folder: Path) -> list[JobStatus]:
    """Cancel the run's active jobs, and return them. A `submit` that is at work on the run stops."""
    record = RunRecord.open(folder)
    record.add_cancellation()
    outcomes = settled_survey(record).outcomes
    active = [outcome for outcome in outcomes if outcome.is_active]
    # The last first, so that no job starts because one that it waits for has gone.
    slurm.cancel([str(outcome.slurm_job_id) for outcome in reversed(active)])
    for outcome in active:
        record.remember(outcome.number, CANCELLED, "yes")
    if stuck := next(filter(_is_being_submitted, outcomes), None):
        message = f"srtctl is still submitting {stuck.submission.id}; the run's other jobs are cancelled"
        raise failure(
            "slurm", message, fix=f"cancel again when process {stuck.submission.process.pid} has ended"
        )

    numbers = {outcome.number for outcome in active}
    for pause in _CANCEL_PAUSES:
        if any(outcome.is_active for outcome in active):
            time.sleep(pause)
            active = [outcome for outcome in Survey(record).outcomes if outcome.number in numbers]
    return [job_status(record, outcome) for outcome in active]


def _is_being_submitted(outcome: Outcome) -> bool:
    return outcome.may_be_submitting and bool(outcome.submission.process.is_alive())
