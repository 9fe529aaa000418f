"""Checking each combination of `--vary` as the jobs of a project that had those values."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..compile.vary import Variation, variations
from ..model.diagnostics import collate
from .run import Gap, Report


def for_each_variation(vary: Sequence[str], check: Callable[[Variation], Report]) -> Report:
    """One report of every combination, in which each job has the id that its combination gives it."""
    if not vary:
        return check(Variation())
    reports = [(variation, check(variation)) for variation in variations(vary)]
    gaps: dict[tuple[str, str], list[str]] = {}
    for variation, report in reports:
        for gap in report.not_checked:
            gaps.setdefault((gap.rule, gap.reason), []).extend(id + variation.suffix for id in gap.points)
    asked = [(variation, report.engine) for variation, report in reports if report.engine is not None]
    engine = {id + variation.suffix: outcome for variation, said in asked for id, outcome in said.items()}
    return Report(
        points=sum(report.points for _, report in reports),
        diagnostics=collate(
            finding for variation, report in reports for finding in variation.labelled(report.diagnostics)
        ),
        not_checked=[Gap(*subject, points) for subject, points in gaps.items()],
        waived=max(report.waived for _, report in reports),
        baselined=max(report.baselined for _, report in reports),
        partial=True,
        unapplied=reports[0][1].unapplied,
        engine=engine if asked else None,
    )
