"""`diff`, `explain` and `graph`, and the comparison behind `generate --check`."""

from __future__ import annotations

import json
import os
import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from .common import Selection, for_one_point, format_option, progress, report, selecting

if TYPE_CHECKING:
    from ..review.changelog import Gate
    from ..review.diff import Diff


@click.command()
@click.argument(
    "folders", nargs=-1, type=click.Path(exists=True, file_okay=False, path_type=Path), metavar="[OLD NEW]"
)
@click.option("--base", metavar="REV", help="Compare the work tree with this git revision.")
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
    from ..review.summary import summarize

    if len(folders) != (2 if base is None else 0):
        raise click.UsageError("give --base REV, or two generated folders")
    if require_changelog and base is None:
        raise click.UsageError("--require-changelog needs --base")
    result, gate = (
        _against_revision(selection, base) if base is not None else (_between(selection, *folders), None)
    )
    faults = result.new.errors
    summary = summarize(result, "The old side" if base is None else "The base revision")
    if gate and require_changelog:
        faults += gate.faults + gate.uncovered
        summary.add_gate(gate.entry, gate.faults)
    if form == "json":
        click.echo(json.dumps(result.as_json(gate.missing, gate.faults) if gate else result.as_json([], [])))
    elif form == "text":
        click.echo(render.as_text(summary, everything=recipes))
        if summary.sections and not recipes:
            click.echo("\nList every recipe with --recipes. For a pull request, add --format markdown.")
    else:
        click.echo(
            (render.as_html if form == "html" else render.as_markdown)(summary)
            .rstrip()
            .encode(errors="replace")
        )
    report(faults)
    raise click.exceptions.Exit(1 if faults else 0)


def _against_revision(selection: Selection, revision: str) -> tuple[Diff, Gate]:
    from ..review.changelog import check_changelog
    from ..review.diff import compare
    from ..review.revision import files_at
    from ..review.sides import compiled_side, excuse_unmatched

    root, pipeline = selection.pipeline()
    with files_at(root, revision, pipeline.reader.files) as files:
        earlier = pipeline.revised(files)
        new, old = compiled_side(pipeline, selection.keys, progress), compiled_side(earlier, selection.keys)
        excuse_unmatched(old, new)
        result = compare(old, new)
        return result, check_changelog(result, earlier, pipeline)


def _between(selection: Selection, *folders: Path) -> Diff:
    from ..review.diff import compare
    from ..review.sides import folder_side

    old, reader = folder_side(folders[0], selection.keys)
    return compare(old, folder_side(folders[1], selection.keys, reader)[0])


def check_generated(selection: Selection, folder: Path) -> None:
    """Fail, showing the difference, unless `folder` holds what `generate` would write."""
    from ..diagnostics import plural, raise_errors
    from ..review.diff import compare
    from ..review.render import as_text
    from ..review.sides import Side, compiled_side, folder_side
    from ..review.summary import summarize

    pipeline = selection.pipeline()[1]
    _ = pipeline.masters
    new = compiled_side(pipeline, selection.keys, progress)
    raise_errors(new.diagnostics)
    report(new.diagnostics)
    old = folder_side(folder, selection.keys)[0] if folder.exists() and any(folder.iterdir()) else Side()
    result = compare(old, new)
    fingerprints = {id: each.compiled and each.compiled.fingerprint for id, each in new.versions.items()}
    if result.is_empty and old.fingerprints == fingerprints:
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
    from ..diagnostics import CompileError, collate, errors_in
    from ..review.explain import annotated, explain

    pipeline = selection.pipeline()[1]
    compiled, found = pipeline.attempt(pipeline.find(point))
    if compiled is None:
        raise CompileError(found)
    click.echo(annotated(compiled.recipe.tree) if path is None else explain(pipeline, compiled, path))
    report(collate(found))
    raise click.exceptions.Exit(1 if errors_in(found) else 0)


@click.command()
@click.argument("file", required=False, type=click.Path(dir_okay=False))
@format_option("tree", "dot", "mermaid")
@selecting
def graph(selection: Selection, file: str | None, form: str) -> None:
    """Draw what the entries depend on, or list the points that FILE reaches."""
    from ..diagnostics import errors_in, failure, printable, suggest
    from ..review import drawing

    root, pipeline = selection.pipeline()
    build = pipeline.build(selection.keys, progress)
    ids = list(dict.fromkeys(each.point.id for each in build.compiled))
    if file is not None:
        path = os.path.relpath(root / file if (root / file).exists() else Path(file).resolve(), root)
        if not (root / path).exists():
            raise failure("file", f"{file} does not exist", fix=suggest(file, pipeline.graph.files))
        reached = pipeline.graph.points_reached_by(path)
        ids = [id for id in ids if id in reached]
        if not ids:
            click.echo(f"{path} reaches no point.", err=True)
    draw = {"tree": drawing.as_tree, "dot": drawing.as_dot, "mermaid": drawing.as_mermaid}[form]
    lines = map(printable, ids) if file and form == "tree" else draw(drawing.edges_under(pipeline.graph, ids))
    click.echo("".join(f"{line}\n" for line in lines), nl=False)
    report(errors_in(build.diagnostics))
    raise click.exceptions.Exit(int(build.failed))
