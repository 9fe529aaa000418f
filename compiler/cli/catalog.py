"""`infx catalog`: the tables of what each engine build accepts."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from ..catalog.store import Catalog
    from ..catalog.table import Table

from .catalog_model import model
from .common import FOLDER, format_option, print_columns


@click.group()
def catalog() -> None:
    """Manage the tables of engine flags and variables."""


catalog.add_command(model)


@catalog.command()
@click.argument("source", type=click.Path(path_type=Path))
@click.option("--image", metavar="TAG", help="Pin the table to this nightly or private image.")
@click.option("--release", metavar="X.Y.Z", help="The release, if SOURCE does not state it.")
@click.option("--output-dir", type=FOLDER, help="Write here, and not to the project's catalog folder.")
@click.pass_obj
def add(folder: Path, source: Path, image: str | None, release: str | None, output_dir: Path | None) -> None:
    """Make a table from an SGLang or vLLM wheel, sdist or source folder, without running any of it."""
    from ..catalog.extract import extract
    from ..catalog.store import shipped_names
    from ..catalog.table import RELEASE, encode
    from ..diagnostics import plural, printable
    from ..emit.atomic import replace_file, writing

    if image is not None and not re.fullmatch(r"[!-~]+", image):
        raise click.BadParameter("give an image's name, such as lmsysorg/sglang:dev", param_hint="--image")
    if release is not None and not re.fullmatch(RELEASE, release):
        raise click.BadParameter("give a release, such as 0.5.15 or 0.5.15.post1", param_hint="--release")
    target = output_dir or _project_tables(folder)
    table = extract(source, image=image or "", release=release or "")
    path = target / table.file_name
    with writing(path):
        replace_file(path, encode(table))
    counts = f"{plural(len(table.flags), 'flag')} and {plural(len(table.variables), 'variable')}"
    click.echo(printable(f"Wrote {path}: {counts} of {table.title}."))
    if table.file_name in shipped_names():
        click.echo(
            f"In a project's catalog folder, it replaces the shipped table for every image of {table.title}. "
            "To describe one image only, delete it and use --image."
        )


@catalog.command("list")
@format_option("table", "json")
@click.pass_obj
def list_tables(folder: Path, form: str) -> None:
    """List the shipped tables and the project's own."""
    import json

    from ..diagnostics import Diagnostic, collecting, raise_errors

    tables = _open(folder)
    faults: list[Diagnostic] = []
    found = []
    for name in tables.names:
        with collecting(faults):
            found.append(tables.table(name))
    rows = [
        {
            "engine": each.engine,
            "release": each.release,
            "built": each.built,
            "flags": len(each.flags),
            "variables": len(each.variables),
            "from": "project" if each.file_name in tables.own_names else "infx",
            "image": each.image,
        }
        for each in sorted(found, key=_order)
    ]
    if form == "json":
        click.echo(json.dumps(rows, indent=2))
    else:
        print_columns(
            [[key.upper() for key in rows[0]], *([str(value) for value in row.values()] for row in rows)]
        )
    raise_errors(faults)


@catalog.command(context_settings={"ignore_unknown_options": True})
@click.argument("engine")
@click.argument("name")
@click.pass_obj
def show(folder: Path, engine: str, name: str) -> None:
    """Show what each release of ENGINE makes of one flag or variable."""
    from ..catalog.history import history
    from ..catalog.table import tabled_engines
    from ..diagnostics import closest, failure, suggest

    if engine not in tabled_engines():
        raise click.BadParameter(
            f"{engine} has no tables; {suggest(engine, tabled_engines())}", param_hint="ENGINE"
        )
    name = name if name.isupper() else name.removeprefix("--").replace("_", "-")
    tables = _open(folder)
    releases = tables.releases(engine)
    pinned = [tables.table(each) for each in sorted(tables.own_names) if each.startswith(f"{engine}-image-")]
    rows = [row for group in (releases, *([each] for each in pinned)) for row in history(group, name)]
    if all(status == "unknown" for _, status in rows):
        near = closest(name, {each for table in releases for each in (*table.flags, *table.variables)})
        fix = f"did you mean {near[0]}?" if near else ""
        raise failure("catalog", f"no {engine} table has {name}", fix=fix)
    print_columns(rows)


def _open(folder: Path) -> Catalog:
    """Outside a project there are still the shipped tables."""
    from ..catalog.store import Catalog
    from ..diagnostics import CompileError
    from ..load.files import Folder
    from ..load.layout import find_root

    try:
        return Catalog(Folder(find_root(folder)))
    except CompileError:
        return Catalog(Folder(folder))


def _project_tables(folder: Path) -> Path:
    from ..catalog import store
    from ..diagnostics import failure
    from ..load.files import whole_file
    from ..load.layout import find_root

    root = find_root(folder)
    if not Path(os.path.realpath(root / store.FOLDER)).is_relative_to(os.path.realpath(root)):
        raise failure("file", f"{store.FOLDER} leads outside the project", whole_file(store.FOLDER))
    return root / store.FOLDER


def _order(table: Table) -> tuple[object, ...]:
    from ..catalog.table import release_order

    return table.engine, table.image, release_order(table.release)
