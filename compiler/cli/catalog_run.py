"""`infx catalog run`: keeping what a run showed."""

from __future__ import annotations

from pathlib import Path

import click

from ..catalog.make.sources import project_folder
from ..files.read.layout import RUN_RECORDS
from ..model.diagnostics import Diagnostic, plural, printable, raise_errors
from ..project import Project
from ..results.failures import short_path
from ..results.lessons import lessons_of, store
from .common import FOLDER, print_columns, report


@click.command()
@click.argument("path", type=FOLDER)
@click.pass_obj
def run(folder: Path, path: Path) -> None:
    """Record what a run showed, for the checks: footprints, and failures that a retry cannot help.

    PATH is as for `infx results`.
    """
    target = project_folder(folder, RUN_RECORDS)
    results = Project.results(path, project=folder)
    report(results.warnings)
    faults: list[Diagnostic] = []
    lessons = lessons_of(results)
    written, deleted = store(lessons, target, faults)
    if written:
        click.echo(printable(f"Wrote {plural(len(written), 'record')} to {short_path(target)}:"))
        print_columns([f"  {lesson.file_name}", lesson.summary] for lesson in written)
    elif not (faults or lessons.doubted):
        click.echo("Nothing to record: no log has a footprint, or a failure that a retry cannot help.")
    for lesson in lessons.doubted:
        click.echo(
            printable(f"Not recorded: {lesson.summary}, but an identical worker served in another job.")
        )
    for file in deleted:
        click.echo(printable(f"Deleted {short_path(file)}: an identical worker has served."))
    raise_errors(faults)
