"""`check`."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from ..check import formats
from ..check.compile_errors import COMPILE_ERRORS
from ..check.preview import with_bump_named
from ..check.processes import usable_cores
from ..check.rule import rules
from ..check.run import Report
from ..check.terminal import Detail, concise, seen_from, shortest_name
from ..compile.vary import shown_option
from ..files.read.layout import BASELINE
from ..model.diagnostics import CompileError, Diagnostic, printable, suggest
from ..project import CommandProject
from .check_summary import summary
from .common import Selection, format_option, progress, report, selecting
from .engine import EngineProgressLine, engine_options
from .rule import rule_names
from .sweep import vary_option


def _known_rules(ctx: click.Context, parameter: click.Parameter, names: Sequence[str]) -> Sequence[str]:
    known = [*rules(), *COMPILE_ERRORS.content.unexplained] if names else []
    for name in names:
        if name not in known:
            raise click.BadParameter(
                printable(f"there is no rule {name} (infx rule lists them); {suggest(name, known)}")
            )
    return names


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(readable=False))
@format_option("text", "concise", "json", "github", "sarif")
@click.option(
    "--rule",
    "only_rules",
    multiple=True,
    metavar="NAME",
    callback=_known_rules,
    shell_complete=rule_names,
    help="Report this rule only, in full, and errors of compilation. Repeatable.",
)
@click.option("--fix", is_flag=True, help="First delete the recipe keys that repeat what the row gives.")
@click.option(
    "--fix-deprecated", is_flag=True, help="As --fix, and rename the flags that have a certain successor."
)
@click.option("--image", metavar="TAG", help="Preview a bump: check as if the selected jobs had this image.")
@click.option("--notes", is_flag=True, help="Show notes, and what was not checked. JSON always has them.")
@click.option("--update-baseline", is_flag=True, help="Accept the present findings, in infx-baseline.json.")
@click.option("--no-baseline", is_flag=True, help="Report the findings of infx-baseline.json too.")
@click.option("--base", metavar="REV", help="For --format github: put what is new since REV first.")
@click.option("--srtctl", metavar="PYTHON", help="Also load every job with this interpreter's srtctl.")
@engine_options
@vary_option
@selecting
def check(
    selection: Selection,
    paths: Sequence[str],
    form: str,
    only_rules: Sequence[str],
    fix: bool,
    fix_deprecated: bool,
    image: str | None,
    notes: bool,
    update_baseline: bool,
    no_baseline: bool,
    base: str | None,
    srtctl: str | None,
    engine: str | None,
    models: Path | None,
    vary: Sequence[str],
) -> None:
    """Find what would stop a job, or mislabel its result.

    A PATH is a recipe, file:selector or a folder, and needs no master or set-up. In a project with
    masters, it selects the jobs that depend on it. Exits with 1 if it reports an error.
    """
    fix = fix or fix_deprecated
    again = _command_again(selection, paths, image, vary, no_baseline=no_baseline)
    is_here = selection.folder == Path()
    has_paths = bool(paths)
    selection, paths = selection.around(paths)
    if paths and not has_paths and (fix or update_baseline):
        option = "--fix" if fix else "--update-baseline"
        raise click.UsageError(f"{option} works on the whole project: run it in {selection.folder}")
    if fix and paths:
        raise click.UsageError(
            "--fix takes no PATH: run it in the project's root, and select with --config-key"
        )
    is_partial = bool(paths or selection.keys or selection.config_files or image or vary)
    if update_baseline and (is_partial or only_rules or no_baseline or srtctl or engine):
        raise click.UsageError("--update-baseline records the whole project as it is; drop the other options")
    project = selection.project(will_recover=fix)
    if fix:
        from .bump import make_fixes

        make_fixes(project, selection, deprecated=fix_deprecated)
    if update_baseline:
        result = project.update_baseline(usable_cores(), progress)
        click.echo(f"Wrote {BASELINE}. Commit it, so that only new findings fail.", err=True)
    else:
        result = project.check(
            *selection.keys,
            paths=paths,
            image=image,
            baseline=not no_baseline,
            srtctl=srtctl,
            engine=engine,
            models=models,
            engine_progress=EngineProgressLine(),
            vary=vary,
            processes=usable_cores(),
            progress=progress,
        )
    result = replace(result, diagnostics=with_bump_named(result.diagnostics, image))
    has_pins = any(finding.rule == "bound-key" for finding in result.diagnostics)
    if has_pins and not fix:
        result = _with_fix_named(result, project, selection)
    asked = result.of_rules(only_rules) if only_rules else result
    is_detailed = notes or bool(only_rules)
    shown = [finding for finding in asked.diagnostics if is_detailed or finding.severity != "note"]
    if form in ("text", "concise"):
        folder = Path.cwd() if is_here else project.root
        placed = [seen_from(folder, project.root, each) for each in shown]
        if form == "concise":
            click.echo("".join(f"{concise(finding)}\n" for finding in placed), nl=False)
        else:
            placed = _with_selection_named(placed, selection)
            detail: Detail = "full" if only_rules else "short"
            # Asking the engine again takes minutes, so its findings are all listed now.
            report(placed, err=False, summary=False, detail=detail, check_command="" if engine else again)
    else:
        _print_for_programs(asked, shown, form, project.root, base)
    if form not in ("json", "sarif"):
        lines = summary(result, asked, shown, detail_command=None if is_detailed else f"{again} --notes")
        click.echo("\n".join(lines), err=form == "concise")
    if fix and has_pins:
        reasons = (
            "differ from a row's value, share an anchor with other keys, or are in a file with other errors"
        )
        click.echo(f"--fix left the pinned keys that {reasons}.", err=True)
    raise click.exceptions.Exit(int(asked.failed))


def _with_fix_named(result: Report, project: CommandProject, selection: Selection) -> Report:
    """The report, in which each pin that `--fix` would delete says so. The edit is tried in memory."""
    try:
        deleted = project.plan_pin_fix(*selection.keys).deleted
    except CompileError:
        return result
    fix = "infx check --fix deletes it, since it only repeats the row"
    findings = [
        replace(finding, fix=fix)
        if finding.rule == "bound-key" and (finding.line, finding.column) in deleted.get(finding.file, ())
        else finding
        for finding in result.diagnostics
    ]
    return replace(result, diagnostics=findings)


def _command_again(
    selection: Selection, paths: Sequence[str], image: str | None, vary: Sequence[str], *, no_baseline: bool
) -> str:
    """The command that checks the same jobs, and changes no file."""
    options = [
        *(["--image", image] if image else []),
        *(word for each in vary for word in ("--vary", shown_option(each))),
        *(["--no-baseline"] if no_baseline else []),
    ]
    return selection.command("check", *paths, *options)


def _with_selection_named(findings: list[Diagnostic], selection: Selection) -> list[Diagnostic]:
    """A command in a fix must work from here, and edit no other entries than the selected ones."""
    from_here = replace(selection, folder=Path(shortest_name(Path.cwd(), selection.folder.absolute(), ".")))
    commands = {name: from_here.command(name) for name in ("check", "bump")}
    return [
        finding.changed(fix=re.sub(r"\binfx (check|bump)\b", lambda match: commands[match[1]], finding.fix))
        if "infx " in finding.fix
        else finding
        for finding in findings
    ]


def _print_for_programs(
    result: Report, shown: list[Diagnostic], form: str, root: Path, base: str | None
) -> None:
    """These formats name files from the root."""
    if form == "json":
        click.echo(json.dumps(formats.as_json(result)))
    elif form == "sarif":
        click.echo(json.dumps(formats.as_sarif(shown, formats.repository_prefix(root))))
    else:
        from ..check.own_findings import own_first

        ordered = own_first(shown, root, base, os.environ)
        annotations = formats.as_annotations(ordered, formats.repository_prefix(root))
        click.echo("".join(f"{line}\n" for line in annotations), nl=False)
