"""`infx catalog sync`: get the tables and model records that the project lacks."""

from __future__ import annotations

import shlex
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click

from ..catalog.checkpoints.store import HUB_PREFIX, is_hub_name
from ..catalog.flags.needs import Need
from ..catalog.flags.table import Table, encode, has_tables, tabled_engines
from ..catalog.make.sources import project_folder
from ..check.coverage import Coverage
from ..files.write.own import write_own_file
from ..model.diagnostics import CompileError, errors_in, plural, printable
from .catalog_model import add_from_hub
from .common import Selection, progress, report, selecting


class _Item(NamedTuple):
    """A table or a record that is lacking."""

    title: str
    points: int
    by_hand: str
    source: str = ""
    get: Callable[[], Path] | None = None
    reason: str = ""
    """Why it cannot be had."""

    @property
    def line(self) -> str:
        return printable(f"{self.title} ({plural(self.points, 'job')}), from {self.source}")


@click.command()
@click.option("--dry-run", is_flag=True, help="Only list what is lacking. Nothing is downloaded.")
@click.option(
    "--repository",
    multiple=True,
    metavar="ENGINE=REPO",
    help="Read ENGINE's commits from this clone or mirror. Repeatable.",
)
@selecting
def sync(selection: Selection, dry_run: bool, repository: tuple[str, ...]) -> None:
    """Get the flag tables and model records that the project lacks, and list the rest.

    It reads wheels through pip, commits through git, .sqsh images on this machine, and models' configs from
    the Hub. It runs none of what it reads.
    """
    repositories = _repositories(repository)
    lacking = selection.project().coverage(*selection.keys, progress=progress)
    report(errors_in(lacking.diagnostics), summary=False)
    items = _items(selection.folder, lacking, repositories)
    failures: dict[str, str] = {}
    tried: set[str] = set()
    if dry_run:
        for item in items:
            if item.get:
                click.echo(f"Would get {item.line}")
    # A new table of Dynamo tells which engine its images hold, whose table may be lacking in turn.
    while not dry_run and (wanted := [item for item in items if item.get and item.title not in tried]):
        tried.update(item.title for item in wanted)
        failures |= _get(wanted)
        lacking = selection.project().coverage(*selection.keys)
        items = _items(selection.folder, lacking, repositories)
    left = [item for item in items if not item.get or item.title in failures]
    if left:
        click.echo("Still lacking:")
    for item in sorted(left, key=lambda item: -item.points):
        reason = failures.get(item.title, item.reason)
        click.echo(printable(f"  {item.title} ({plural(item.points, 'job')}): {reason}"))
        click.echo(printable(f"    {item.by_hand}"))
    if not items:
        click.echo("No table or model record is lacking.")
    levels = lacking.levels
    click.echo(
        f"Engine flags of {plural(levels.total(), 'job')}: {levels['exact']} judged exactly, "
        f"{levels['warnings']} with warnings only, {levels['none']} not at all."
    )
    if errors_in(lacking.diagnostics):
        raise click.exceptions.Exit(1)


def _get(items: list[_Item]) -> dict[str, str]:
    """Get each item, and return why the others could not be had, by title."""
    failures = {}
    for number, item in enumerate(items, 1):
        assert item.get
        click.echo(f"[{number}/{len(items)}] Getting {item.line}", err=True)
        try:
            click.echo(printable(f"Wrote {item.get()}"))
        except CompileError as error:
            fault = error.diagnostics[0]
            failures[item.title] = "; ".join(filter(None, [fault.message, fault.fix]))
    return failures


def store_table(folder: Path, table: Table) -> Path:
    path = folder / table.file_name
    write_own_file(path, encode(table))
    return path


def _repositories(options: tuple[str, ...]) -> dict[str, str]:
    repositories = {engine: place for engine, _, place in (option.partition("=") for option in options)}
    if not all(place and has_tables(engine) for engine, place in repositories.items()):
        message = f"write ENGINE=REPO, where ENGINE is one of {', '.join(tabled_engines())}"
        raise click.BadParameter(message, param_hint="--repository")
    return repositories


def _items(folder: Path, lacking: Coverage, repositories: dict[str, str]) -> list[_Item]:
    """Tables and then models, each with the most used first."""

    def get_table(need: Need) -> Path:
        return store_table(project_folder(folder), need.get(repositories))

    items = []
    for need, points in lacking.tables.most_common():
        item = _Item(need.title, points, need.by_hand)
        if need.origin == "unknown":
            items.append(item._replace(reason="its name gives no release, no commit and no file here"))
        else:
            items.append(item._replace(source=need.source(repositories), get=partial(get_table, need)))
    for written, points in lacking.models.most_common():
        name = written.removeprefix(HUB_PREFIX)
        item = _Item(f"the model {name}", points, f"infx catalog model {shlex.quote(name)} --from DIR")
        if is_hub_name(name):
            items.append(item._replace(source="the Hub", get=partial(add_from_hub, folder, name)))
        else:
            items.append(item._replace(reason="that is no name on the Hub"))
    return items
