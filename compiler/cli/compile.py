"""`generate`, `matrix` and `bind`."""

from __future__ import annotations

import json
import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .common import (
    FOLDER,
    Selection,
    for_one_point,
    format_option,
    print_columns,
    progress,
    report,
    selecting,
)
from .review import check_generated
from .sweep import sweeping

if TYPE_CHECKING:
    from ..submit.sweep import Sweep

_GITHUB_JOBS = 256


@click.command()
@click.option(
    "--output-dir",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Where to write. Default: generated/ in the project.",
)
@click.option("--check", is_flag=True, help="Write nothing. If the folder is out of date, show how and fail.")
@selecting
def generate(selection: Selection, output_dir: Path | None, check: bool) -> None:
    """Write one complete recipe for each job, and a manifest.

    The folder is replaced as a whole or not at all. Files that you add to it are kept.
    """
    from ..model.diagnostics import plural

    project = selection.project()
    folder = output_dir or project.root / "generated"
    if output_dir is None and folder.is_relative_to(Path.cwd()):
        folder = folder.relative_to(Path.cwd())
    if check:
        check_generated(selection, folder)
        return
    points = project.generate(folder, *selection.keys, progress=progress)
    report(project.warnings)
    click.echo(f"Wrote {plural(len(points), 'recipe')} to {folder}")


@click.command()
@format_option("table", "json")
@click.option("--env", is_flag=True, help="With JSON, add each point's job variables as `env`.")
@sweeping
def matrix(selection: Selection, sweep: Sweep, form: str, env: bool) -> None:
    """List the jobs, and what they cost.

    Each job is a point of the matrix, with an id that other commands take. NODES is the row's node-count,
    and ALLOCATION is what srtctl asks Slurm for. The JSON is a list that a workflow matrix can take.
    """
    if env and form != "json":
        raise click.UsageError("--env needs --format json")
    result = selection.project().matrix(sweep, env=env, progress=progress)
    report(result.warnings)
    if form == "json":
        click.echo(json.dumps(result.rows))
    else:
        heading = ("ID", "RUNNER", "NODES", "CONCURRENCY", "ALLOCATION")
        print_columns([heading, *map(_cells, result.names, result.rows)])
        click.echo()
    if len(result.rows) > _GITHUB_JOBS:
        shards = -(-len(result.rows) // _GITHUB_JOBS) * (sweep.shard[1] if sweep.shard else 1)
        limit = f"a GitHub matrix takes at most {_GITHUB_JOBS} jobs, and these are {len(result.rows)}"
        click.echo(f"warning: {limit}; split them with --shard 1/{shards} and so on", err=True)
    click.echo("\n".join(map(str, result.cost)) or "Cost: no jobs", err=form == "json")


def _cells(name: str, row: dict[str, Any]) -> tuple[str, ...]:
    from ..model.diagnostics import plural

    conc = row.get("conc", row.get("conc-list"))
    concurrencies = conc if isinstance(conc, list) else [conc]
    size = row["allocation"]
    asked = f"{plural(size['nodes'], 'node')}, {plural(size['gpus'], 'GPU')}" if size else "unknown"
    return (
        name,
        row.get("runner", "-"),
        str(row.get("node-count", 1)),
        " ".join(map(str, concurrencies)),
        asked,
    )


@click.command()
@click.argument("point", required=False)
@click.option(
    "--from-env", is_flag=True, help="Take the point from the workflow's variables, and not from POINT."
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

    POINT is an id from `infx matrix`. Nothing is submitted until you run submit.sh.
    """
    if from_env == (point is not None):
        raise click.UsageError("give a POINT or --from-env, and not both")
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
