"""`init`."""

from __future__ import annotations

import shlex
from pathlib import Path

import click

from ..rewrite.starter import start_project
from .common import FOLDER


@click.command()
@click.argument("folder", type=FOLDER, required=False, metavar="[DIR]")
@click.pass_obj
def init(default: Path, folder: Path | None) -> None:
    """Start a small working project in DIR. No existing file is replaced."""
    folder = folder or default
    names = start_project(folder)
    click.echo(f"Started a project in {folder}:")
    click.echo("".join(f"  {name}\n" for name in names))
    click.echo(f"Next: infx -C {shlex.quote(str(folder))} generate")
