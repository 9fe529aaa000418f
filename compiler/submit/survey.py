"""What has become of each submission. Slurm's word comes first, then the record's, then the job's own log."""

from __future__ import annotations

import json
import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..model.diagnostics import CompileError, Diagnostic, raise_errors
from . import slurm
from .record import RunRecord, Submission, reporting
from .slurm import ENDED, JobsByTag, SlurmJob, State

# The notes beside a submission. The first three are written by the shell that runs srtctl.
REPLY, PROSE, EXIT = "stdout", "stderr", "exit"
JOB_ID, END, CANCELLED = "slurm-job-id", "end", "cancelled"
_NEVER = "NOT_SUBMITTED"

PATIENCE_SECONDS = 120
"""How long after its start someone else's srtctl is waited for."""
_SHOWN_LINES = 20
_TAIL_BYTES = 16_384
_CLOSING_BANNER = re.compile(r"^. Sweep (completed successfully|failed).*\nEnd: .*\n=+\Z", re.MULTILINE)


@dataclass
class Outcome:
    number: int
    submission: Submission
    slurm_job_id: str | None = None
    state: State = "unknown"
    detail: str = ""
    log: Path | None = None
    seconds: int | None = None
    """How long its latest attempt has run, where Slurm says."""
    is_active: bool = False
    """Whether Slurm has the job, and it has not ended."""
    may_be_submitting: bool = False
    """Whether its srtctl may yet call sbatch."""


class Survey:
    """One look at a run. It asks the controller once, and the history once if a job has been forgotten."""

    def __init__(self, record: RunRecord) -> None:
        self._record = record
        self._submissions = record.submissions()
        self.faults: list[Diagnostic] = []
        """Why Slurm could not be asked. Whatever depends on it is then unknown."""
        # Processes first: a job that is not in the queue after its srtctl has ended cannot still appear.
        self.outcomes = [recorded_outcome(record, *entry) for entry in enumerate(self._submissions, 1)]
        queue: JobsByTag = {}
        try:
            if self._submissions:
                queue = slurm.queue(submission.user for submission in self._submissions)
        except CompileError as error:
            self.faults = error.diagnostics
        for outcome in self.outcomes:
            self._settle(outcome, queue)

    def latest(self) -> dict[str, Outcome]:
        """The outcome that stands for each job: its last that reached Slurm, if any did."""
        ranked = sorted(
            self.outcomes, key=lambda outcome: (outcome.is_active, outcome.state != "not-submitted")
        )
        return {outcome.submission.id: outcome for outcome in ranked}

    def _settle(self, outcome: Outcome, queue: JobsByTag) -> None:
        end = self._record.note(outcome.number, END)
        if job := _job_in(queue, outcome):
            self._adopt(outcome, job)
        elif end == _NEVER:
            self._never_submitted(outcome)
        elif end:
            self._adopt(outcome, SlurmJob(outcome.slurm_job_id or "", end))
        elif self.faults:
            outcome.detail = "Slurm cannot be asked"
        elif outcome.may_be_submitting and outcome.submission.process.is_alive():
            outcome.detail = "srtctl is submitting it"
        elif (job := _job_in(self._history or {}, outcome)) and job.state in ENDED:
            self._adopt(outcome, job)
        else:
            self._forgotten(outcome)

    def _adopt(self, outcome: Outcome, job: SlurmJob) -> None:
        outcome.slurm_job_id, outcome.state = job.id, job.state
        outcome.is_active, outcome.may_be_submitting = job.state not in ENDED, False
        outcome.log = outcome.log or _log(outcome.submission.outputs, job.id)
        if job.state == "pending":
            outcome.detail = job.reason
        elif job.slurm_state.lower() != job.state:
            outcome.detail = job.slurm_state
        self._record.remember(outcome.number, JOB_ID, job.id)
        self._record.remember(outcome.number, END, "" if outcome.is_active else job.slurm_state)

    def _forgotten(self, outcome: Outcome) -> None:
        """Slurm knows of no such job."""
        submission = outcome.submission
        if outcome.slurm_job_id is None and (job_id := _id_from_outputs(submission)):
            outcome.slurm_job_id, outcome.log = job_id, _log(submission.outputs, job_id)
            outcome.may_be_submitting = False
        if outcome.slurm_job_id:
            if banner := _CLOSING_BANNER.search("\n".join(last_lines(outcome.log))):
                outcome.state = "failed" if banner[1] == "failed" else "completed"
                outcome.detail = "as its log says"
            elif self._record.note(outcome.number, CANCELLED):
                outcome.state = "cancelled"
            else:
                outcome.detail = "Slurm no longer knows the job, and its log does not say how it ended"
        elif outcome.may_be_submitting:
            outcome.detail = f"srtctl was started on {submission.process.host}, and has not answered"
        elif (
            _was_refused(self._record, outcome.number)
            or self._history is not None
            or self._is_recent(submission)
        ):
            self._record.remember(outcome.number, END, _NEVER)
            self._never_submitted(outcome)
        else:
            outcome.detail = "srtctl was killed so long ago that Slurm may have run the job and forgotten it"

    def _never_submitted(self, outcome: Outcome) -> None:
        outcome.state, outcome.may_be_submitting = "not-submitted", False
        lines = last_lines(self._record.notes(outcome.number) / PROSE)
        error = str(_reply(self._record, outcome.number).get("error", ""))
        lines += [line for line in error.splitlines() if line not in lines]
        if not _was_refused(self._record, outcome.number):
            lines.append("srtctl ended without submitting the job")
        outcome.detail = "\n".join(lines) or f"srtctl exited with {self._record.note(outcome.number, EXIT)}"

    def _is_recent(self, submission: Submission) -> bool:
        return time.time() - submission.time < self._memory_seconds

    @cached_property
    def _memory_seconds(self) -> float:
        return slurm.memory_seconds()

    @cached_property
    def _history(self) -> JobsByTag | None:
        users = (submission.user for submission in self._submissions)
        return slurm.history(users, since=self._submissions[0].time)


