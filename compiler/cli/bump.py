"""`bump`, and the edits of `check --fix`."""

from __future__ import annotations

import re
import shlex
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import click

from ..model.diagnostics import plural, printable
from ..project import CommandProject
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
    project = selection.project(will_recover=True)
    command = shlex.join(["bump", image, *_options(selection)])
    if said := project.recover(command, dry_run=dry_run):
        click.echo(printable(said))
    result = project.plan_bump(image, *selection.keys, progress=progress)
    with nullcontext() if dry_run else project.applying(result.change, command):
        _print(result, dry_run=dry_run)
    raise click.exceptions.Exit(1 if result.left else 0)


def make_fixes(project: CommandProject, selection: Selection, *, deprecated: bool) -> None:
    """The edits of `check --fix` and `check --fix-deprecated`."""
    command = shlex.join(["check", "--fix-deprecated" if deprecated else "--fix", *_options(selection)])
    if said := project.recover(command):
        click.echo(printable(said), err=True)
    change, deleted = project.plan_pin_fix(*selection.keys)
    with project.applying(change, command):
        for file, pins in deleted.items():
            click.echo(f"Deleted {plural(len(pins), 'pinned key')} from {printable(file)}", err=True)
    if deprecated:
        renamed = project.plan_bump(None, *selection.keys)
        with project.applying(renamed.change, command):
            _print_edits(renamed, err=True)
            report(renamed.left, summary=False, detail="full")


def _options(selection: Selection) -> list[str]:
    return replace(selection, folder=Path()).arguments("")[1:]


def _print(result: Bump, *, dry_run: bool) -> None:
    _print_edits(result, dry_run=dry_run)
    for unchecked in result.unchecked:
        click.echo(printable(f"No table describes {unchecked}, so its flags are not certain."), err=True)
    if result.other_gpus:
        entries = ", ".join(result.other_gpus)
        click.echo(
            printable(f"The image is for another vendor's GPUs, so these keep theirs: {entries}"), err=True
        )
    if result.change.contents:
        click.echo(f"\n{as_text(summarize_comparison(result.comparison, 'The project'), everything=False)}")
    else:
        click.echo("Nothing to change.")
    for (old, new), jobs in result.older.items():
        verb = "would move" if dry_run else "moves"
        click.echo(
            printable(f"This {verb} {plural(jobs, 'job')} to an older build: {old} -> {new}"), err=True
        )
    if result.left:
        click.echo("", err=True)
        report(result.left, summary=False, detail="full")
        click.echo(f"{plural(len(result.left), 'line')} left for you to decide.", err=True)


def _print_edits(result: Bump, *, dry_run: bool = False, err: bool = False) -> None:
    for rename, places in result.renames.items():
        verb = "Would rename" if dry_run else "Renamed"
        click.echo(
            printable(f"{verb} {rename.old} to {rename.written} in {plural(places, 'place')}."), err=err
        )
    if files := result.change.contents:
        click.echo(f"{'Would edit' if dry_run else 'Edited'} {plural(len(files), 'file')}:", err=err)
        click.echo("\n".join(f"  {printable(file)}" for file in files), err=err)
