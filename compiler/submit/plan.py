"""Deciding what a `submit` would send, and checking it. Nothing is submitted or bound into a folder here."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from ..check.baseline import without_baselined
from ..check.engine.command import EngineCommand
from ..check.rules.engine import RULE as ENGINE_RULE
from ..check.run import Report, check
from ..compile.build import Progress
from ..compile.job import Job
from ..compile.launch.cost import Cost, allocation, cost_of
from ..compile.workspace import Workspace
from ..model.diagnostics import (
    Diagnostic,
    as_warnings,
    collate,
    errors_in,
    failure,
    fault,
    plural,
    raise_errors,
    reaching,
)
from ..model.values import canonical, grouped
from ..results.causes import Cause
from ..results.jobs import Interpreter
from . import slurm
from .canaries import choose_canaries
from .choice import Choice
from .obstacles import drift, launch_faults, refuse_other_clusters, refuse_unsafe_folder
from .record import PlannedJob, RunRecord, RunRequest, Submission
from .recorded import meant, recorded
from .results import judge_run
from .selection import attempts, select
from .slurm import State
from .survey import Outcome, Survey, is_awaited
from .sweep import Sweep
from .traits import reached_clusters, traits_of


class Due(NamedTuple):
    """A job that is to be submitted."""

    id: str
    choice: Choice
    job: Job
    supersedes: frozenset[int]
    """The job's submissions that are to be repeated. Any other that reached Slurm makes this one needless."""


@dataclass(frozen=True)
class Plan:
    """What `Project.plan` returns. The members that its `repr` shows, `jobs` and `failed` are public."""

    run_dir: Path
    cluster: str | None
    cost: list[Cost]
    max_nodes: int | None
    left_alone: Mapping[str, State]
    """The selected jobs that need no submitting, each with its state."""
    skipped: list[str]
    """The jobs that `skip_errors` leaves out."""
    behind_canary: int
    """How many of the jobs wait for a canary."""
    diagnostics: list[Diagnostic]
    failed: bool
    """Whether an error stands against submitting."""
    engine: Mapping[str, str] | None
    """If the engine was asked, what it said of each job that the run lacks."""
    due: list[Due] = field(repr=False)
    proven: set[str] = field(repr=False)
    """The workers that need no canary, since a job of the run has completed with them."""
    request: RunRequest = field(repr=False)
    srtctl: str = field(repr=False)

    @property
    def jobs(self) -> list[str]:
        """The ids of the jobs that would be submitted, in that order."""
        return [due.id for due in self.due]


class Options(NamedTuple):
    retry: bool = False
    retry_unknown: bool = False
    max_nodes: int | None = None
    canary: bool | None = None
    """None for this, as for `max_nodes`, keeps what the run has."""
    skip_errors: bool = False
    engine: EngineCommand | None = None

    def repeats(self, outcome: Outcome) -> bool:
        if outcome.state == "unknown" and not outcome.is_active:
            return self.retry_unknown and not outcome.is_being_submitted
        return self.retry and outcome.state in ("failed", "cancelled")

    def leaves(self, outcome: Outcome) -> bool:
        """Whether a job needs no submitting. One that is on its way is decided when it has arrived."""
        is_undecided = outcome.may_be_submitting or outcome.is_unprepared
        return outcome.state != "not-submitted" and not (self.repeats(outcome) or is_undecided)

    def continuing(self, request: RunRequest) -> Options:
        canary = request.canary if self.canary is None else self.canary
        return self._replace(max_nodes=self.max_nodes or request.max_nodes, canary=canary)


