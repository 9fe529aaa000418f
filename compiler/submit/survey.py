"""What has become of the latest attempt of each submission.

A job can be requeued at any time, so no end is final. The controller's word comes first, then that of Slurm's
history, and then the later of what an earlier look saw and what the job's own log says.
"""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..compile.launch.facts import NEEDS_NEWER, is_from_older_srtctl
from ..model.diagnostics import CompileError, Diagnostic, raise_errors
from . import slurm
from .outputs import Ending, ending, has_recipe, id_from_outputs, is_own_log, last_lines, log_path
from .record import EXIT, PROSE, REPLY, RunRecord, Submission
from .slurm import ENDED, Controller, JobsByTag, SlurmJob, State

# The notes that infx keeps beside a submission.
JOB_ID, CANCELLED, WITHDRAWN = "slurm-job-id", "cancelled", "withdrawn"
_SEEN = "end"
"""The note of what Slurm last said: its state, the seconds run, and the log's mark at that time."""
_NEVER = "NOT_SUBMITTED"
_UNPREPARED = "Slurm took the job, but srtctl did not finish preparing it"

_PATIENCE_SECONDS = 120
"""How long after its start someone else's srtctl is waited for."""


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
    is_hidden: bool = False
    """Whether Slurm would not list the job here even if it were active."""
    is_unprepared: bool = False
    """Whether it is active, and srtctl has not left it what it needs to run."""
    may_be_submitting: bool = False
    """Whether its srtctl may yet call sbatch."""

    @property
    def is_being_submitted(self) -> bool:
        """Whether that srtctl can be seen to run."""
        return self.may_be_submitting and bool(self.submission.process.is_alive())


