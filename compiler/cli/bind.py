"""`bind`."""

from __future__ import annotations

import os
import shlex
from pathlib import Path

import click

from .common import FOLDER, Selection, for_one_point, report


@click.command()
@click.argument("point", metavar="[JOB]", required=False)
@click.option(
    "--from-env", is_flag=True, help="Take the job from the workflow's variables, and not from JOB."
)
@click.option("--output-dir", type=FOLDER, required=True, metavar="DIR", help="The job's folder.")
@click.option("--cluster", metavar="ID", help="The cluster, when the runner label spans several.")
@click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="PATH=VALUE",
    help="Set a recipe value, as in slurm.time_limit=2:00:00. Repeatable.",
)
@for_one_point
def bind(
    selection: Selection,
    point: str | None,
    from_env: bool,
    output_dir: Path,
    cluster: str | None,
    overrides: tuple[str, ...],
) -> None:
    """Write one job's recipe.yaml, srtslurm.yaml and submit.sh.

    JOB is an id from `infx matrix`, or a part of one. Nothing is submitted until you run submit.sh.
    """
    if from_env == (point is not None):
        raise click.UsageError("give a JOB or --from-env, and not both")
    project = selection.project()
    if point is None:
        bound = project.bind_environment(os.environ, cluster=cluster, overrides=overrides)
    else:
        bound = project.bind(project.point(point), cluster=cluster, overrides=overrides)
    recipe = bound.write_job(output_dir)
    report(bound.warnings)
    place = f" on {bound.cluster}" if bound.cluster else ""
    click.echo(f"Wrote recipe.yaml, srtslurm.yaml and submit.sh for {bound.point.id}{place}. To submit:")
    click.echo(shlex.quote(str(recipe.with_name("submit.sh"))))
