"""`diff`, `explain` and `graph`, and the comparison behind `generate --check`."""

from __future__ import annotations

import json
import shlex
from dataclasses import replace
from pathlib import Path

import click

from .common import Selection, for_one_point, format_option, progress, report, selecting


@click.command()
@click.argument(
    "folders", nargs=-1, type=click.Path(exists=True, file_okay=False, path_type=Path), metavar="[OLD NEW]"
)
@click.option(
    "--base", metavar="REV", help="Compare the work tree with this git revision. main... is the merge base."
)
@format_option("text", "markdown", "json", "html")
@click.option(
    "--require-changelog", is_flag=True, help="Fail unless new changelog entries rerun every change."
)
@click.option("--recipes", is_flag=True, help="In text, list every recipe and line.")
@selecting
def diff(
    selection: Selection,
    folders: tuple[Path, ...],
    base: str | None,
    form: str,
    require_changelog: bool,
    recipes: bool,
) -> None:
    """Show what changed in the bound recipes, grouped by cause.

    Compares the project with a git revision, or two folders that `generate` wrote.
    """
    from ..review import render
    from ..review.comparison import between_folders
    from ..review.summary import summarize_comparison

    if len(folders) != (2 if base is None else 0):
        raise click.UsageError("give --base REV, or two generated folders")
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
        advice = "List every recipe with --recipes. For a pull request, add --format markdown."
        click.echo(render.as_text(summary, everything=recipes, advice=advice))
    else:
        click.echo(
            (render.as_html if form == "html" else render.as_markdown)(summary)
            .rstrip()
            .encode(errors="replace")
        )
    report(faults)
    raise click.exceptions.Exit(1 if faults else 0)


def check_generated(selection: Selection, folder: Path) -> None:
    """Fail, showing the difference, unless `folder` holds what `generate` would write."""
    from ..model.diagnostics import plural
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
    command = shlex.join(["infx", *selection.arguments("generate"), "--output-dir", str(folder)])
    click.echo(f"\n{folder} is stale. Refresh it with: {command}")
    raise click.exceptions.Exit(1)


@click.command()
@click.argument("point")
@click.argument("path", required=False)
@for_one_point
def explain(selection: Selection, point: str, path: str | None) -> None:
    """Show where a point's values came from.

    PATH is dotted, as in roles.decode.args.tp-size. Without it, the whole recipe is annotated.
    """
    from ..model.diagnostics import errors_in

    explanation = selection.project().explain(point, path)
    click.echo(explanation.text)
    report(explanation.diagnostics)
    raise click.exceptions.Exit(1 if errors_in(explanation.diagnostics) else 0)


@click.command()
@click.argument("file", required=False, type=click.Path(dir_okay=False))
@format_option("tree", "dot", "mermaid")
@selecting
def graph(selection: Selection, file: str | None, form: str) -> None:
    """Draw what the entries depend on, or list the points that FILE reaches."""
    from ..model.diagnostics import printable
    from ..review.drawing import as_dot, as_mermaid, as_tree

    drawing = selection.project().graph(*selection.keys, file=file, progress=progress)
    if drawing.file and not drawing.point_ids:
        click.echo(f"{drawing.file} reaches no point.", err=True)
    draw = {"tree": as_tree, "dot": as_dot, "mermaid": as_mermaid}[form]
    lines = map(printable, drawing.point_ids) if file and form == "tree" else draw(drawing.edges)
    click.echo("".join(f"{line}\n" for line in lines), nl=False)
    report(drawing.errors)
    raise click.exceptions.Exit(1 if drawing.errors else 0)
