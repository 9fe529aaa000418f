"""`cancel`."""

from __future__ import annotations

from pathlib import Path

import click

from ..model.diagnostics import plural, printable
from ..project import Project
from .common import FOLDER


@click.command()
@click.argument("run_dir", type=FOLDER, metavar="DIR")
def cancel(run_dir: Path) -> None:
    """Cancel the pending and running jobs of a run, and no others.

    DIR is the --run-dir that you gave to `infx submit`.
    """
    jobs = Project.cancel(run_dir)
    for job in jobs:
        state = "ending" if job.state in ("pending", "running") else job.state
        click.echo(f"{printable(job.id)}: Slurm job {job.slurm_job_id}, {state}")
    click.echo(
        f"Cancelled {plural(len(jobs), 'job')}." if jobs else "No job of this run is pending or running."
    )
