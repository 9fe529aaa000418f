"""`migrate`."""

from __future__ import annotations

import shlex
from pathlib import Path

import click

from ..model.diagnostics import plural, printable
from ..rewrite.migrate.report import REPORT
from ..rewrite.migrate.run import migrate as run
from .common import FOLDER


@click.command()
@click.option("--output-dir", type=FOLDER, required=True, metavar="DIR", help="A new or empty folder.")
@click.option("--factor", is_flag=True, help="Also fold repeated lines into bundles and shared fragments.")
@click.pass_obj
def migrate(folder: Path, output_dir: Path, factor: bool) -> None:
    """Convert an older project to infx's layout, or share what its recipes repeat.

    The model, image and workload leave each recipe, because the master's rows give them. A folder of
    recipes with no master keeps those: there, --factor only moves what they repeat into shared fragments.

    Every job is compared with its original before anything is written. The old project is only read.
    """
    summary = run(folder, output_dir, factor=factor)
    total = plural(summary.entries + summary.skipped, "recipe" if summary.is_plain else "entry")
    done = "Factored" if summary.is_plain else "Converted"
    click.echo(f"{done} {summary.entries} of {total}, {plural(summary.points, 'job')}, into {output_dir}")
    click.echo(f"Recipes and fragments: {summary.lines_before:,} content lines, now {summary.lines_after:,}")
    for section in (each for each in summary.sections.values() if each.topics and not each.is_for_the_record):
        click.echo(f"\n{section.title}")
        for topic in section.topics:
            click.echo(f"{topic.total:>6}  {topic.title.replace('`', '')}")
    click.echo(
        f"\nRead {output_dir / REPORT}, then run: infx -C {printable(shlex.quote(str(output_dir)))} check"
    )
