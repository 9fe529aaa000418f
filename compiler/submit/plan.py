"""Deciding what a `submit` would send, and checking it. Nothing is submitted or bound into a folder here."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from ..check.baseline import without_baselined
from ..check.run import check
from ..compile.build import Progress, find_point
from ..compile.job import Job
from ..compile.launch.cost import Cost, allocation, cost_of
from ..compile.launch.job_folder import job_files
from ..compile.launch.srtslurm import job_settings
from ..compile.workspace import Workspace
from ..model.diagnostics import (
    Diagnostic,
    collate,
    collecting,
    errors_in,
    failure,
    fault,
    plural,
    raise_errors,
    reaching,
)
from ..model.values import canonical
from .choice import Choice
from .record import PlannedJob, Request, RunRecord
from .selection import Selected, attempts, reached_clusters, select
from .slurm import State
from .survey import PATIENCE_SECONDS, Outcome, Survey
from .sweep import Sweep


class Due(NamedTuple):
    """A job that is to be submitted."""

    id: str
    choice: Choice
    job: Job
    supersedes: frozenset[int]
    """The job's submissions that are to be repeated. Any other that reached Slurm makes this one needless."""


@dataclass(frozen=True)
class Plan:
    """What `Project.plan` returns. The members up to `failed` are the public part."""

    run_dir: Path
    cluster: str | None
    cost: list[Cost]
    max_nodes: int | None
    left_alone: Mapping[str, State]
    """The selected jobs that need no submitting, each with its state."""
    diagnostics: list[Diagnostic]
    due: list[Due] = field(repr=False)
    request: Request = field(repr=False)
    srtctl: str = field(repr=False)

    @property
    def jobs(self) -> list[str]:
        """The ids of the jobs that would be submitted."""
        return [due.id for due in self.due]

    @property
    def failed(self) -> bool:
        return bool(errors_in(self.diagnostics))


class Options(NamedTuple):
    retry: bool = False
    retry_unknown: bool = False
    max_nodes: int | None = None

    def repeats(self, outcome: Outcome) -> bool:
        if outcome.state == "unknown" and not outcome.is_active:
            return self.retry_unknown and not (
                outcome.may_be_submitting and outcome.submission.process.is_alive()
            )
        return self.retry and outcome.state in ("failed", "cancelled")

    def leaves(self, outcome: Outcome) -> bool:
        """Whether a job needs no submitting. One that is on its way is decided when it has arrived."""
        return outcome.state != "not-submitted" and not (self.repeats(outcome) or outcome.may_be_submitting)


def make_plan(
    workspace: Workspace, root: Path, folder: Path, sweep: Sweep, options: Options, progress: Progress
) -> Plan:
    if options.max_nodes is not None and options.max_nodes < 1:
        raise ValueError("max_nodes must be 1 or more")
    record = RunRecord.find(folder)
    requests = record.requests() if record else []
    is_unselected = sweep.is_everything and not workspace.master_paths
    is_whole = is_unselected and (not requests or requests[-1].is_whole_project)
    if record and is_unselected and not is_whole:
        choices, diagnostics = _recorded(workspace, record)
    else:
        choices, diagnostics = select(workspace, root, sweep, progress)
    choices = [choice for choice in choices if not choice.is_video]  # a note says so
    cluster = _one_cluster(workspace, choices, sweep.cluster, record)
    max_nodes = options.max_nodes or (requests[-1].max_nodes if requests else None)

    survey = Survey(record) if record else None
    raise_errors(survey.faults if survey else [])
    latest = survey.latest() if survey else {}
    due, planned, left_alone, changed, checked = [], [], {}, [], []
    compiled = attempts(workspace, choices, None if workspace.is_plain else cluster, progress)
    for choice, (job, faults) in zip(choices, compiled, strict=True):
        name, last = choice.name, latest.get(choice.name)
        planned.append(
            PlannedJob(name, choice.point.id, dict(choice.changes), allocation(job).nodes if job else None)
        )
        if last and options.leaves(last):
            left_alone[name] = last.state
            changed += [name] if job and recipe_digest(job) != last.submission.recipe else []
            continue
        checked.append(choice)
        diagnostics += errors_in(faults)
        if job and not errors_in(faults) and _can_launch(job, root, max_nodes, diagnostics):
            due.append(Due(name, choice, job, _superseded(survey, last, options)))

    diagnostics += _findings(workspace, checked, progress)
    diagnostics += _waits(survey.outcomes) if survey and due else []
    diagnostics += [_outdated(changed)] if changed else []
    request = Request(planned, is_whole, max_nodes, workspace.runners_path)
    return Plan(
        run_dir=Path(os.path.realpath(folder)),
        cluster=cluster,
        cost=cost_of(entry.job for entry in due),
        max_nodes=max_nodes,
        left_alone=left_alone,
        diagnostics=collate(diagnostics),
        due=due,
        request=request,
        srtctl=_srtctl(workspace, root),
    )


