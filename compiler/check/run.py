"""Compiling a project and applying every rule to it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ..compile import Build, Progress, attempt_job, build_jobs
from ..diagnostics import CompileError, Diagnostic, collate, collecting, errors_in, reaching
from ..job import Job
from ..model.point import RowPoint
from ..resolve.points import eval_only
from ..workspace import Workspace
from .preview import idle_preview, previewed
from .rule import Finding, Fleet, NotChecked, Rule, rules
from .waivers import unknown_rules, unwaived


class Gap(NamedTuple):
    """What a rule could not check, and for which points."""

    rule: str
    reason: str
    points: list[str]


@dataclass
class Report:
    """What `Project.check` returns. `points`, `diagnostics` and `failed` are the public part."""

    points: int
    diagnostics: list[Diagnostic]
    not_checked: list[Gap] = field(default_factory=list)
    waived: int = 0
    baselined: int = 0
    stale: int = 0
    """Records of the baseline that no longer match a finding."""
    partial: bool = False
    """Whether only some points were checked, or checked against another image."""

    @property
    def failed(self) -> bool:
        return bool(errors_in(self.diagnostics))


def check(
    workspace: Workspace, patterns: Sequence[str] = (), image: str | None = None, progress: Progress = iter
) -> Report:
    """With `image`, the rules judge the selected points as if their rows had that image."""
    build = build_jobs(workspace, patterns, progress)
    found = list(build.diagnostics)
    settings = None
    with collecting(found):
        settings = workspace.settings
    if settings is None:
        return Report(len(build.points), collate(found))

    is_partial = bool(patterns or workspace.master_paths or image)
    is_whole = not (patterns or workspace.master_paths) and all(
        e.rule == "bound-key" for e in errors_in(found)
    )
    evals = _compile_evals(workspace, build, found)
    fleet = Fleet(workspace, build._replace(diagnostics=collate(found)), whole=is_whole)
    jobs = [previewed(job, image) for job in (*build.jobs, *evals)]
    found += idle_preview(build, image)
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
    return Report(
        len(build.points), collate(found + kept), not_checked, len(findings) - len(kept), partial=is_partial
    )


def _compile_evals(workspace: Workspace, build: Build, faults: list[Diagnostic]) -> list[Job]:
    """What the eval-only job would bind, for each point that has an eval recipe."""
    jobs: list[Job] = []
    for row in build.points:
        if isinstance(row, RowPoint) and (evaluation := eval_only(row)):
            job, diagnostics = attempt_job(workspace, evaluation)
            faults += diagnostics
            jobs += filter(None, [job])
    return jobs


def _apply(
    rule: Rule, fleet: Fleet, jobs: list[Job], faults: list[Diagnostic]
) -> Iterator[tuple[tuple[str, ...], Finding]]:
    """A rule's findings, each with its points. A fault that stops the rule goes to `faults`."""

    def run(
        points: tuple[str, ...], function: Callable[..., Iterable[Finding]], *subject: Any
    ) -> Iterator[Any]:
        try:
            for finding in function(*subject):
                yield points or getattr(finding, "points", ()), finding
        except CompileError as error:
            faults.extend(reaching(error.diagnostics, *points))

    if rule.on_project:
        yield from run((), rule.on_project, fleet)
    for job in jobs:
        if rule.on_recipe:
            yield from run((job.point.id,), rule.on_recipe, job)
        elif rule.on_row and (row := job.row) and (rule.evals or not row.is_eval):
            yield from run((row.id,), rule.on_row, job, row)