class Survey:
    """One look at a run, or at some of its submissions, with the same few questions however many they are.

    `pauses` are the seconds to wait before each further try, if the controller does not answer.
    """

    def __init__(
        self, record: RunRecord, numbers: Iterable[int] | None = None, pauses: Sequence[float] = ()
    ) -> None:
        self.record = record
        self.faults: list[Diagnostic] = []
        """Why the controller could not be asked. A state is then what the run's own files say."""
        self.warnings: list[Diagnostic] = []
        """Why the history could not be asked."""
        numbers = range(1, record.count() + 1) if numbers is None else numbers
        # Processes first: a job that is not in the queue after its srtctl has ended cannot still appear.
        self.outcomes = [recorded_outcome(record, number) for number in numbers]
        queue: JobsByTag = {}
        try:
            if self.outcomes:
                queue = slurm.queue((outcome.submission.user for outcome in self.outcomes), pauses)
        except CompileError as error:
            self.faults = error.diagnostics
        self._visible_users = {os.getuid()}
        unlisted = []
        for outcome in self.outcomes:
            if job := _job_in(queue, outcome):
                self._adopt(outcome, job)
            elif self.record.note(outcome.number, _SEEN) == _NEVER:
                self._never_submitted(outcome)
            else:
                unlisted.append(outcome)
        self._settle(unlisted)
        self.blame_canaries()

    def blame_canaries(self) -> None:
        by_number = {outcome.number: outcome for outcome in self.outcomes}
        for outcome in self.outcomes:
            blame_canaries(outcome, filter(None, map(by_number.get, outcome.submission.canaries)))

    def latest(self) -> dict[str, Outcome]:
        """The outcome that stands for each job: its last that reached Slurm, if any did."""
        ranked = sorted(
            self.outcomes, key=lambda outcome: (outcome.is_active, outcome.state != "not-submitted")
        )
        return {outcome.submission.id: outcome for outcome in ranked}

    def _settle(self, outcomes: list[Outcome]) -> None:
        """Decide the submissions that the controller does not list."""
        if self.faults:
            for outcome in outcomes:
                outcome.detail = "Slurm cannot be asked"
                if outcome.slurm_job_id:
                    self._from_files(outcome)
            return
        ids = [outcome.slurm_job_id for outcome in outcomes if outcome.slurm_job_id]
        nameless = [outcome.submission for outcome in outcomes if not outcome.slurm_job_id]
        by_id = by_tag = slurm.History(None, [])
        if ids:
            by_id = slurm.history_by_id(ids)
        if nameless:
            since = min(submission.time for submission in nameless)
            by_tag = slurm.history_since((submission.user for submission in nameless), since)
        self.warnings = by_id.faults or by_tag.faults
        for outcome in outcomes:
            history = (by_id if outcome.slurm_job_id else by_tag).jobs
            job = _job_in(history or {}, outcome)
            if job and job.state in ENDED:
                self._adopt(outcome, job)
            elif reason := self._why_hidden(outcome.submission):
                outcome.detail, outcome.is_hidden = reason, True
            elif _is_at_work(outcome):  # it may have called sbatch since the controller was asked
                outcome.detail = f"srtctl is submitting it, on {outcome.submission.process.host}"
            elif job and job.state != "running":
                outcome.slurm_job_id = job.id
                outcome.detail = f"Slurm no longer knows the job, and its history ends with {job.slurm_state}"
            elif job_id := outcome.slurm_job_id or (job.id if job else id_from_outputs(outcome.submission)):
                _locate(outcome, job_id)
                outcome.detail = "Slurm no longer knows the job, and no log of its own says how it ended"
                outcome.may_be_submitting = False
                self._from_files(outcome)
            else:
                self._without_job(outcome, has_history=history is not None)

    def _adopt(self, outcome: Outcome, job: SlurmJob) -> None:
        """Take Slurm's word, and keep it for when Slurm has forgotten the job."""
        self._visible_users.add(outcome.submission.user)
        _locate(outcome, job.id)
        self.record.remember(outcome.number, JOB_ID, job.id)
        mark = "" if job.state == "running" else ending(outcome.log).mark
        seconds = job.seconds if job.state in ENDED else None
        is_worth_keeping = job.state in ENDED or mark
        seen = f"{job.slurm_state}|{'' if seconds is None else seconds}|{mark}" if is_worth_keeping else ""
        self.record.remember(outcome.number, _SEEN, seen)
        self._take(outcome, job)

    def _take(self, outcome: Outcome, job: SlurmJob) -> None:
        is_unprepared = self._is_unprepared(outcome, job)
        outcome.state, outcome.seconds = job.state, job.seconds
        outcome.is_active, outcome.may_be_submitting = job.state not in ENDED, False
        if job.state == "cancelled" and self.record.note(outcome.number, WITHDRAWN):
            outcome.state, outcome.slurm_job_id, outcome.log = "not-submitted", None, None
            lines = [*self._complaint(outcome), f"{_UNPREPARED}, so infx cancelled Slurm job {job.id}"]
            outcome.detail = "\n".join(lines)
        elif is_unprepared and outcome.is_active:
            outcome.state, outcome.is_unprepared = "unknown", True
            outcome.detail = "\n".join([*self._complaint(outcome), f"{_UNPREPARED}, so it cannot succeed"])
        elif is_unprepared and job.state == "failed":
            outcome.detail = _UNPREPARED
        elif job.state == "pending":
            outcome.detail = job.reason
        elif job.slurm_state == slurm.ELSEWHERE:
            outcome.detail = "another cluster of the federation has taken the job"
        else:
            outcome.detail = "" if job.slurm_state.lower() == job.state else job.slurm_state

    def _is_unprepared(self, outcome: Outcome, job: SlurmJob) -> bool:
        """Whether srtctl ended without answering, before it had made the job's output folder."""
        submission = outcome.submission
        if _is_at_work(outcome) or was_confirmed(self.record, outcome.number):
            return False
        if submission.outputs is None:  # nothing shows how far it got
            return job.state == "pending"
        return not has_recipe(Path(submission.outputs, job.id), self.record.folder / submission.folder)

    def _why_hidden(self, submission: Submission) -> str:
        if submission.slurm_cluster and self._controller.cluster not in (None, submission.slurm_cluster):
            return (
                f"it went to Slurm cluster {submission.slurm_cluster}, and this is {self._controller.cluster}"
            )
        if submission.user not in self._visible_users and self._controller.hides_jobs:
            return f"it belongs to user {submission.user}, and Slurm hides other users' jobs (PrivateData)"
        return ""

    def _from_files(self, outcome: Outcome) -> None:
        """The end of a job that Slurm says nothing of, if the record or the log has it."""
        assert outcome.slurm_job_id
        is_own = outcome.log and is_own_log(outcome.log, outcome.submission)
        log = ending(outcome.log) if is_own else Ending()
        slurm_state, _, rest = self.record.note(outcome.number, _SEEN).partition("|")
        seconds, has_mark, mark = rest.partition("|")  # version 1 kept only the state
        seen = SlurmJob(
            outcome.slurm_job_id, slurm_state, seconds=int(seconds) if seconds.isdecimal() else None
        )
        is_log_later = not slurm_state or (has_mark and log.mark not in ("", mark))
        if seen.state in ENDED and not is_log_later:
            self._take(outcome, seen)
        elif log.state and is_log_later:
            outcome.state, outcome.detail = log.state, "as its log says"
        elif self.record.note(outcome.number, CANCELLED) and seen.state not in ENDED:
            outcome.state, outcome.detail = "cancelled", ""

    def _without_job(self, outcome: Outcome, *, has_history: bool) -> None:
        """Nothing shows that the submission became a job. Decide whether that proves that it did not."""
        submission, reply = outcome.submission, _reply(self.record, outcome.number)
        if outcome.may_be_submitting:
            outcome.detail = f"srtctl was started on {submission.process.host}, and has not answered"
        elif was_confirmed(self.record, outcome.number):
            outcome.detail = f"srtctl gave {reply.get('slurm_job_id')} as its id, and Slurm lists no such job"
        elif (
            _was_refused(self.record, outcome.number)
            or has_history
            or time.time() - submission.time < self._controller.memory_seconds
        ):
            self.record.remember(outcome.number, _SEEN, _NEVER)
            self._never_submitted(outcome)
        else:
            outcome.detail = "srtctl was killed so long ago that Slurm may have run the job and forgotten it"

    def _never_submitted(self, outcome: Outcome) -> None:
        outcome.state, outcome.may_be_submitting = "not-submitted", False
        lines = self._complaint(outcome)
        if not _was_refused(self.record, outcome.number):
            lines.append("srtctl ended without submitting the job")
        outcome.detail = "\n".join(lines) or f"srtctl exited with {self.record.note(outcome.number, EXIT)}"

    def _complaint(self, outcome: Outcome) -> list[str]:
        """What srtctl said before it ended."""
        lines = last_lines(self.record.notes(outcome.number) / PROSE)
        error = str(_reply(self.record, outcome.number).get("error", ""))
        lines += [line for line in error.splitlines() if line not in lines]
        return [*lines, NEEDS_NEWER] if is_from_older_srtctl(error) else lines

    @cached_property
    def _controller(self) -> Controller:
        return slurm.controller()