def recorded_outcome(record: RunRecord, number: int, submission: Submission) -> Outcome:
    """What is known without asking Slurm."""
    outcome = Outcome(number, submission)
    reply = _reply(record, number)
    job_id = str(reply.get("slurm_job_id", ""))
    if reply.get("status") != "submitted" or not job_id.isdecimal():
        job_id = record.note(number, JOB_ID)
    if job_id:
        outcome.slurm_job_id, outcome.log = job_id, _log(submission.outputs, job_id)
        if folder := reply.get("output_dir"):
            outcome.log = record.folder / submission.folder / str(folder) / f"logs/sweep_{job_id}.log"
    elif not (record.note(number, END) or _was_refused(record, number)):
        is_alive = submission.process.is_alive()
        outcome.may_be_submitting = not record.note(number, EXIT) if is_alive is None else is_alive
    return outcome


def last_lines(path: Path | None) -> list[str]:
    """The end of a log, which may be huge, or not there."""
    with suppress(OSError):
        if path:
            with path.open("rb") as stream:
                stream.seek(max(0, stream.seek(0, os.SEEK_END) - _TAIL_BYTES))
                lines = stream.read().decode(errors="replace").splitlines()
            return [line.rstrip() for line in lines if line.strip()][-_SHOWN_LINES:]
    return []


def _was_refused(record: RunRecord, number: int) -> bool:
    """Whether srtctl gave up by itself. A shell reports a kill as 128 or more."""
    status = record.note(number, EXIT)
    return status.isdecimal() and 0 < int(status) < 128


def _reply(record: RunRecord, number: int) -> dict[str, Any]:
    """What `srtctl apply --json` answered, if it got that far."""
    for line in reversed(record.note(number, REPLY).splitlines()):
        with suppress(ValueError):
            if isinstance(reply := json.loads(line), dict):
                return reply
    return {}


def _job_in(listing: JobsByTag, outcome: Outcome) -> SlurmJob | None:
    """A job is ours by its tag, since Slurm reuses ids. Any active part speaks for the whole."""
    tagged = listing.get(outcome.submission.tag, [])
    job_id = outcome.slurm_job_id or min((job.id for job in tagged), key=int, default=None)
    parts = [job for job in tagged if job.id == job_id]
    return min(parts, key=lambda job: job.state in ENDED, default=None)


def _id_from_outputs(submission: Submission) -> str | None:
    """srtctl names a job's output folder by its id. Only a folder of this job's own can tell it."""
    if submission.outputs and submission.tag in submission.outputs:
        folder = Path(submission.outputs)
        with reporting(folder), suppress(FileNotFoundError):
            return min((path.name for path in folder.iterdir() if path.name.isdecimal()), default=None)
    return None


def _log(outputs: str | None, job_id: str) -> Path | None:
    return Path(outputs, job_id, f"logs/sweep_{job_id}.log") if outputs else None


def settled_survey(record: RunRecord) -> Survey:
    """A survey in which no srtctl is at work, after waiting for any that is. Slurm must answer.

    One on another host may have been killed, so the wait ends, and its job stays unknown.
    """
    while True:
        survey = Survey(record)
        raise_errors(survey.faults)
        unsettled = [outcome for outcome in survey.outcomes if outcome.may_be_submitting]
        awaited = [
            outcome for outcome in unsettled if time.time() < outcome.submission.time + PATIENCE_SECONDS
        ]
        if not awaited:
            return survey
        number, submission = awaited[0].number, awaited[0].submission
        while time.time() < submission.time + PATIENCE_SECONDS:
            if not recorded_outcome(record, number, submission).may_be_submitting:
                break
            time.sleep(0.1)
