"""`explain`."""

from __future__ import annotations

import click

from ..model.diagnostics import errors_in
from .common import Selection, for_one_point, report


@click.command()
@click.argument("point", metavar="JOB")
@click.argument("path", required=False)
@for_one_point
def explain(selection: Selection, point: str, path: str | None) -> None:
    """Show where a job's values came from.

    JOB is an id from `infx matrix`, or a part of one. PATH is dotted, as in roles.decode.args.tp-size.
    Without it, the whole recipe is annotated.
    """
    explanation = selection.project().explain(point, path)
    click.echo(explanation.text)
    report(explanation.diagnostics)
    raise click.exceptions.Exit(1 if errors_in(explanation.diagnostics) else 0)
