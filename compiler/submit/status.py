"""The state of a run's jobs."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..model.diagnostics import Diagnostic, as_warnings
from ..results.causes import Cause
from ..results.folder import JobFolder
from ..results.jobs import Interpreter, warnings_of
from . import slurm
from .outputs import last_lines
from .record import RunRecord
from .results import judge_run
from .slurm import State
from .survey import Outcome, Survey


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
    cause: Cause | None = None
    """Why it failed, if its logs or results say."""

    def as_json(self) -> dict[str, Any]:
        values = {name.replace("_", "-"): value for name, value in vars(self).items()}
        values["cause"] = self.cause and self.cause.as_json()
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


def job_status(record: RunRecord, outcome: Outcome, cause: Cause | None = None) -> JobStatus:
    submission = outcome.submission
    folder = record.folder / submission.folder
    return JobStatus(
        submission.id,
        outcome.state,
        submission.nodes,
        outcome.slurm_job_id,
        outcome.log,
        folder,
        outcome.detail,
        last_lines(outcome.log, JobFolder(None, folder).secrets) if outcome.state == "failed" else [],
        outcome.seconds,
        cause,
    )


def status(folder: Path, causes: bool = True, project: Path | None = None) -> Status:
    record = RunRecord.open(folder)
    survey = Survey(record, pauses=slurm.PAUSES[:1])
    interpreter = Interpreter(project)
    judged = judge_run(survey, interpreter)
    latest = survey.latest()
    jobs = [
        job_status(record, latest[id], judged[id].cause if causes and id in judged else None)
        if id in latest
        else JobStatus(id, "not-submitted", planned.nodes)
        for id, planned in record.jobs().items()
    ]
    is_busy = any(outcome.is_active or outcome.is_being_submitted for outcome in survey.outcomes)
    is_in_doubt = bool(survey.faults) and any(job.state == "unknown" for job in jobs)
    warnings = as_warnings(survey.faults + survey.warnings) + warnings_of(list(judged.values()), interpreter)
    return Status(jobs, not (is_busy or is_in_doubt), warnings)
