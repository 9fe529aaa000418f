"""`infx catalog`: the tables of what each engine build accepts."""

from __future__ import annotations

import json
import re
from pathlib import Path

import click

from ..catalog.flags.history import history, known_names, parsers
from ..catalog.flags.programs import program_named
from ..catalog.flags.shipped import shipped_tables
from ..catalog.flags.store import Catalog
from ..catalog.flags.table import PRERELEASE, Table, has_tables, release_order, tabled_engines
from ..catalog.make.sources import project_folder, tables_of
from ..files.read.files import Files, Folder
from ..files.read.root import root_around
from ..model.diagnostics import (
    Diagnostic,
    collecting,
    did_you_mean,
    failure,
    plural,
    printable,
    raise_errors,
    suggest,
)
from .catalog_model import model, record_rows
from .catalog_run import run
from .catalog_sync import store_table, sync
from .common import FOLDER, format_option, print_columns


class _Subcommands(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Each one's whole first sentence, which click would cut short."""
        with formatter.section("Commands"):
            commands = sorted(self.commands.items())
            formatter.write_dl([(name, command.get_short_help_str(200)) for name, command in commands])


@click.group(cls=_Subcommands)
def catalog() -> None:
    """Manage the tables of engine flags, and the records of models."""


catalog.add_command(model)
catalog.add_command(run)
catalog.add_command(sync)


@catalog.command()
@click.argument("source")
@click.option("--image", metavar="TAG", help="Pin the table to this nightly or private image.")
@click.option("--release", metavar="X.Y.Z", help="The release, if SOURCE does not state it.")
@click.option("--commit", metavar="REV", help="The commit or tag to read. Default: the one in --image's tag.")
@click.option("--engine", metavar="NAME", help="The engine or frontend to read, if SOURCE holds several.")
@click.option("--output-dir", type=FOLDER, help="Write here, and not to the project's catalog folder.")
@click.pass_obj
def add(
    folder: Path,
    source: str,
    image: str | None,
    release: str | None,
    commit: str | None,
    engine: str | None,
    output_dir: Path | None,
) -> None:
    """Make a table from an engine's or a frontend's source, without running any of it.

    SOURCE is a wheel, an sdist, a folder, a .sqsh image, or a git repository's path or address.
    """
    if image is not None and not re.fullmatch(r"[!-~]+", image):
        raise click.BadParameter("give an image's name, such as lmsysorg/sglang:dev", param_hint="--image")
    if release is not None and not re.fullmatch(PRERELEASE, release):
        raise click.BadParameter("give a release, such as 0.5.15 or 0.5.15.post1", param_hint="--release")
    if commit is not None and not re.fullmatch(r"\w[!-~]*", commit):
        raise click.BadParameter("give a commit's hash, a tag or a branch", param_hint="--commit")
    if engine is not None:
        _require_tables(engine, "--engine")
    target = output_dir or project_folder(folder)
    for table in tables_of(
        source, commit or "", engine=engine or "", image=image or "", release=release or ""
    ):
        path = store_table(target, table)
        counts = f"{plural(len(table.flags), 'flag')} and {plural(len(table.variables), 'variable')}"
        click.echo(printable(f"Wrote {path}: {counts} of {table.title}."))
        if table.unread:
            unread = f"{plural(sum(table.unread.values()), 'flag')} in {', '.join(table.unread)}"
            click.echo(
                printable(f"The names of {unread} could not be read, so an unknown flag will only warn.")
            )
        if table.file_name in shipped_tables(table.engine):
            click.echo(
                "In a project's catalog folder, it replaces the shipped table for every image of "
                f"{table.title}. To describe one image only, delete it and use --image."
            )


@catalog.command("list")
@click.option(
    "--models", is_flag=True, help="List only the model records. Without this, JSON lists only tables."
)
@format_option("table", "json")
@click.pass_obj
def list_tables(folder: Path, models: bool, form: str) -> None:
    """List the tables and the model records: the shipped ones, and the project's own."""
    files = _project_files(folder)
    faults: list[Diagnostic] = []
    rows = record_rows(files, faults) if models else _table_rows(files, faults)
    if form == "json":
        click.echo(json.dumps(rows, indent=2))
    else:
        _print_rows(rows)
        if not models:
            click.echo()
            _print_rows(record_rows(files, faults))
    raise_errors(faults)


def _table_rows(files: Files, faults: list[Diagnostic]) -> list[dict[str, object]]:
    store = Catalog(files)
    shipped = (table for program in tabled_engines() for table in shipped_tables(program).values())
    tables = [table for table in shipped if table.file_name not in store.own_names]
    for name in store.own_names:
        with collecting(faults):
            tables.append(store.own_table(name))
    return [
        {
            "engine": table.engine,
            "release": table.release,
            "built": table.built,
            "flags": len(table.flags),
            "variables": len(table.variables),
            "from": "project" if table.file_name in store.own_names else "infx",
            "image": table.image,
        }
        for table in sorted(tables, key=_order)
    ]


def _print_rows(rows: list[dict[str, object]]) -> None:
    print_columns([map(str.upper, rows[0]), *(map(str, row.values()) for row in rows)])


@catalog.command(context_settings={"ignore_unknown_options": True})
@click.argument("engine")
@click.argument("name")
@click.pass_obj
def show(folder: Path, engine: str, name: str) -> None:
    """Show which releases of ENGINE accept a flag, key or variable.

    ENGINE may also be dynamo, sglang-router or vllm-router. Write a nested key with dots.
    """
    _require_tables(engine, "ENGINE")
    program = program_named(engine)
    if not name.isupper():
        flag, dot, key = name.removeprefix("--").partition(".")
        name = (flag.replace("_", "-") if program.passing.folds else flag) + dot + key
    tables = Catalog(_project_files(folder))
    releases = tables.releases(engine)
    pinned = [
        tables.own_table(file) for file in sorted(tables.own_names) if file.startswith(f"{engine}-image-")
    ]
    if not releases and not pinned:
        fix = "make one with infx catalog add, or infx catalog sync"
        raise failure("catalog", f"there is no table for {engine}", fix=fix)
    rows = []
    for label in parsers(releases + pinned):
        groups = [parsers(group).get(label, []) for group in (releases, *([table] for table in pinned))]
        lines = [row for group in groups for row in history(group, name)]
        if any(status != "unknown" for _, status in lines):
            rows += [(label, *line) if label else line for line in lines]
    if not rows:
        fix = did_you_mean(name, known_names(releases + pinned))
        raise failure("catalog", f"no {engine} table has {name}", fix=fix)
    print_columns(rows)


def _require_tables(engine: str, hint: str) -> None:
    if not has_tables(engine):
        raise click.BadParameter(
            f"{engine} has no tables; {suggest(engine, tabled_engines())}", param_hint=hint
        )


def _project_files(folder: Path) -> Files:
    """Outside a project there are still the shipped tables and records."""
    return Folder(root_around(folder))


def _order(table: Table) -> tuple[object, ...]:
    return table.engine, table.image, release_order(table.release)