def make_plan(
    workspace: Workspace, root: Path, folder: Path, sweep: Sweep, options: Options, progress: Progress
) -> Plan:
    if options.max_nodes is not None and options.max_nodes < 1:
        raise ValueError("max_nodes must be 1 or more")
    folder = Path(os.path.realpath(folder))
    refuse_unsafe_folder(folder)
    record = RunRecord.find(folder)
    requests = record.requests() if record else []
    is_retry = options.retry or options.retry_unknown
    if is_retry and not requests and sweep.is_everything and not workspace.master_paths:
        fix = "check the folder's name; to start a run there, leave the retry out"
        raise failure("output", f"there is no run in {folder} to retry", fix=fix)
    options = options.continuing(requests[-1]) if requests else options
    survey = Survey(record, pauses=slurm.PAUSES) if record else None
    raise_errors(survey.faults if survey else [])
    judged = judge_run(survey, Interpreter(root)) if survey else {}
    earlier = _Earlier(survey, options)

    jobs = record.jobs() if record else {}
    left_alone: dict[str, State] = {}
    own_jobs = None
    if record and requests and not workspace.master_paths:
        own_jobs = meant(record, sweep, is_retry=is_retry)
    if record and own_jobs is not None:
        left_alone = {id: state for id in own_jobs if (state := earlier.settled(id))}
        choices, listing = recorded(workspace, root, record, own_jobs.values(), settled=left_alone)
    else:
        choices, listing = select(workspace, root, sweep, progress)
    choices = [choice for choice in choices if not choice.is_video]  # a note says so
    cluster = _one_cluster(workspace, choices, sweep.cluster, record)

    due, planned, changed, wanted = [], [], [], []
    diagnostics: list[Diagnostic] = []
    compiled = attempts(workspace, choices, None if workspace.is_plain else cluster, progress)
    for choice, (job, faults) in zip(choices, compiled, strict=True):
        name, own = choice.name, errors_in(faults)
        first_try = folder / earlier.first[name].folder if name in earlier.first else None
        is_same_recipe = bool(
            job and first_try and recipe_digest(job) == earlier.latest[name].submission.recipe
        )
        if state := earlier.settled(name):
            left_alone[name] = state
            as_sent = jobs.get(name) or _planned(workspace, choice, job)
            planned.append(as_sent)
            is_same_work = bool(as_sent.changes.get("run-eval")) == bool(choice.evaluation)
            changed += [name] if job and first_try and not (is_same_recipe and is_same_work) else []
            if job and first_try and is_same_recipe:
                diagnostics += reaching(drift(job, root, first_try), choice.subject)
            continue
        planned.append(_planned(workspace, choice, job))
        wanted.append(choice)
        if job and not own:
            own = launch_faults(job, root, first_try, options.max_nodes, canary=bool(options.canary))
            if is_same_recipe and name in judged:
                last_try = folder / earlier.latest[name].submission.folder
                own += _futile_retry(judged[name].cause, job, root, last_try)
            due += [] if errors_in(own) else [Due(name, choice, job, earlier.superseded(name))]
        diagnostics += reaching(own, choice.subject)

    findings, engine_outcomes = _checked(workspace, wanted, options.engine, progress)
    diagnostics += findings
    skipped = _with_errors(wanted, diagnostics, listing) if options.skip_errors else {}
    due = [entry for entry in due if entry.id not in skipped]
    if due:
        refuse_other_clusters()
    behind_canary, proven = 0, earlier.workers("completed")
    if options.canary:
        first, behind_canary = choose_canaries(
            [entry.job for entry in due], tried=earlier.workers("pending", "running"), proven=proven
        )
        due = [due[index] for index in dict.fromkeys([*first, *range(len(due))])]
    if survey:
        diagnostics += as_warnings(survey.warnings)
        diagnostics += _waits(survey.outcomes) if due else []
    diagnostics += [_outdated(changed)] if changed else []
    errors = errors_in([*listing, *diagnostics])
    if options.skip_errors and (due or left_alone):
        # A file that cannot be listed has no job to send. Any other error without a job is about them all.
        unlisted = {(error.file, error.line) for error in errors_in(listing)}
        errors = [error for error in errors if not (error.points or (error.file, error.line) in unlisted)]
    return Plan(
        run_dir=folder,
        cluster=cluster,
        cost=cost_of(entry.job for entry in due),
        max_nodes=options.max_nodes,
        left_alone=left_alone,
        skipped=list(skipped),
        behind_canary=behind_canary,
        diagnostics=collate([*listing, *diagnostics]),
        failed=bool(errors),
        engine=engine_outcomes if options.engine else None,
        due=due,
        proven=proven,
        request=RunRequest(
            planned, options.max_nodes, workspace.runners_path, bool(options.canary), str(root)
        ),
        srtctl=_srtctl(workspace, root),
    )


class _Earlier:
    """What a run has done for each of its jobs so far."""

    def __init__(self, survey: Survey | None, options: Options) -> None:
        self._options = options
        self.latest = survey.latest() if survey else {}
        self.first: dict[str, Submission] = {}
        """Each job's first submission that reached Slurm."""
        outcomes = survey.outcomes if survey else []
        self._tries = grouped(outcomes, lambda outcome: outcome.submission.id)
        for outcome in outcomes:
            if outcome.slurm_job_id:
                self.first.setdefault(outcome.submission.id, outcome.submission)

    def settled(self, id: str) -> State | None:
        """The state of a job that needs no submitting."""
        last = self.latest.get(id)
        return last.state if last and self._options.leaves(last) else None

    def workers(self, *states: State) -> set[str]:
        """The workers of the jobs that are in these states."""
        outcomes = (outcome for outcome in self.latest.values() if outcome.state in states)
        return {worker for outcome in outcomes for worker in outcome.submission.workers}

    def superseded(self, id: str) -> frozenset[int]:
        """If a job's last submission is to be repeated, that one and all before it."""
        last = self.latest.get(id)
        if last is None or not self._options.repeats(last):
            return frozenset()
        return frozenset(each.number for each in self._tries[id] if each.number <= last.number)


