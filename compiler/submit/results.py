"""Handing a run's jobs to `results/`, with the states that Slurm gives and what the run has stored."""

from __future__ import annotations

from pathlib import Path
from typing import cast

from ..model.diagnostics import as_warnings
from ..results.folder import JobFolder
from ..results.jobs import Interpreter, JudgedJob, KnownJob, judge
from ..results.report import Results, compared, gather, srtctl_jobs
from .record import RunRecord, reporting
from .slurm import State
from .survey import Outcome, Survey


def results(path: Path, against: Path | None, project: Path | None) -> Results:
    """The results of a run, or of srtctl's own folders. `project` may have signatures of its own."""
    report = _results_in(path, project)
    return compared(report, _results_in(against, project)) if against else report


def judge_run(survey: Survey, interpreter: Interpreter) -> dict[str, JudgedJob]:
    """Each job that has completed or failed. An outcome that completed without its results becomes failed."""
    latest = {
        id: outcome for id, outcome in survey.latest().items() if outcome.state in ("completed", "failed")
    }
    known = [known_job(survey.record, outcome) for outcome in latest.values()]
    jobs = {job.id: job for job in judge(known, interpreter)}
    for id, outcome in latest.items():
        outcome.state, outcome.detail = cast(State, jobs[id].state), jobs[id].detail
    survey.blame_canaries()
    return jobs


def known_job(record: RunRecord, outcome: Outcome) -> KnownJob:
    submission = outcome.submission
    path = outcome.log.parent.parent if outcome.log else None
    state, detail = str(outcome.state), outcome.detail
    # A run that was moved or copied has its jobs' folders with it, but remembers where they were.
    own = record.folder / "outputs" / Path(submission.folder).name / str(outcome.slurm_job_id)
    with reporting(own):
        is_moved = path != own and own.is_dir()
    folder = JobFolder(
        own if is_moved else path, record.folder / submission.folder, record.provenance(outcome.number)
    )
    if is_moved and state == "unknown" and not outcome.is_active and folder.logged_state != "unknown":
        state, detail = folder.logged_state, "as its log says"
    return KnownJob(submission.id, state, folder, detail, outcome.seconds)


def _known_jobs(survey: Survey) -> list[KnownJob]:
    """Every job of a run, in its order."""
    record, latest = survey.record, survey.latest()
    return [
        known_job(record, latest[id]) if id in latest else KnownJob(id, "not-submitted", JobFolder(None))
        for id in record.jobs()
    ]


def _results_in(path: Path, project: Path | None) -> Results:
    with reporting(path):
        is_run = (path / "record/run.json").exists()
    if not is_run:
        return gather(path, srtctl_jobs(path), project, is_run=False)
    survey = Survey(RunRecord.open(path))
    jobs = _known_jobs(survey)
    # Slurm is missed only where the run's own files do not say how a job ended.
    faults = survey.faults if any(job.state == "unknown" for job in jobs) else []
    return gather(path, jobs, project, is_run=True, warnings=as_warnings(faults))
