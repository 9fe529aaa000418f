"""`cancel`."""

from __future__ import annotations

from pathlib import Path

import click

from ..model.diagnostics import failure, plural, printable
from ..project import Project
from ..submit.record import RunRecord
from ..submit.sweep import Sweep
from .common import FOLDER, Selection, progress
from .sweep import paths_argument, sweeping


@click.command()
@click.argument("run_dir", type=FOLDER, metavar="DIR")
@paths_argument
@click.option(
    "--drop", is_flag=True, help="Also take the selected jobs out of the run, whatever their state."
)
@sweeping
def cancel(selection: Selection, sweep: Sweep, run_dir: Path, drop: bool) -> None:
    """Cancel the pending and running jobs of a run, or those that are selected, and no others.

    DIR is the --run-dir that you gave to `infx submit`. Filters see each job as it was submitted.
    """
    if drop and sweep.is_everything:
        raise click.UsageError("say which jobs to drop, as with --point")
    if sweep.needs_project or selection.config_files:
        sweep = _by_name(selection, sweep, run_dir)
    jobs = Project.cancel(run_dir, sweep, drop=drop)
    for job in jobs:
        state = "ending" if job.state in ("pending", "running") else job.state
        where = f"Slurm job {job.slurm_job_id}, " if job.slurm_job_id else ""
        click.echo(f"{printable(job.id)}: {where}{state}")
    if drop:
        click.echo(f"Took {plural(len(jobs), 'job')} out of the run.")
    elif jobs:
        click.echo(f"Cancelled {plural(len(jobs), 'job')}.")
    else:
        click.echo(f"No {'' if sweep.is_everything else 'selected '}job of this run is pending or running.")


def _by_name(selection: Selection, sweep: Sweep, run_dir: Path) -> Sweep:
    """The run's jobs among those that the project gives for a selection that only it can answer."""
    chosen = set(selection.project().matrix(sweep, progress=progress).names)
    names = [id for id in RunRecord.open(run_dir).jobs() if id in chosen or id.partition("+")[0] in chosen]
    if not names:
        raise failure("point", "the run has none of the selected jobs")
    return Sweep(points=names)
