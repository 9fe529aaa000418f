"""`init` and `schemas`: setting a project up."""

from __future__ import annotations

import json
import shlex
from pathlib import Path

import click

from .common import FOLDER


@click.command()
@click.argument("folder", type=FOLDER, required=False, metavar="[DIR]")
@click.pass_obj
def init(default: Path, folder: Path | None) -> None:
    """Start a small working project in DIR. No existing file is replaced."""
    from ..rewrite.starter import start_project

    folder = folder or default
    names = start_project(folder)
    click.echo(f"Started a project in {folder}:")
    click.echo("".join(f"  {name}\n" for name in names))
    click.echo(f"Next: infx -C {shlex.quote(str(folder))} generate")


@click.command()
@click.option("--older-layout", is_flag=True, help="Use the schema for recipes without `schema: 2`.")
@click.pass_obj
def schemas(folder: Path, older_layout: bool) -> None:
    """Copy the JSON Schemas to .infx/schemas, and print the editor settings that use them."""
    from ..project import CommandProject
    from ..rewrite import editor

    settings = CommandProject.open(folder).install_schemas(1 if older_layout else 2)
    click.echo(f"Wrote {editor.FOLDER}. Add this to .vscode/settings.json:", err=True)
    click.echo(json.dumps(settings, indent=2))
