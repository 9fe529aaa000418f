"""`add`."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import click

from ..model.diagnostics import plural, printable
from ..rewrite.add.given import OPTIONS
from ..rewrite.add.run import Addition
from .common import Command, Selection, for_one_point, progress, report

_LISTED = 12


def _concurrencies(text: str) -> list[int]:
    return [click.IntRange(min=1)(item) for item in re.split("[,x]", text)]


_TYPES: dict[str, Any] = {
    "isl": click.IntRange(min=1),
    "osl": click.IntRange(min=1),
    "conc": _concurrencies,
    "dram-utilization": click.FloatRange(0, 1, min_open=True),
}


def _fact_options(command: Command) -> Command:
    for field, option in reversed(OPTIONS.items()):
        click.option(f"--{field}", type=_TYPES.get(field), metavar=option.metavar, help=option.about)(command)
    return command


@click.command()
@click.argument("recipes", nargs=-1, required=True, metavar="RECIPE...")
@click.option("--runner", required=True, metavar="LABEL", help="A cluster's label, or the recipes' GPU.")
@click.option("--config-key", "key", metavar="KEY", help="The entry, new or not. Default: from the recipe.")
@click.option("--skip-errors", is_flag=True, help="Add the recipes that can be added, and list the rest.")
@click.option("--dry-run", is_flag=True, help="Show what would be added, and write nothing.")
@_fact_options
@for_one_point
def add(
    selection: Selection,
    recipes: tuple[str, ...],
    runner: str,
    key: str | None,
    skip_errors: bool,
    dry_run: bool,
    **facts: Any,
) -> None:
    """Take recipes into the project, each job as a row of a master.

    RECIPE is a file, file:selector or a folder. It is copied, less the keys that its row owns, and is left as
    it is. Nothing is written unless each row is proved to serve as its recipe did.
    """
    project = selection.project(will_recover=True)
    addition = project.add(
        *recipes,
        runner=runner,
        config_key=key,
        srtslurm=selection.srtslurm,
        skip_errors=skip_errors,
        dry_run=dry_run,
        progress=progress,
        **facts,
    )
    if addition.recovered:
        click.echo(printable(addition.recovered))
    report([fault for faults in addition.refused.values() for fault in faults], summary=False, detail="full")
    if addition.refused:
        total = plural(len(addition.refused) + len(addition.jobs), "recipe")
        click.echo(f"{len(addition.refused)} of {total} cannot be added.", err=True)
    if addition.failed:
        click.echo("Nothing was written." + " --skip-errors adds the others." * bool(addition.jobs), err=True)
        raise click.exceptions.Exit(1)
    report(addition.warnings, detail="full")
    _print(addition, selection, project.root, dry_run=dry_run)


def _print(addition: Addition, selection: Selection, root: Path, *, dry_run: bool) -> None:
    rows = [row for entry in addition.entries for row, _ in entry.new_rows]
    added = dict.fromkeys(row.source.path for row in rows)
    _print_list([f"{path} is in the project already." for path in addition.jobs if path not in added])
    if not addition.files:
        return
    click.echo(
        f"{'Would add' if dry_run else 'Added'} {plural(len(added), 'recipe')} as {plural(len(rows), 'row')}:"
    )
    _print_list([f"  {entry.key}: {plural(len(entry.new_rows), 'row')}" for entry in addition.entries])
    click.echo("Would write:" if dry_run else "Wrote:")
    _print_list([f"  {file}" for file in addition.files])
    ids = [id for path in added for id in addition.jobs[path]]
    click.echo(f"{plural(len(ids), 'job')}, proved to serve as before:")
    _print_list([f"  {id}" for id in ids])
    _print_list(addition.remarks)
    inside = [path for path in added if path.resolve().is_relative_to(root)]
    _print_list([f"{path} is left as it is. The rows run a copy, so you may delete it." for path in inside])
    if not dry_run:
        click.echo(f"Next: {selection.command('check')}")


def _print_list(lines: list[str]) -> None:
    for line in lines[:_LISTED]:
        click.echo(printable(line))
    if lines[_LISTED:]:
        click.echo(f"  and {len(lines) - _LISTED} more")
