"""What `rule` shows of the records behind start-up refusals."""

from __future__ import annotations

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from ..check.refusals.record import Record


def known_records(folder: Path) -> dict[str, Record]:
    """The shipped records, and those of the project in a folder if there is one."""
    from ..check.refusals.store import all_shipped
    from ..files.read.layout import REFUSALS, SUBFOLDER
    from ..project import CommandProject

    has_own = any((root / REFUSALS).is_dir() for root in (folder, folder / SUBFOLDER))
    return all_shipped() | (CommandProject.open(folder).refusal_records() if has_own else {})


def print_records(records: dict[str, Record]) -> None:
    from ..model.diagnostics import printable

    width = max(map(len, records))
    for name, record in sorted(records.items()):
        reason = textwrap.shorten(record.fields["reason"], max(118 - width, 40), placeholder=" ...")
        click.echo(printable(f"{name:<{width}}  {reason}"))


def print_record(record: Record) -> None:
    """The record as a project would write it, so that the output can be the start of one."""
    from ..model.diagnostics import printable

    for line in record.as_file().splitlines():
        click.echo(printable(line))
