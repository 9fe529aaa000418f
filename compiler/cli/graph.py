"""`graph`."""

from __future__ import annotations

import click

from ..model.diagnostics import printable
from ..review.drawing import as_dot, as_mermaid, as_tree
from .common import Selection, format_option, progress, report, selecting


@click.command()
@click.argument("file", required=False, type=click.Path(dir_okay=False))
@format_option("tree", "dot", "mermaid")
@selecting
def graph(selection: Selection, file: str | None, form: str) -> None:
    """Draw what the entries depend on, or list the jobs that FILE reaches."""
    drawing = selection.project().graph(*selection.keys, file=file, progress=progress)
    if drawing.file and not drawing.point_ids:
        click.echo(f"{drawing.file} reaches no job.", err=True)
    draw = {"tree": as_tree, "dot": as_dot, "mermaid": as_mermaid}[form]
    lines = map(printable, drawing.point_ids) if file and form == "tree" else draw(drawing.edges)
    click.echo("".join(f"{line}\n" for line in lines), nl=False)
    report(drawing.errors)
    raise click.exceptions.Exit(1 if drawing.errors else 0)
