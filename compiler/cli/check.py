"""`check`."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from pathlib import Path

import click

from ..check import formats
from ..check.formats import totals
from ..check.processes import usable_cores
from ..check.run import Report
from ..check.terminal import seen_from, with_repeats_joined
from ..model.diagnostics import Diagnostic, plural, printable
from .common import Selection, format_option, next_step, progress, report, selecting, tally
from .engine import EngineProgressLine, engine_options, engine_tally
from .sweep import vary_option


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(readable=False))
@format_option("text", "json", "github", "sarif")
@click.option("--fix", is_flag=True, help="First delete the recipe keys that repeat what the row gives.")
@click.option(
    "--fix-deprecated", is_flag=True, help="As --fix, and rename the flags that have a certain successor."
)
@click.option("--image", metavar="TAG", help="Preview a bump: check as if the selected jobs had this image.")
@click.option("--notes", is_flag=True, help="Show notes too. JSON always has them.")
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
    masters, it selects the jobs that depend on it. Exits with 1 if there is an error.
    """
    fix = fix or fix_deprecated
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
    if update_baseline and (is_partial or no_baseline or srtctl or engine):
        raise click.UsageError("--update-baseline records the whole project as it is; drop the other options")
    project = selection.project(will_recover=fix)
    if fix:
        from .bump import make_fixes

        make_fixes(project, selection, deprecated=fix_deprecated)
    if update_baseline:
        result = project.update_baseline(usable_cores(), progress)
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
    _print(result, form, project.root, base, notes=notes, folder=Path.cwd() if is_here else project.root)
    if fix and any(finding.rule == "bound-key" for finding in result.diagnostics):
        reasons = (
            "differ from a row's value, share an anchor with other keys, or are in a file with other errors"
        )
        click.echo(f"--fix left the pinned keys that {reasons}.", err=True)
    raise click.exceptions.Exit(int(result.failed))


def _print(result: Report, form: str, root: Path, base: str | None, *, notes: bool, folder: Path) -> None:
    """Text names files from `folder`. The other formats are read by programs, and name them from the root."""
    shown = [finding for finding in result.diagnostics if notes or finding.severity != "note"]
    if form == "json":
        click.echo(json.dumps(formats.as_json(result)))
    elif form == "sarif":
        click.echo(json.dumps(formats.as_sarif(shown, formats.repository_prefix(root))))
    else:
        if form == "github":
            from ..check.own_findings import own_first

            shown = own_first(shown, root, base, os.environ)
            click.echo(
                "".join(
                    f"{line}\n" for line in formats.as_annotations(shown, formats.repository_prefix(root))
                ),
                nl=False,
            )
        else:
            joined = with_repeats_joined(formats.errors_last(shown))
            report([seen_from(folder, root, finding) for finding in joined], err=False, summary=False)
        click.echo("\n".join(_summary(result, shown)))


def _summary(result: Report, shown: list[Diagnostic]) -> list[str]:
    lines = []
    gaps: dict[tuple[str, int], list[str]] = {}
    for gap in result.not_checked:
        gaps.setdefault((printable(gap.reason), len(gap.points)), []).append(gap.rule)
    if gaps:
        lines.append("Not checked:")
        lines += [
            f"  {', '.join(rules)}: {reason}{_points(count)}" for (reason, count), rules in gaps.items()
        ]
        lines.append("")
    lines += totals(shown)
    if result.engine is not None:
        lines.append(engine_tally(result.engine))
    faults = [finding for finding in result.diagnostics if finding.severity != "note"]
    lines.append(f"Checked {plural(result.points, 'point')}: {tally(faults) or 'no errors or warnings'}.")
    if faults:
        lines[-1] = f"{lines[-1]} {next_step(faults)}".strip()
    if hidden := len(result.diagnostics) - len(shown):
        lines.append(f"{plural(hidden, 'note')} hidden; show with --notes.")
    if result.waived:
        lines.append(f"{plural(result.waived, 'finding')} waived in infx.yaml.")
    if result.baselined:
        lines.append(f"{plural(result.baselined, 'finding')} in the baseline; show with --no-baseline.")
    if result.stale:
        lines.append(
            f"{plural(result.stale, 'baseline record')} no longer needed; drop with --update-baseline."
        )
    return lines


def _points(count: int) -> str:
    return f" ({plural(count, 'point')})" if count else ""