def recipe_digest(job: Job) -> str:
    return sha256(canonical(job.tree.plain).encode()).hexdigest()


def _recorded(workspace: Workspace, record: RunRecord) -> Selected:
    """The jobs that the run already has, as the project describes them now."""
    runners = record.requests()[-1].runner_config
    if runners and not workspace.runners_path:
        raise failure(
            "project", f"this run was submitted with --runner-config {runners}", fix="give it again"
        )
    selected = Selected([], [])
    for planned in record.jobs().values():
        with collecting(selected.diagnostics):
            selected.choices.append(Choice(find_point(workspace, planned.point), planned.changes))
    return selected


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


def _superseded(survey: Survey | None, last: Outcome | None, options: Options) -> frozenset[int]:
    """If a job's last submission is to be repeated, that one and all before it."""
    if survey is None or last is None or not options.repeats(last):
        return frozenset()
    earlier = survey.outcomes[: last.number]
    return frozenset(outcome.number for outcome in earlier if outcome.submission.id == last.submission.id)


def _outdated(ids: list[str]) -> Diagnostic:
    message = f"the recipe has changed since {plural(len(ids), 'job')} went to Slurm"
    fix = "to run the new recipe there too, submit to another --run-dir"
    return reaching([fault("job-folder", message, fix=fix, severity="warning")], *ids)[0]


def _waits(outcomes: list[Outcome]) -> Iterator[Diagnostic]:
    for outcome in outcomes:
        if outcome.may_be_submitting and time.time() < outcome.submission.time + PATIENCE_SECONDS:
            message = (
                f"an earlier srtctl may still be submitting {outcome.submission.id}, so infx waits for it"
            )
            yield fault("slurm", message, severity="note")


def _can_launch(job: Job, root: Path, max_nodes: int | None, diagnostics: list[Diagnostic]) -> bool:
    """Whether the job's folder can be written. What stands against that, or warns, goes to `diagnostics`."""
    own: list[Diagnostic] = []
    with collecting(own):
        own += job_files(job, root)[1]
        own += _bound_faults(job, root, max_nodes) if max_nodes else []
    diagnostics += reaching(own, job.point.id)
    return not errors_in(own)


def _bound_faults(job: Job, root: Path, max_nodes: int) -> Iterator[Diagnostic]:
    if (nodes := allocation(job).nodes) > max_nodes:
        yield fault("cluster", f"a job of {nodes} nodes does not fit --max-nodes {max_nodes}")
    default = job_settings(job, root)[0].get("default_sbatch_directives", "dependency")
    if own := job.tree.get("sbatch_directives", "dependency") or default:
        yield fault(
            "cluster", "--max-nodes sets the job's dependency, and so does this", own, fix="drop one of them"
        )


def _findings(workspace: Workspace, choices: list[Choice], progress: Progress) -> list[Diagnostic]:
    """What `infx check` says of these jobs, less its notes."""
    if not choices:
        return []
    ids = {choice.point.id for choice in choices}
    keys = list(dict.fromkeys(choice.point.config_key for choice in choices))
    report = without_baselined(check(workspace, keys, None, progress), workspace)
    findings = []
    for finding in report.diagnostics:
        own = [id for id in finding.points if id in ids]
        if finding.severity != "note" and (own or not finding.points):
            findings += reaching([finding], *own)
    return findings


def _srtctl(workspace: Workspace, root: Path) -> str:
    """A name to look for on PATH, or a path. One in the settings is relative to the project."""
    command = str(workspace.settings.read("srtctl", "command", default="srtctl"))
    return str(root / os.path.expanduser(command)) if "/" in command else command  # noqa: PTH111 - never raises
