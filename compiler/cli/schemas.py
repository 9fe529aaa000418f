"""`schemas`."""

from __future__ import annotations

import json
from pathlib import Path

import click

from ..project import CommandProject
from ..rewrite import editor


@click.command()
@click.option("--older-layout", is_flag=True, help="Use the schema for recipes without `schema: 2`.")
@click.pass_obj
def schemas(folder: Path, older_layout: bool) -> None:
    """Copy the JSON Schemas to .infx/schemas, and print the editor settings that use them."""
    settings = CommandProject.open(folder).install_schemas(1 if older_layout else 2)
    click.echo(f"Wrote {editor.FOLDER}. Add this to .vscode/settings.json:", err=True)
    click.echo(json.dumps(settings, indent=2))
