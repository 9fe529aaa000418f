"""`init`."""

from __future__ import annotations

import shlex
from pathlib import Path

import click

from ..model.diagnostics import printable
from ..rewrite.starter import start_project
from .common import FOLDER, report


@click.command()
@click.argument("folder", type=FOLDER, required=False, metavar="[DIR]")
@click.option(
    "--srtslurm",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Make the cluster's file from this srtslurm.yaml. Default: placeholders.",
)
@click.pass_obj
def init(default: Path, folder: Path | None, srtslurm: Path | None) -> None:
    """Start a small working project in DIR. No existing file is replaced."""
    folder = folder or default
    started = start_project(folder, srtslurm)
    report(started.warnings)
    infx = printable(shlex.join(["infx", *(["-C", str(folder)] if folder != Path() else [])]))
    said = f"Started a project in {folder}:" if started.files else f"{folder} has this project already."
    click.echo(printable(said))
    click.echo("".join(f"  {name}\n" for name in started.files))
    click.echo("Its recipes have schema: 2, which needs srtctl 2.x. A recipe that you add keeps its layout.")
    click.echo(f"Next: {infx} generate")
    click.echo(f"  or: {infx} add RECIPE --runner {started.runner}")
