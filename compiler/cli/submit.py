"""`submit`, `status` and `cancel`."""

from __future__ import annotations

import json
import shlex
import sys
import time
from collections import Counter
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import click

from .common import FOLDER, Selection, format_option, print_columns, progress, report
from .sweep import sweeping

if TYPE_CHECKING:
    from ..submit.plan import Plan
    from ..submit.status import JobStatus, Status
    from ..submit.sweep import Sweep

_FIRST_PAUSE, _LONGEST_PAUSE = 2, 60
_RETRIED = ("failed", "cancelled")


@click.command()
@click.option(
    "--run-dir",
    type=FOLDER,
    required=True,
    metavar="DIR",
    help="The run's folder. Compute nodes must see it.",
)
@click.option("--dry-run", is_flag=True, help="Check the jobs and show their cost. Submit nothing.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask. Required without a terminal.")
@click.option("--force", is_flag=True, help="In spite of errors, submit every job that compiles.")
@click.option(
    "--max-nodes", type=click.IntRange(min=1), metavar="N", help="Hold at most this many nodes at once."
)
@click.option("--retry", is_flag=True, help="Also submit the jobs that failed or were cancelled.")
@click.option("--retry-unknown", is_flag=True, help="Also submit jobs of unknown state, which may have run.")
@sweeping
def submit(
    selection: Selection,
    sweep: Sweep,
    run_dir: Path,
    dry_run: bool,
    yes: bool,
    force: bool,
    max_nodes: int | None,
    retry: bool,
    retry_unknown: bool,
) -> None:
    """Check the selected jobs, show their cost, and submit them through srtctl.

    Run it again on the same folder to submit only what is missing. Without a selection it then takes the
    run's own jobs.
    """
    from ..model.diagnostics import plural, printable

    if not (yes or dry_run or sys.stdin.isatty()):
        raise click.UsageError("there is no terminal to ask on; give --yes to submit, or --dry-run to look")
    project = selection.project()
    plan = project.plan(
        run_dir, sweep, retry=retry, retry_unknown=retry_unknown, max_nodes=max_nodes, progress=progress
    )
    report(plan.diagnostics)
    if plan.failed and not force:
        click.echo("Nothing is submitted. --force submits the jobs that compile all the same.", err=True)
        raise click.exceptions.Exit(1)
    _show_plan(plan, is_listed=dry_run)
    if dry_run:
        return
    if plan.jobs and not yes:
        click.confirm(f"Submit {plural(len(plan.jobs), 'job')} with {printable(plan.srtctl)}?", abort=True)

    numbers = count(1)
    jobs = project.submit(
        plan, force=force, report=lambda job: _show_sent(job, f"[{next(numbers)}/{len(plan.jobs)}]")
    )
    sent = sum(job.slurm_job_id is not None for job in jobs)
    wanted = len(plan.request.jobs) - len(plan.left_alone)
    if plan.jobs:
        watch = shlex.join(["infx", "status", str(run_dir), "--watch"])
        click.echo(f"Submitted {sent} of {plural(wanted, 'job')}. Next: {watch}")
    raise click.exceptions.Exit(int(sent < wanted))


def _show_plan(plan: Plan, *, is_listed: bool) -> None:
    from ..model.diagnostics import printable

    states = plan.left_alone.values()
    if states:
        click.echo(f"Already submitted: {_tally(states)}.")
    if any(state in _RETRIED for state in states):
        click.echo("--retry submits the failed and cancelled jobs again.")
    if "unknown" in states:
        click.echo("infx status says why a job is unknown. --retry-unknown submits it again.")
    for id in plan.jobs if is_listed else ():
        click.echo(printable(id))
    if plan.jobs and plan.max_nodes:
        click.echo(f"Nodes at once: at most {plan.max_nodes}")
    click.echo("\n".join(map(str, plan.cost)) or "Nothing to submit.")


