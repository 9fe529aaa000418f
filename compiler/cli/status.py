"""`status`."""

from __future__ import annotations

import json
import time
from pathlib import Path

import click

from ..model.diagnostics import plural, printable
from ..project import Project
from ..results.failures import failure_panels
from ..results.page import panel_as_text
from ..submit.status import JobStatus
from .common import FOLDER, format_option, print_columns, report
from .runs import quote, tally_states

_FIRST_PAUSE, _LONGEST_PAUSE = 2, 60


@click.command()
@click.argument("run_dir", type=FOLDER, metavar="DIR")
@click.option("--watch", is_flag=True, help="Wait until no job is pending or running, and show each change.")
@click.option("--require-completed", is_flag=True, help="Fail unless every job has completed.")
@format_option("text", "json")
@click.pass_obj
def status(project: Path, run_dir: Path, watch: bool, require_completed: bool, form: str) -> None:
    """Show the state and log of each job of a run.

    DIR is the --run-dir that you gave to `infx submit`.
    """
    if watch:
        _watch(run_dir)
    result = Project.status(run_dir, project=project)
    report(result.warnings)
    if form == "json":
        click.echo(json.dumps(result.as_json(), default=str))
    else:
        _show_status(result.jobs)
    if require_completed and {job.state for job in result.jobs} != {"completed"}:
        raise click.exceptions.Exit(1)


def _watch(run_dir: Path) -> None:
    """Changes go to stderr. The pause grows while nothing changes, to spare the controller."""
    pause, result = float(_FIRST_PAUSE), Project.status(run_dir, causes=False)
    changes: list[JobStatus] = []
    while not result.finished:
        if changes or pause == _FIRST_PAUSE or result.warnings:
            report(result.warnings)
            click.echo(f"{time.strftime('%T')}  {tally_states(job.state for job in result.jobs)}", err=True)
        time.sleep(pause)
        states = {job.id: job.state for job in result.jobs}
        result = Project.status(run_dir, causes=False)
        changes = [job for job in result.jobs if job.state != states.get(job.id)]
        for job in changes:
            click.echo(f"{time.strftime('%T')}  {printable(job.id)}: {job.state}", err=True)
        pause = _FIRST_PAUSE if changes else min(pause * 1.5, _LONGEST_PAUSE)


def _show_status(jobs: list[JobStatus]) -> None:
    rows = [("ID", "STATE", "SLURM-JOB", "NODES", "LOG")]
    for job in jobs:
        is_brief = job.detail and job.state not in ("not-submitted", "unknown")
        state = f"{job.state} ({job.detail})" if is_brief else job.state
        rows.append((job.id, state, job.slurm_job_id or "-", str(job.nodes or "-"), str(job.log or "-")))
    if not jobs:
        click.echo("The run has no job.")
        return
    print_columns(rows)
    for panel in failure_panels((job.id, job.cause) for job in jobs if job.cause):
        click.echo(f"\n{panel_as_text(panel)}")
    for job in jobs:
        if job.state == "failed" and (job.cause is None or job.cause.is_vague):
            click.echo(
                f"\n{printable(job.id)} failed. Its log {'ends' if job.log_tail else 'is empty or missing'}:"
            )
            quote(job.log_tail)
        elif job.state in ("not-submitted", "unknown") and job.detail:
            click.echo(f"\n{printable(job.id)} is {job.state}:")
            quote(job.detail.splitlines())
    click.echo(f"\n{plural(len(jobs), 'job')}: {tally_states(job.state for job in jobs)}.")