def recorded_outcome(record: RunRecord, number: int) -> Outcome:
    """What is known without asking Slurm."""
    submission = record.submission(number)
    outcome = Outcome(number, submission)
    reply = _reply(record, number)
    job_id = str(reply.get("slurm_job_id", ""))
    if reply.get("status") == "submitted" and job_id.isdecimal():
        folder = reply.get("output_dir")
        log = record.folder / submission.folder / str(folder) / f"logs/sweep_{job_id}.log" if folder else None
        _locate(outcome, job_id, log)
        return outcome
    if job_id := record.note(number, JOB_ID):
        _locate(outcome, job_id)
    if not (record.note(number, _SEEN) or _was_refused(record, number)):
        is_alive = submission.process.is_alive()
        outcome.may_be_submitting = not record.note(number, EXIT) if is_alive is None else is_alive
    return outcome


def _locate(outcome: Outcome, job_id: str, log: Path | None = None) -> None:
    """Give an outcome its job's id and log. What another job with that id wrote is no log of its own."""
    if outcome.slurm_job_id is None:
        log = log or log_path(outcome.submission.outputs, job_id)
        outcome.slurm_job_id = job_id
        outcome.log = None if log and is_own_log(log, outcome.submission) is False else log


def blame_canaries(outcome: Outcome, canaries: Iterable[Outcome]) -> None:
    """Say why a job did not run, if that is because a job that it waited for did not complete."""
    lost = [canary for canary in canaries if not canary.is_active and canary.state != "completed"]
    if not lost or outcome.is_active or outcome.is_hidden or outcome.may_be_submitting:
        return
    canary = min(lost, key=lambda canary: canary.state not in ENDED)
    has_run = outcome.state in ("completed", "failed") or outcome.seconds or ending(outcome.log).mark
    if canary.state in ENDED and not has_run:
        how = "failed" if canary.state == "failed" else "was cancelled"
        outcome.state, outcome.detail = "cancelled", f"its canary {canary.submission.id} {how}"
    elif outcome.state == "not-submitted":
        outcome.detail = f"nothing shows how its canary {canary.submission.id} ended"


def was_confirmed(record: RunRecord, number: int) -> bool:
    """Whether srtctl answered that it has submitted the job, which is the last thing that it does."""
    return _reply(record, number).get("status") == "submitted"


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
    """A job is ours by its tag, since Slurm reuses ids. An active or failed part speaks for the whole."""
    tagged = listing.get(outcome.submission.tag, [])
    job_id = outcome.slurm_job_id or min((job.id for job in tagged), key=int, default=None)
    parts = [job for job in tagged if job.id == job_id]
    return min(parts, key=lambda job: (job.state in ENDED, job.state != "failed"), default=None)


def is_awaited(outcome: Outcome) -> bool:
    return outcome.may_be_submitting and time.time() < outcome.submission.time + _PATIENCE_SECONDS


def _is_at_work(outcome: Outcome) -> bool:
    """Whether its srtctl was at work when this look began. One that cannot be seen is given some time."""
    is_seen = outcome.may_be_submitting and outcome.submission.process.is_alive() is not None
    return is_seen or is_awaited(outcome)


def settled_survey(record: RunRecord, numbers: Sequence[int] | None = None) -> Survey:
    """A survey in which no srtctl is at work, after waiting for any that is. Slurm must answer.

    One on another host may have been killed, so the wait ends, and its job stays unknown.
    """
    while True:
        survey = Survey(record, numbers, slurm.PAUSES)
        raise_errors(survey.faults)
        awaited = next(filter(is_awaited, survey.outcomes), None)
        if awaited is None:
            return survey
        while is_awaited(recorded_outcome(record, awaited.number)):
            time.sleep(0.1)
