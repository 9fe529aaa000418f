"""Compiling a project and applying every rule to it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ..compiled import Compiled
from ..diagnostics import CompileError, Diagnostic, collate, collecting, errors_in, reaching
from ..model.point import Point
from ..pipeline import Pipeline, Progress
from ..resolve.points import eval_only
from .preview import idle_preview, image_for
from .rule import Finding, Fleet, Job, NotChecked, Rule, rules
from .waivers import unknown_rules, unwaived


class Gap(NamedTuple):
    """What a rule could not check, and for which points."""

    rule: str
    reason: str
    points: list[str]


@dataclass
class Report:
    points: int
    diagnostics: list[Diagnostic]
    not_checked: list[Gap] = field(default_factory=list)
    waived: int = 0
    baselined: int = 0
    stale: int = 0
    """Records of the baseline that no longer match a finding."""

    @property
    def failed(self) -> bool:
        return bool(errors_in(self.diagnostics))


def check(
    pipeline: Pipeline, patterns: Sequence[str] = (), image: str | None = None, progress: Progress = iter
) -> Report:
    """With `image`, the rules judge the selected points as if their rows had that image."""
    build = pipeline.build(patterns, progress)
    found = list(build.diagnostics)
    settings = None
    with collecting(found):
        settings = pipeline.settings
    if settings is None:
        return Report(len(build.points), collate(found))

    is_whole = not (patterns or pipeline.master_paths) and all(
        e.rule == "bound-key" for e in errors_in(found)
    )
    evals = _compile_evals(pipeline, build.points, found)
    fleet = Fleet(pipeline, build._replace(diagnostics=collate(found)), whole=is_whole)
    jobs = [Job(fleet, each, image_for(each.point, image)) for each in build.compiled]
    jobs += [Job(fleet, each, image_for(each.point, image), is_eval=True) for each in evals]
    found += idle_preview(build.points, image)
    preflight = {name: rule for name, rule in rules().items() if rule.is_preflight}
    # A repeated key warns in compilation, and its rule reports it again with a severity of its own.
    found = [each for each in found if each.rule not in preflight]
    found += unknown_rules(settings, preflight)

    findings: list[Diagnostic] = []
    gaps: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for rule in preflight.values():
        if settings.read("rules", rule.name) in ("off", False):  # YAML 1.1 reads a bare off as false
            continue
        for points, each in _apply(rule, fleet, jobs, found):
            if isinstance(each, NotChecked):
                gaps[rule.name, each.reason].update(dict.fromkeys(points))
                continue
            severity = settings.read("rules", rule.name, default=each.severity)
            findings.append(
                replace(each, rule=rule.name, severity=severity, fix=each.fix or rule.fix, points=points)
            )

    findings = collate(findings)
    kept = [left for each in findings if (left := unwaived(each, settings.read("waivers", default=[])))]
    not_checked = [Gap(*key, list(points)) for key, points in gaps.items()]
    return Report(len(build.points), collate(found + kept), not_checked, waived=len(findings) - len(kept))


def _compile_evals(pipeline: Pipeline, points: list[Point], faults: list[Diagnostic]) -> list[Compiled]:
    """What the eval-only job would bind, for each point that has an eval recipe."""
    compiled: list[Compiled] = []
    for point in filter(None, map(eval_only, points)):
        attempt = pipeline.attempt(point)
        faults += attempt.diagnostics
        compiled += filter(None, [attempt.compiled])
    return compiled


def _apply(
    rule: Rule, fleet: Fleet, jobs: list[Job], faults: list[Diagnostic]
) -> Iterator[tuple[tuple[str, ...], Finding]]:
    def run(
        function: Callable[[Any], Iterable[Finding]], subject: Any, points: tuple[str, ...]
    ) -> Iterator[Any]:
        try:
            for each in function(subject):
                yield points or getattr(each, "points", ()), each
        except CompileError as error:
            faults.extend(reaching(error.diagnostics, *points))

    if rule.on_project:
        yield from run(rule.on_project, fleet, ())
    if rule.on_point:
        for job in jobs:
            if rule.evals or not job.is_eval:
                yield from run(rule.on_point, job, (job.point.id,))
