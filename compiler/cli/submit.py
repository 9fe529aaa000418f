"""`submit`."""

from __future__ import annotations

import shlex
import sys
from itertools import count
from pathlib import Path

import click

from ..model.diagnostics import plural, printable
from ..submit.plan import Plan
from ..submit.status import JobStatus
from ..submit.sweep import Sweep
from .common import FOLDER, Selection, progress, report
from .runs import RETRIED, quote, tally_states
from .sweep import sweeping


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
    states = plan.left_alone.values()
    if states:
        click.echo(f"Already submitted: {tally_states(states)}.")
    if any(state in RETRIED for state in states):
        click.echo("--retry submits the failed and cancelled jobs again.")
    if "unknown" in states:
        click.echo("infx status says why a job is unknown. --retry-unknown submits it again.")
    for id in plan.jobs if is_listed else ():
        click.echo(printable(id))
    if plan.jobs and plan.max_nodes:
        click.echo(f"Nodes at once: at most {plan.max_nodes}")
    click.echo("\n".join(map(str, plan.cost)) or "Nothing to submit.")


def _show_sent(job: JobStatus, position: str) -> None:
    if job.slurm_job_id:
        click.echo(f"{position} {printable(job.id)}: Slurm job {job.slurm_job_id}")
    else:
        click.secho(f"{position} {printable(job.id)}: {job.state}", err=True, fg="red")
    quote(job.detail.splitlines(), err=True)
