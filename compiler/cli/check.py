"""`check` and `rule`."""

from __future__ import annotations

import json

import click

from .common import Selection, format_option, progress, report, selecting, tally


@click.command()
@format_option("text", "json")
@click.option("--image", metavar="TAG", help="Preview a bump: check as if the selected rows had this image.")
@click.option("--notes", is_flag=True, help="Show notes too.")
@selecting
def check(selection: Selection, form: str, image: str | None, notes: bool) -> None:
    """Compile, then apply every preflight rule. Fails on an error."""
    from dataclasses import asdict

    from ..check.run import check

    result = check(selection.pipeline()[1], selection.keys, image, progress)
    if form == "json":
        gaps = [gap._asdict() for gap in result.not_checked]
        click.echo(
            json.dumps({"diagnostics": [asdict(each) for each in result.diagnostics], "not-checked": gaps})
        )
    else:
        report(
            [each for each in result.diagnostics if notes or each.severity != "note"],
            err=False,
            summary=False,
        )
        for gap in result.not_checked:
            click.echo(f"not checked: {gap.rule}: {gap.reason} ({len(gap.points)})")
        click.echo(tally(result.diagnostics))
    raise click.exceptions.Exit(result.failed)


@click.command()
@click.argument("name")
def rule(name: str) -> None:
    """Explain a rule."""
    from ..check.rule import rules

    click.echo(rules()[name])