def _with_errors(
    choices: list[Choice], diagnostics: list[Diagnostic], listing: list[Diagnostic]
) -> dict[str, None]:
    """The names of the jobs that an error reaches, in order. Those of `listing` never became choices."""
    ids = {id for error in errors_in(diagnostics) for id in error.points}
    unlisted = [id for error in errors_in(listing) for id in error.points]
    return dict.fromkeys([*(choice.name for choice in choices if choice.subject in ids), *unlisted])


def _planned(workspace: Workspace, choice: Choice, job: Job | None) -> PlannedJob:
    return PlannedJob(
        id=choice.name,
        point=choice.point.id,
        changes=dict(choice.changes),
        nodes=allocation(job).nodes if job else None,
        traits=traits_of(workspace, choice),
        varied=dict(choice.variation.values),
    )


def recipe_digest(job: Job) -> str:
    return sha256(canonical(job.tree.plain).encode()).hexdigest()


def _one_cluster(
    workspace: Workspace, choices: list[Choice], chosen: str | None, record: RunRecord | None
) -> str | None:
    """The cluster of the run, which every job must be able to run on."""
    if workspace.is_plain:
        own = workspace.srtslurm and workspace.srtslurm.read("cluster")
        possible: list[str | None] = [str(own) if own else None]
    else:
        reach = [clusters for choice in choices if (clusters := reached_clusters(workspace, choice.point))]
        every = sorted({id for clusters in reach for id in clusters})
        possible = [id for id in every if chosen in (None, id) and all(id in clusters for clusters in reach)]
        if not every:
            return record.cluster if record else chosen
        if len(possible) != 1 and not (record and record.cluster in possible):
            message = f"one run is for one cluster, and these jobs are for {', '.join(every)}"
            raise failure("cluster", message, fix=f"choose one, as with --cluster {every[0]}")
    if record and record.cluster not in possible:
        message = f"the run in {record.folder} is for cluster {record.cluster}, not {possible[0]}"
        raise failure("cluster", message, fix="give them a --run-dir of their own")
    return record.cluster if record else possible[0]


def _outdated(ids: list[str]) -> Diagnostic:
    message = f"the recipe or its eval has changed since {plural(len(ids), 'job')} went to Slurm"
    fix = "to run the new recipe there too, submit to another --run-dir"
    return reaching([fault("job-folder", message, fix=fix, severity="warning")], *ids)[0]


def _futile_retry(cause: Cause | None, job: Job, root: Path, last_try: Path) -> Iterator[Diagnostic]:
    """For a job that is about to go again with the same recipe. The cluster may give it another image."""
    if cause and cause.retry == "no" and not drift(job, root, last_try):
        message = f"a retry cannot help, and the recipe is unchanged since it failed with {cause.kind}"
        remedy = "".join(f"{change.direction} {change.path}; " for change in cause.changes[:1])
        yield fault("job-folder", message, fix=f"{remedy}infx status shows the cause", severity="warning")


def _waits(outcomes: list[Outcome]) -> Iterator[Diagnostic]:
    for outcome in filter(is_awaited, outcomes):
        message = f"an earlier srtctl may still be submitting {outcome.submission.id}, so infx waits for it"
        yield fault("slurm", message, severity="note")


def _checked(
    workspace: Workspace, choices: list[Choice], engine: EngineCommand | None, progress: Progress
) -> tuple[list[Diagnostic], dict[str, str]]:
    """What `infx check` says of these jobs, less its notes, and the engine's verdict on each."""
    findings: list[Diagnostic] = []
    outcomes: dict[str, str] = {}
    for alike in grouped(choices, lambda choice: choice.variation.suffix).values():
        ids, variation = {choice.point.id for choice in alike}, alike[0].variation
        keys = list(dict.fromkeys(choice.point.config_key for choice in alike))
        asked = replace(engine, only=ids) if engine else None
        report = check(workspace, keys, progress=progress, variation=variation, engine=asked)
        report = without_baselined(report, workspace)
        if report.engine is not None:
            outcomes |= {choice.name: report.engine.get(choice.point.id, "not-judged") for choice in alike}
            findings += variation.labelled(_engine_gaps(report))
        for finding in report.diagnostics:
            own = [id for id in finding.points if id in ids]
            if finding.severity != "note" and (own or not finding.points):
                findings += variation.labelled(reaching([finding], *own))
    return findings, outcomes


def _engine_gaps(report: Report) -> Iterator[Diagnostic]:
    """Whoever asked for the engine's word is told where it has not been given."""
    for gap in report.not_checked:
        if gap.rule == ENGINE_RULE:
            yield from reaching([fault(gap.rule, gap.reason, severity="note")], *gap.points)


def _srtctl(workspace: Workspace, root: Path) -> str:
    """A name to look for on PATH, or a path. One in the settings is relative to the project."""
    command = str(workspace.settings.read("srtctl", "command", default="srtctl"))
    return str(root / os.path.expanduser(command)) if "/" in command else command  # noqa: PTH111 - never raises
