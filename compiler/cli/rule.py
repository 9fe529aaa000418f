"""`rule`: a rule's reason and example, or the record behind a start-up refusal."""

from __future__ import annotations

import textwrap
from pathlib import Path
from typing import Any

import click

from ..check.compile_errors import COMPILE_ERRORS
from ..check.refusals.record import Record
from ..check.refusals.store import all_shipped
from ..check.rule import rules
from ..files.read.layout import REFUSALS, SUBFOLDER
from ..model.diagnostics import failure, printable, suggest
from ..project import CommandProject

_EXAMPLE = """\
Example: these changes break a sound project of one single-node SGLang row at TP 8. A row with `worker`,
`prefill` or `decode` is multi-node, and one with `kv-offloading` is AgentX."""


def rule_names(ctx: click.Context, parameter: Any, start: str) -> list[str]:
    return [name for name in rules() if name.startswith(start)]


@click.command()
@click.argument("name", required=False, shell_complete=rule_names)
@click.option("--records", is_flag=True, help="List the records of start-up refusals instead.")
@click.pass_obj
def rule(folder: Path, name: str | None, records: bool) -> None:
    """Explain a rule of `check`, or list the rules.

    NAME is a rule, as in error[NAME], or the record of a start-up refusal.
    """
    if name is None and records:
        print_records(known_records(folder))
        return
    if name is None:
        width = max(map(len, rules()))
        for listed in rules().values():
            click.echo(f"{listed.name:<{width}}  {listed.summary}")
        return
    if name not in rules():
        if name in COMPILE_ERRORS.content.unexplained:
            click.echo(f"{name} is no rule about a project's files; its message says what to do.")
            return
        known = known_records(folder)
        if name in known:
            print_record(known[name])
            return
        raise failure("settings", f"there is no rule {name}", fix=suggest(name, [*rules(), *known]))
    named = rules()[name]
    click.secho(name, bold=True)
    for paragraph in (named.reason, f"Fix: {named.fix}"):
        click.echo(f"\n{textwrap.fill(paragraph, 100, break_on_hyphens=False)}")
    click.echo(f"\n{_EXAMPLE}\n\n{textwrap.indent(named.example, '    ')}")


def known_records(folder: Path) -> dict[str, Record]:
    """The shipped records, and those of the project in a folder if there is one."""
    has_own = any((root / REFUSALS).is_dir() for root in (folder, folder / SUBFOLDER))
    return all_shipped() | (CommandProject.open(folder).refusal_records() if has_own else {})


def print_records(records: dict[str, Record]) -> None:
    width = max(map(len, records))
    for name, record in sorted(records.items()):
        reason = textwrap.shorten(record.fields.reason, max(118 - width, 40), placeholder=" ...")
        click.echo(printable(f"{name:<{width}}  {reason}"))


def print_record(record: Record) -> None:
    """The record as a project would write it, so that the output can be the start of one."""
    for line in record.as_file().splitlines():
        click.echo(printable(line))
