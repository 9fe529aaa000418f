"""`--engine` and `--models`, which `check` and `submit` share."""

from __future__ import annotations

import sys
import time
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import click

from ..model.diagnostics import plural
from .common import Command

_SECONDS_BETWEEN_LINES = 30


def engine_options(command: Command) -> Command:
    click.option(
        "--models",
        type=click.Path(exists=True, file_okay=False, path_type=Path),
        metavar="DIR",
        help="For --engine: a folder of model configs, laid out by Hub name.",
    )(command)
    return click.option(
        "--engine",
        metavar="COMMAND",
        help="Ask the engine itself. COMMAND starts a Python that has it; {image} is the job's image.",
    )(command)


class EngineProgressLine:
    """Counts the engine's answers on stderr: in place on a terminal, and otherwise on a line now and then."""

    def __init__(self) -> None:
        self._next_line = 0.0

    def __call__(self, answered: int, workers: int) -> None:
        text = f"Asking the engine: {answered} of {plural(workers, 'distinct worker')} answered"
        if sys.stderr.isatty():
            click.echo(f"\r{text}", err=True, nl=answered == workers)
        elif time.monotonic() >= self._next_line:
            click.echo(text, err=True)
            self._next_line = time.monotonic() + _SECONDS_BETWEEN_LINES


def engine_tally(outcomes: Mapping[str, str]) -> str:
    counts = Counter(outcomes.values())
    return (
        f"The engine refused {plural(counts['refused'], 'job')}, accepted {counts['accepted']} "
        f"and did not judge {counts['not-judged']}."
    )
