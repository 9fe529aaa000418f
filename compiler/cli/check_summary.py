"""The lines that end `check`: what was found, and what was not looked at."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from ..check.rules.engine import RULE as ENGINE_RULE
from ..check.run import Gap, Report
from ..check.terminal import totals
from ..model.diagnostics import Diagnostic, plural, printable, stoppers_in
from .common import next_step, tally
from .engine import engine_tally


def summary(
    whole: Report, asked: Report, shown: Sequence[Diagnostic], *, detail_command: str | None
) -> list[str]:
    """`asked` is the part of the report that --rule selects. Without `detail_command` the gaps are listed."""
    gaps = [gap for gap in asked.not_checked if gap.rule != ENGINE_RULE]
    lines = totals(shown)
    if not whole.points:  # what stopped the check is all there is to say
        return [*lines, _verdict(whole, asked), *_left_out(whole, asked, shown)]
    if gaps and detail_command:
        lines.append(f"Not checked: {_extent(gaps)}; list with {detail_command}")
    elif gaps:
        lines = ["Not checked:", *_listed(gaps), "", *lines]
    if whole.engine is None:
        lines.append("No engine was asked; --engine has SGLang or vLLM itself judge each worker.")
    else:  # asking again takes minutes, so the reasons are given now
        lines.append(engine_tally(whole.engine))
        lines += _listed(gap for gap in whole.not_checked if gap.rule == ENGINE_RULE)
    return [*lines, _verdict(whole, asked), *_left_out(whole, asked, shown)]


def _extent(gaps: Sequence[Gap]) -> str:
    rules = plural(len({gap.rule for gap in gaps}), "rule")
    jobs = {id for gap in gaps for id in gap.points}
    return f"all or part of {rules}" + (f", for {plural(len(jobs), 'job')}" if jobs else "")


def _listed(gaps: Iterable[Gap]) -> Iterator[str]:
    """A line for each reason, with the rules that it holds back."""
    rules: dict[tuple[str, int], list[str]] = {}
    for gap in gaps:
        rules.setdefault((printable(gap.reason), len(gap.points)), []).append(gap.rule)
    for (reason, jobs), names in rules.items():
        yield f"  {', '.join(names)}: {reason}" + (f" ({plural(jobs, 'job')})" if jobs else "")


def _verdict(whole: Report, asked: Report) -> str:
    jobs = plural(whole.points, "job")
    if stopped := {id for error in stoppers_in(whole.diagnostics) for id in error.points}:
        jobs += f", of which {min(len(stopped), whole.points)} cannot be compiled"
    faults = _without_notes(asked)
    scope = "" if asked is whole else " for the chosen rules"
    if not faults:
        return f"Checked {jobs}{scope}: no errors or warnings."
    return f"Checked {jobs}{scope}: {tally(faults)}. {next_step(faults)}".strip()


def _left_out(whole: Report, asked: Report, shown: Sequence[Diagnostic]) -> Iterator[str]:
    reported = {id(finding) for finding in asked.diagnostics}
    if others := [finding for finding in _without_notes(whole) if id(finding) not in reported]:
        yield f"Other rules have {tally(others)}; show without --rule."
    if hidden := len(asked.diagnostics) - len(shown):
        yield f"{plural(hidden, 'note')} hidden; show with --notes."
    if whole.waived:
        yield f"{plural(whole.waived, 'finding')} waived in infx.yaml."
    if whole.baselined:
        yield f"{plural(whole.baselined, 'finding')} in the baseline; show with --no-baseline."
    if whole.stale:
        yield f"{plural(whole.stale, 'baseline record')} no longer needed; drop with --update-baseline."


def _without_notes(report: Report) -> list[Diagnostic]:
    return [finding for finding in report.diagnostics if finding.severity != "note"]
