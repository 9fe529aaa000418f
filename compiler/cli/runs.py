"""What `submit` and `status` print alike."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

import click

from ..model.diagnostics import printable


def tally_states(states: Iterable[str]) -> str:
    return ", ".join(f"{number} {state}" for state, number in Counter(states).items())


def quote(lines: Iterable[str], *, err: bool = False) -> None:
    for line in lines:
        click.echo(f"  | {printable(click.unstyle(line))}", err=err)
