"""`generate`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import click

from ..model.diagnostics import plural
from .common import Selection, progress, report, selecting


@click.command()
@click.option(
    "--output-dir",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Where to write. Default: generated/ in the project.",
)
@click.option("--check", is_flag=True, help="Write nothing. If the folder is out of date, show how and fail.")
@selecting
def generate(selection: Selection, output_dir: Path | None, check: bool) -> None:
    """Write one complete recipe for each job, and a manifest.

    The folder is replaced as a whole or not at all. Files that you add to it are kept.
    """
    project = selection.project()
    folder = output_dir or project.root / "generated"
    if output_dir is None and folder.is_relative_to(Path.cwd()):
        folder = folder.relative_to(Path.cwd())
    if check:
        check_generated(selection, folder)
        return
    points = project.generate(folder, *selection.keys, progress=progress)
    report(project.warnings)
    click.echo(f"Wrote {plural(len(points), 'recipe')} to {folder}")


def check_generated(selection: Selection, folder: Path) -> None:
    """Fail, showing the difference, unless `folder` holds what `generate` would write."""
    from ..review.render import as_text
    from ..review.summary import summarize

    project = selection.project()
    staleness = project.staleness(folder, *selection.keys, progress=progress)
    report(project.warnings)
    result, old, new = staleness.diff, staleness.diff.old, staleness.diff.new
    if staleness.is_fresh:
        click.echo(f"{folder} is up to date: {plural(len(new.versions), 'recipe')}.")
        return
    if result.is_empty:
        click.echo("The values are the same, but the manifest's fingerprints are not.")
    else:
        click.echo(as_text(summarize(result, f"The folder {folder}"), everything=False))
    if selection.keys and old.unselected:  # generating only these keys would delete the others
        selection = replace(selection, keys=())
    command = selection.command("generate", "--output-dir", str(folder))
    click.echo(f"\n{folder} is stale. Refresh it with: {command}")
    raise click.exceptions.Exit(1)