def _show_sent(job: JobStatus, position: str) -> None:
    from ..model.diagnostics import printable

    if job.slurm_job_id:
        click.echo(f"{position} {printable(job.id)}: Slurm job {job.slurm_job_id}")
    else:
        click.secho(f"{position} {printable(job.id)}: {job.state}", err=True, fg="red")
    _quote(job.detail.splitlines(), err=True)


@click.command()
@click.argument("run_dir", type=FOLDER, metavar="DIR")
@click.option("--watch", is_flag=True, help="Wait until no job is pending or running, and show each change.")
@click.option("--require-completed", is_flag=True, help="Fail unless every job has completed.")
@format_option("text", "json")
def status(run_dir: Path, watch: bool, require_completed: bool, form: str) -> None:
    """Show the state and log of each job of a run.

    DIR is the --run-dir that you gave to `infx submit`.
    """
    from ..project import Project

    result = _watch(run_dir) if watch else Project.status(run_dir)
    report(result.warnings)
    if form == "json":
        click.echo(json.dumps(result.as_json()))
    else:
        _show_status(result.jobs)
    if require_completed and any(job.state != "completed" for job in result.jobs):
        raise click.exceptions.Exit(1)


def _watch(run_dir: Path) -> Status:
    """Changes go to stderr. The pause grows while nothing changes, to spare the controller."""
    from ..model.diagnostics import printable
    from ..project import Project

    pause, result = float(_FIRST_PAUSE), Project.status(run_dir)
    changes: list[JobStatus] = []
    while not result.finished:
        if changes or pause == _FIRST_PAUSE or result.warnings:
            report(result.warnings)
            click.echo(f"{time.strftime('%T')}  {_tally(job.state for job in result.jobs)}", err=True)
        time.sleep(pause)
        states = {job.id: job.state for job in result.jobs}
        result = Project.status(run_dir)
        changes = [job for job in result.jobs if job.state != states.get(job.id)]
        for job in changes:
            click.echo(f"{time.strftime('%T')}  {printable(job.id)}: {job.state}", err=True)
        pause = _FIRST_PAUSE if changes else min(pause * 1.5, _LONGEST_PAUSE)
    return result


def _show_status(jobs: list[JobStatus]) -> None:
    from ..model.diagnostics import plural, printable

    rows = [("ID", "STATE", "SLURM-JOB", "NODES", "LOG")]
    for job in jobs:
        is_brief = job.detail and job.state not in ("not-submitted", "unknown")
        state = f"{job.state} ({job.detail})" if is_brief else job.state
        rows.append((job.id, state, job.slurm_job_id or "-", str(job.nodes or "-"), str(job.log or "-")))
    print_columns(rows)
    for job in jobs:
        if job.state == "failed":
            click.echo(
                f"\n{printable(job.id)} failed. Its log {'ends' if job.log_tail else 'is empty or missing'}:"
            )
            _quote(job.log_tail)
        elif job.state in ("not-submitted", "unknown") and job.detail:
            click.echo(f"\n{printable(job.id)} is {job.state}:")
            _quote(job.detail.splitlines())
    click.echo(f"\n{plural(len(jobs), 'job')}: {_tally(job.state for job in jobs)}.")


@click.command()
@click.argument("run_dir", type=FOLDER, metavar="DIR")
def cancel(run_dir: Path) -> None:
    """Cancel the pending and running jobs of a run, and no others.

    DIR is the --run-dir that you gave to `infx submit`.
    """
    from ..model.diagnostics import plural, printable
    from ..project import Project

    jobs = Project.cancel(run_dir)
    for job in jobs:
        state = "ending" if job.state in ("pending", "running") else job.state
        click.echo(f"{printable(job.id)}: Slurm job {job.slurm_job_id}, {state}")
    click.echo(
        f"Cancelled {plural(len(jobs), 'job')}." if jobs else "No job of this run is pending or running."
    )


def _tally(states: Iterable[str]) -> str:
    return ", ".join(f"{number} {state}" for state, number in Counter(states).items())


def _quote(lines: Iterable[str], *, err: bool = False) -> None:
    from ..model.diagnostics import printable

    for line in lines:
        click.echo(f"  | {printable(click.unstyle(line))}", err=err)
