"""Cancelling a run's jobs, or some of them, and taking jobs out of a run."""

from __future__ import annotations

import time
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from ..model.diagnostics import failure, plural
from . import slurm
from .record import RunRecord
from .slots import Slots
from .status import JobStatus, job_status
from .survey import CANCELLED, Outcome, Survey, settled_survey
from .sweep import Sweep

_PAUSES = (0, 0.3, 0.7, 1, 2)
"""Seconds between looks at jobs that are being cancelled. Slurm gives them a while to end."""


def cancel(folder: Path, sweep: Sweep, *, drop: bool) -> list[JobStatus]:
    """Cancel the selected jobs that are active, and return them. With `drop`, all selected leave the run.

    A `submit` that is at work on the run stops.
    """
    if drop and sweep.is_everything:
        raise ValueError("say which jobs to drop")
    record = RunRecord.open(folder)
    ids = None
    if not sweep.is_everything:
        from .recorded import matching  # it loads the compiler

        ids = matching(record, sweep)
    record.add_cancellation()
    survey = settled_survey(record)
    outcomes = [outcome for outcome in survey.outcomes if ids is None or outcome.submission.id in ids]
    active = [outcome for outcome in outcomes if outcome.is_active]
    if ids and (max_nodes := record.requests()[-1].max_nodes):
        _keep_bound(survey.outcomes, ids, max_nodes)
    # The last first, so that no job starts because one that it waits for has gone.
    slurm.cancel([str(outcome.slurm_job_id) for outcome in reversed(active)])
    for outcome in active:
        record.remember(outcome.number, CANCELLED, "yes")
    _refuse_if_any_may_run(outcomes)

    latest = survey.latest()
    cancelled = {outcome.submission.id for outcome in active}
    for pause in _PAUSES:
        if any(outcome.is_active for outcome in active):
            time.sleep(pause)
            active = Survey(record, [outcome.number for outcome in active]).outcomes
    _refuse_if_any_still_waits(record, active)
    statuses = [job_status(record, outcome) for outcome in active]
    if drop and ids:  # their folders and outputs stay
        statuses += [
            job_status(record, latest[id]) if id in latest else JobStatus(id, "not-submitted", None)
            for id in ids
            if id not in cancelled
        ]
        record.add_request(replace(record.requests()[-1], jobs=[], dropped=list(ids)))
    return statuses


def _keep_bound(outcomes: list[Outcome], leaving: Collection[str], max_nodes: int) -> None:
    """A job that stays may name only jobs that leave. Make it wait for those that stay before it."""
    as_sent, staying = Slots(max_nodes), Slots(max_nodes)
    for outcome in outcomes:
        id, submission = outcome.slurm_job_id, outcome.submission
        if id is None:
            continue
        slots = submission.slots
        if outcome.is_active and submission.id not in leaving:
            if outcome.state == "pending" and not staying.last_holders(slots) <= {*as_sent.in_the_way(slots)}:
                canaries = [outcomes[number - 1] for number in submission.canaries]
                unproven = [str(canary.slurm_job_id) for canary in canaries if canary.state != "completed"]
                slurm.change_dependency(id, slurm.dependency(staying.in_the_way(slots), unproven))
            staying.hold(id, slots, submission.minutes, submission.canaries)
        as_sent.hold(id, slots, submission.minutes, submission.canaries)


def _refuse_if_any_may_run(outcomes: list[Outcome]) -> None:
    if stuck := next((outcome for outcome in outcomes if outcome.is_being_submitted), None):
        message = f"srtctl is still submitting {stuck.submission.id}; the other jobs are cancelled"
        fix = f"cancel again when process {stuck.submission.process.pid} has ended"
        raise failure("slurm", message, fix=fix)
    if hidden := [outcome for outcome in outcomes if outcome.is_hidden]:
        first = hidden[0]
        which = f"{plural(len(hidden), 'job')}, such as {first.submission.id}"
        message = f"cannot see or cancel {which}: {first.detail}"
        raise failure("slurm", message, fix="cancel as the user who submitted them, on the same cluster")


def _refuse_if_any_still_waits(record: RunRecord, outcomes: list[Outcome]) -> None:
    """A job that runs takes a while to end, but one that waits goes at once."""
    waiting = [outcome for outcome in outcomes if outcome.state == "pending"]
    for outcome in waiting:
        record.remember(outcome.number, CANCELLED, "")
    if waiting:
        message = f"Slurm did not cancel {plural(len(waiting), 'job')}, such as {waiting[0].submission.id}"
        raise failure("slurm", message, fix=f"see what scancel {waiting[0].slurm_job_id} says")
