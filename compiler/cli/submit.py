"""`submit`."""

from __future__ import annotations

import shlex
import sys
from pathlib import Path

import click

from ..model.diagnostics import CompileError, errors_in, plural, printable
from ..submit.plan import Plan
from ..submit.status import JobStatus
from ..submit.sweep import Sweep
from .common import FOLDER, Selection, progress, report
from .engine import EngineProgressLine, engine_options, engine_tally
from .runs import quote, tally_states
from .sweep import paths_argument, sweeping


@click.command()
@paths_argument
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
@click.option("--skip-errors", is_flag=True, help="Submit the jobs without an error, and list the rest.")
@click.option(
    "--canary/--no-canary",
    default=None,
    help="Of jobs with an identical worker, run the cheapest first, and the rest only if it completes.",
)
@click.option("--retry", is_flag=True, help="Also submit the jobs that failed or were cancelled.")
@click.option("--retry-unknown", is_flag=True, help="Also submit jobs of unknown state, which may have run.")
@engine_options
@sweeping
def submit(
    selection: Selection,
    sweep: Sweep,
    run_dir: Path,
    dry_run: bool,
    yes: bool,
    force: bool,
    max_nodes: int | None,
    skip_errors: bool,
    canary: bool | None,
    retry: bool,
    retry_unknown: bool,
    engine: str | None,
    models: Path | None,
) -> None:
    """Check the selected jobs, show their cost, and submit them through srtctl.

    Run it again on the same folder to submit only what is missing. Without a selection it then takes the
    run's own jobs. A PATH selects as for `infx check`.
    """
    if not (yes or dry_run or sys.stdin.isatty()):
        raise click.UsageError("there is no terminal to ask on; give --yes to submit, or --dry-run to look")
    if force and skip_errors:
        raise click.UsageError("--force submits jobs that have errors, and --skip-errors leaves them out")
    project = selection.project()
    plan = project.plan(
        run_dir,
        sweep,
        retry=retry,
        retry_unknown=retry_unknown,
        max_nodes=max_nodes,
        canary=canary,
        skip_errors=skip_errors,
        engine=engine,
        models=models,
        engine_progress=EngineProgressLine(),
        progress=progress,
    )
    # check finds the same again only if the jobs are as the project has them, and no engine was asked.
    check_command = "" if engine or sweep.vary else selection.command("check", *sweep.paths)
    report(plan.diagnostics, check_command=check_command)
    if plan.engine:
        click.echo(engine_tally(plan.engine), err=True)
    if plan.failed and not force:
        advice = "--skip-errors submits the jobs without an error, and --force all that compile."
        could_help = not skip_errors and any(error.points for error in errors_in(plan.diagnostics))
        click.echo(f"Nothing is submitted. {advice if could_help else ''}".strip(), err=True)
        raise click.exceptions.Exit(1)
    _show_plan(plan, is_listed=dry_run)
    if dry_run:
        return
    if plan.jobs and not yes:
        click.confirm(f"Submit {plural(len(plan.jobs), 'job')} with {printable(plan.srtctl)}?", abort=True)

    jobs: list[JobStatus] = []

    def show(job: JobStatus) -> None:
        jobs.append(job)
        _show_sent(job, f"[{len(jobs)}/{len(plan.jobs)}]")

    try:
        project.submit(plan, force=force, report=show)
    except CompileError as error:
        report(error.diagnostics, summary=False)
    except KeyboardInterrupt:
        _show_tally(plan, jobs, run_dir)
        raise
    raise click.exceptions.Exit(int(not _show_tally(plan, jobs, run_dir)))


def _show_tally(plan: Plan, jobs: list[JobStatus], run_dir: Path) -> bool:
    """Say how many of the jobs that were to go have gone, and return whether all have."""
    settled = {*plan.left_alone, *plan.skipped}
    sent, wanted = sum(map(_is_sent, jobs)), sum(job.id not in settled for job in plan.request.jobs)
    if plan.jobs:
        watch = shlex.join(["infx", "status", str(run_dir), "--watch"])
        rest = " The same command sends what is missing." if sent < len(plan.jobs) else ""
        click.echo(
            f"Submitted {sent} of {plural(wanted, 'job')}.{rest}" + (f" Next: {watch}" if sent else "")
        )
    return sent == wanted


def _show_plan(plan: Plan, *, is_listed: bool) -> None:
    states = plan.left_alone.values()
    if states:
        click.echo(f"Already submitted: {tally_states(states)}.")
    if any(state in ("failed", "cancelled") for state in states):
        click.echo("--retry submits the failed and cancelled jobs again.")
    if "unknown" in states:
        click.echo("infx status says why a job is unknown. --retry-unknown submits it again.")
    if plan.skipped:
        click.echo(f"Skipped for their errors, {plural(len(plan.skipped), 'job')}:")
        click.echo("\n".join(f"  {printable(id)}" for id in plan.skipped))
    for id in plan.jobs if is_listed else ():
        click.echo(printable(id))
    if plan.jobs and plan.max_nodes:
        click.echo(f"Nodes at once: at most {plan.max_nodes}")
    if plan.behind_canary:
        click.echo(f"Waiting for a canary: {plan.behind_canary} of {plural(len(plan.jobs), 'job')}")
    click.echo("\n".join(map(str, plan.cost)) or "Nothing to submit.")


def _is_sent(job: JobStatus) -> bool:
    """A job that has already failed, or that cannot succeed, is not worth counting."""
    return job.state in ("pending", "running", "completed")


def _show_sent(job: JobStatus, position: str) -> None:
    if _is_sent(job):
        click.echo(f"{position} {printable(job.id)}: Slurm job {job.slurm_job_id}")
    else:
        click.secho(f"{position} {printable(job.id)}: {job.state}", err=True, fg="red")
    quote(job.detail.splitlines(), err=True)
