"""`diff`."""

from __future__ import annotations

import json
from pathlib import Path

import click

from ..model.diagnostics import printable
from ..review import render
from ..review.comparison import between_folders
from ..review.summary import summarize_comparison
from .common import FOLDER, Selection, format_option, progress, report, selecting


@click.command()
@click.argument("folders", nargs=-1, type=FOLDER, metavar="[OLD NEW]")
@click.option(
    "--base", metavar="REV", help="Compare the work tree with this git revision. main... is the merge base."
)
@format_option("text", "markdown", "json", "html")
@click.option(
    "--require-changelog", is_flag=True, help="Fail unless new changelog entries rerun every change."
)
@click.option("--recipes", is_flag=True, help="In text, list every job and line.")
@selecting
def diff(
    selection: Selection,
    folders: tuple[Path, ...],
    base: str | None,
    form: str,
    require_changelog: bool,
    recipes: bool,
) -> None:
    """Show what changed in the jobs, grouped by cause.

    Compares the project with a git revision, or two folders that `generate` wrote.
    """
    if len(folders) != (2 if base is None else 0):
        raise click.UsageError("give a git revision, as in --base main, or two generated folders")
    if missing := [folder for folder in folders if not folder.is_dir()]:
        raise click.UsageError(printable(f"there is no folder {missing[0]}"))
    if require_changelog and base is None:
        raise click.UsageError("--require-changelog needs --base")
    if base is None:
        comparison = between_folders(folders[0], folders[1], selection.keys)
    else:
        comparison = selection.project().diff(base, *selection.keys, progress=progress)
    faults, gate = comparison.errors, comparison.gate
    summary = summarize_comparison(comparison, "The old side" if base is None else "The base revision")
    if gate and require_changelog:
        faults += gate.faults + gate.uncovered
        summary.add_gate(gate.entry, [fault for fault in gate.faults if fault not in comparison.doubts])
    if form == "json":
        click.echo(json.dumps(comparison.as_json()))
        report(comparison.hints)
    elif form == "text":
        advice = "List every job with --recipes. For a pull request, add --format markdown."
        click.echo(render.as_text(summary, everything=recipes, advice=advice))
    else:
        click.echo(
            (render.as_html if form == "html" else render.as_markdown)(summary)
            .rstrip()
            .encode(errors="replace")
        )
    report(faults)
    raise click.exceptions.Exit(1 if faults else 0)
