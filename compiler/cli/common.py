"""What the commands share: options, opening the project, progress and printing diagnostics."""

from __future__ import annotations

import os
import shlex
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from ..check.compile_errors import COMPILE_ERRORS
from ..check.terminal import Detail, paragraphs
from ..files.read.arguments import locate
from ..files.read.layout import JOURNAL
from ..model.diagnostics import SEVERITIES, Diagnostic, errors_in, plural, printable

if TYPE_CHECKING:
    from ..project import CommandProject

T = TypeVar("T")


Command = Callable[..., Any]


_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}


_QUICK_RUN = 100
"""A run over fewer items than this is over before a progress bar could be read."""


FOLDER = click.Path(file_okay=False, path_type=Path)


@dataclass(frozen=True)
class Selection:
    """The project that -C names, and the part of it that the options select."""

    folder: Path
    keys: tuple[str, ...]
    config_files: tuple[Path, ...]
    runner_config: Path | None
    srtslurm: Path | None = None
    """The cluster file that srtctl would read, where that is not the one nearest to the project."""

    def around(self, arguments: Sequence[str]) -> tuple[Selection, list[str]]:
        """The selection in the project that holds these paths, and the paths from its root.

        No path means the working directory, which may be only a part of a project.
        """
        is_named = self.folder != Path() or bool(self.config_files or self.runner_config)
        if is_named and not arguments:
            return self, []
        root, paths = locate(self.folder, arguments or ["."], is_root=is_named)
        beside = (self.folder / "srtslurm.yaml").absolute()  # srtctl looks where it is run
        is_elsewhere = not root.is_relative_to(self.folder.resolve()) and os.path.lexists(beside)
        srtslurm = self.srtslurm or (beside if is_elsewhere else None)
        return replace(self, folder=root, srtslurm=srtslurm), [] if "." in paths else paths

    def arguments(self, command: str) -> list[str]:
        """The words that run `command` with this selection again."""
        options: list[tuple[str, Sequence[object]]] = [
            ("--config-key", self.keys),
            ("--config-file", self.config_files),
        ]
        options.append(("--runner-config", (self.runner_config,) if self.runner_config else ()))
        words = [str(word) for name, values in options for value in values for word in (name, value)]
        return [*(["-C", str(self.folder)] if self.folder != Path() else []), command, *words]

    def command(self, name: str, *words: str) -> str:
        """The same as a command for a person to copy, with further words."""
        return printable(shlex.join(["infx", *self.arguments(name), *words]))

    def project(self, *, will_recover: bool = False) -> CommandProject:
        """A command that edits files puts an interrupted edit right. Any other can only warn of it."""
        from ..project import CommandProject  # init and the help of most commands need no compiler

        project = CommandProject.open(
            self.folder,
            config_files=self.config_files,
            runner_config=self.runner_config,
            srtslurm=self.srtslurm,
        )
        if not will_recover and os.path.lexists(project.root / JOURNAL):
            click.echo(
                f"warning: the project may be half edited, since {JOURNAL} is there."
                " Run the interrupted command again, or delete that file if you have undone its edits.",
                err=True,
            )
        return project


def selecting(command: Command, *, keys: bool = True) -> Command:
    """Add the selection options, and pass them to the command as its first argument."""

    @wraps(command)
    def selected(config_file: tuple[Path, ...], runner_config: Path | None, **options: Any) -> Any:
        folder = options.pop("project_folder") or click.get_current_context().obj
        keys, named = options.pop("config_key", ()), os.environ.get("SRTSLURM_CONFIG")
        srtslurm = Path(named).absolute() if named else None
        return command(Selection(folder, keys, config_file, runner_config, srtslurm), **options)

    file = click.Path(dir_okay=False, path_type=Path)
    project = click.Path(exists=True, file_okay=False, path_type=Path)
    # Also after the command's name, because that is where a pre-commit hook's `args` go.
    click.option("-C", "project_folder", type=project, metavar="DIR", help="The project.")(selected)
    click.option("--runner-config", type=file, help="Read this file as runners.yaml.")(selected)
    click.option("--config-file", type=file, multiple=True, help="Read these masters only. Repeatable.")(
        selected
    )
    if keys:
        about = "Select the entries that match this key or glob. Repeatable. Default: all."
        click.option("--config-key", multiple=True, metavar="KEY", help=about)(selected)
    return selected


def for_one_point(command: Command) -> Command:
    return selecting(command, keys=False)


def format_option(*choices: str) -> Callable[[Command], Command]:
    return click.option("--format", "form", type=click.Choice(choices), default=choices[0], show_default=True)


def progress(items: Sequence[T]) -> Iterator[T]:
    """The items, with a bar on stderr if that is a terminal."""
    if len(items) < _QUICK_RUN or not sys.stderr.isatty():
        yield from items
        return
    with click.progressbar(items, label="Compiling", file=sys.stderr, update_min_steps=10) as bar:
        yield from bar


def print_columns(rows: Iterable[Iterable[str]]) -> None:
    cells = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    click.echo("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells))


def report(
    diagnostics: Iterable[Diagnostic],
    *,
    err: bool = True,
    summary: bool = True,
    detail: Detail = "short",
    check_command: str = "",
) -> None:
    """Print diagnostics, and after any errors a count and the next step. `paragraphs` has the last two."""
    findings = list(diagnostics)
    for severity, paragraph in paragraphs(findings, detail, check_command):
        label, colon, rest = paragraph.partition(":")
        click.echo(f"{click.style(label, fg=_COLOURS[severity], bold=True)}{colon}{rest}\n", err=err)
    if summary and errors_in(findings):
        if any(finding.rule == "bound-key" for finding in findings):
            click.echo("infx check --fix deletes the pinned keys that only repeat the row.", err=err)
        click.echo(f"{tally(findings)}. {next_step(findings)}".strip(), err=err)


def tally(diagnostics: Iterable[Diagnostic]) -> str:
    counts = Counter(finding.severity for finding in diagnostics)
    return ", ".join(plural(counts[severity], severity) for severity in SEVERITIES if counts[severity])


def next_step(diagnostics: Sequence[Diagnostic]) -> str:
    worst = min(diagnostics, key=lambda finding: SEVERITIES.index(finding.severity))
    return (
        ""
        if worst.rule in COMPILE_ERRORS.content.unexplained
        else f"Why this rule exists: infx rule {worst.rule}"
    )
