"""What `submit`, `status` and `cancel` print alike."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

import click

from ..model.diagnostics import printable

RETRIED = ("failed", "cancelled")


def tally_states(states: Iterable[str]) -> str:
    return ", ".join(f"{number} {state}" for state, number in Counter(states).items())


def quote(lines: Iterable[str], *, err: bool = False) -> None:
    for line in lines:
        click.echo(f"  | {printable(click.unstyle(line))}", err=err)
