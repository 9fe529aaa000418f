"""`results`."""

from __future__ import annotations

import json
from pathlib import Path

import click

from ..project import Project
from ..results.page import as_markdown, as_text
from ..results.spreadsheet import as_csv
from ..results.summary import summarise
from .common import FOLDER, format_option, report


@click.command()
@click.argument("path", type=FOLDER)
@click.option("--against", type=FOLDER, metavar="PATH", help="Say what got faster or slower since this run.")
@format_option("text", "json", "csv", "markdown", "html")
@click.pass_obj
def results(project: Path, path: Path, against: Path | None, form: str) -> None:
    """Show what jobs measured, and why those that failed did.

    PATH is a --run-dir of `infx submit`, one of srtctl's own job folders, or a folder of those.
    """
    found = Project.results(path, against=against, project=project)
    report(found.warnings)
    if form == "json":
        click.echo(json.dumps(found.as_json(), default=str))
    elif form == "csv":
        click.echo(as_csv(found), nl=False)
    elif form == "html":
        from ..results.chart import as_html

        click.echo(as_html(found, summarise(found)))
    else:
        click.echo((as_text if form == "text" else as_markdown)(summarise(found)))
