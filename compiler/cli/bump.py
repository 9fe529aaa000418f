"""`bump`."""

from __future__ import annotations

import re

import click

from ..check.terminal import joined
from ..model.diagnostics import Diagnostic, plural, printable
from ..review.render import as_text
from ..review.summary import summarize_comparison
from ..rewrite.bump.run import Bump
from .common import Selection, progress, report, selecting


@click.command()
@click.argument("image")
@click.option("--dry-run", is_flag=True, help="Show what would change, and write nothing.")
@selecting
def bump(selection: Selection, image: str, dry_run: bool) -> None:
    """Move the selected entries to another image, and rename flags to suit it.

    IMAGE is a whole name or a tag. A name goes only to the entries of its engine. With a tag, each entry
    keeps its own repository. Exits with 1 if something is left for you to decide.
    """
    if not re.fullmatch(r"[!-~]+", image):
        raise click.BadParameter("give an image, such as lmsysorg/sglang:v0.5.20-cu130", param_hint="IMAGE")
    project = selection.project()
    if finished := project.finish_edits(dry_run=dry_run):
        click.echo(f"Finished an interrupted run, which edits {plural(len(finished), 'file')}.")
    result = project.bump(image, *selection.keys, dry_run=dry_run, progress=progress)
    print_edits(result, dry_run=dry_run)
    for unchecked in result.unchecked:
        click.echo(printable(f"No table describes {unchecked}, so its flags are not certain."), err=True)
    if result.other_gpus:
        entries = ", ".join(result.other_gpus)
        click.echo(
            printable(f"The image is for another vendor's GPUs, so these keep theirs: {entries}"), err=True
        )
    if result.after:
        click.echo(f"\n{as_text(summarize_comparison(result.comparison, 'The project'), everything=False)}")
    else:
        click.echo("Nothing to change.")
    if result.left:
        click.echo("", err=True)
        report(_by_message(result.left), summary=False)
        click.echo(f"{plural(len(result.left), 'line')} left for you to decide.", err=True)
    raise click.exceptions.Exit(1 if result.left else 0)


def _by_message(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """One flag may stand in a hundred recipes. It is explained once, with all its lines."""
    groups: dict[tuple[str, str, str], list[Diagnostic]] = {}
    for diagnostic in diagnostics:
        groups.setdefault((diagnostic.severity, diagnostic.rule, diagnostic.message), []).append(diagnostic)
    return [joined(first, others) for first, *others in groups.values()]


def print_edits(result: Bump, *, dry_run: bool = False, err: bool = False) -> None:
    for rename, places in result.renames.items():
        verb = "Would rename" if dry_run else "Renamed"
        click.echo(
            printable(f"{verb} {rename.old} to {rename.written} in {plural(places, 'place')}."), err=err
        )
    if result.after:
        click.echo(f"{'Would edit' if dry_run else 'Edited'} {plural(len(result.after), 'file')}:", err=err)
        click.echo("\n".join(f"  {printable(file)}" for file in result.after), err=err)
