"""Compiling a project and applying every rule to it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from ..compile.build import Build, Progress, build_jobs, compile_evals
from ..compile.job import Job
from ..compile.plain.sharing import SweepGroup, groups_of
from ..compile.reach import build_reached
from ..compile.vary import Variation, varied_build
from ..compile.workspace import Workspace
from ..files.read.layout import SETTINGS
from ..model.diagnostics import (
    CompileError,
    Diagnostic,
    collate,
    collecting,
    errors_in,
    reaching,
    stoppers_in,
)
from ..model.tree import Node
from .preview import idle_preview, previewed
from .rule import Finding, Fleet, JobJudge, NotChecked, Part, Rule, rules
from .rules.engine import RULE as ENGINE_RULE
from .sweeps import Sweeps
from .waivers import unknown_rules, unwaived

if TYPE_CHECKING:
    from .engine.command import EngineCommand
    from .engine.probe.protocol import Outcome


class Gap(NamedTuple):
    """What a rule could not check, and for which points."""

    rule: str
    reason: str
    points: list[str]


@dataclass
class Report:
    """What `Project.check` returns. `points`, `diagnostics`, `engine` and `failed` are the public part."""

    points: int
    diagnostics: list[Diagnostic]
    not_checked: list[Gap] = field(default_factory=list)
    waived: int = 0
    baselined: int = 0
    stale: int = 0
    """Records of the baseline that no longer match a finding."""
    partial: bool = False
    """Whether only some points were checked, or checked against another image."""
    engine: Mapping[str, Outcome] | None = None
    """If the engine was asked, what it said of each point: `refused`, `accepted` or `not-judged`."""
    sweeps: Sweeps = field(default_factory=Sweeps, repr=False, compare=False)

    @property
    def failed(self) -> bool:
        return bool(errors_in(self.diagnostics))


def check(
    workspace: Workspace,
    patterns: Sequence[str] = (),
    image: str | None = None,
    progress: Progress = iter,
    paths: Sequence[str] = (),
    srtctl: str | None = None,
    build: Build | None = None,
    *,
    variation: Variation | None = None,
    engine: EngineCommand | None = None,
    only_rules: Collection[str] = (),
) -> Report:
    """Compile the selected points, apply the rules to their jobs, and leave out what is waived.

    With `image`, the rules judge the selected points as if their rows had that image.
    With `paths`, from the project's root, only the points that they reach are selected.
    With `srtctl`, an interpreter, every job also goes through the loader of its srtctl.
    With `build`, the selected points are compiled already.
    With `variation`, the jobs get its values, and keep their ids.
    With `engine`, each worker is also put to the engine itself.
    With `only_rules`, no other rule is applied.
    """
    paths = () if set(paths) == {"."} else paths
    if paths:
        build = build_reached(workspace, paths, patterns, progress)
    elif build is None:
        build = build_jobs(workspace, patterns, progress)
    if variation:
        build = varied_build(workspace, build, variation, progress)
    # Faults stop a job or the check itself, and no setting can waive them. Findings are the rules'.
    faults = list(build.diagnostics)
    try:
        settings = workspace.settings
    except CompileError as error:
        return Report(len(build.points), collate([*faults, *error.diagnostics]))

    is_selection = bool(patterns or paths or workspace.master_paths or variation)
    all_compiled = not stoppers_in(faults)
    jobs = [*build.jobs, *compile_evals(workspace, build, faults)]
    if srtctl is not None:
        from .loader import loader_faults

        faults += loader_faults(srtctl, jobs)
    fleet = Fleet(
        workspace, build._replace(diagnostics=collate(faults)), whole=all_compiled and not is_selection
    )
    faults += idle_preview(build, image)
    preflight = {name: rule for name, rule in rules().items() if rule.is_preflight}
    # A repeated key warns in compilation, and its rule reports it again with a severity of its own.
    faults = [fault for fault in faults if fault.rule not in preflight]
    faults += unknown_rules(settings, preflight)

    jobs = [previewed(job, image) for job in jobs]
    outcomes, engine_gaps = None, []
    if engine:
        from .engine.ask import engine_verdicts

        verdicts = engine_verdicts(engine, [point.id for point in build.points], jobs, is_preview=bool(image))
        outcomes, fleet.engine_findings = verdicts.outcomes, verdicts.findings
        engine_gaps = [Gap(ENGINE_RULE, reason, ids) for reason, ids in verdicts.gaps.items()]
    applied = [rule for name, rule in preflight.items() if not only_rules or name in only_rules]
    findings, gaps = _apply_rules(applied, settings, fleet, groups_of(jobs), faults)
    gaps += engine_gaps
    if paths:
        findings = _about_selection(findings, build, paths)
        gaps = [gap for gap in gaps if gap.points]  # nobody asked about the project as a whole
    kept, waived = _split_by_waivers(findings, settings)
    sweeps = Sweeps(build.points)
    return Report(
        len(build.points),
        collate(sweeps.folded([*collate(faults), *kept])),
        gaps,
        waived=len(sweeps.folded(waived)),
        partial=is_selection or bool(image),
        engine=outcomes,
        sweeps=sweeps,
    )


def _apply_rules(
    preflight: Iterable[Rule],
    settings: Node,
    fleet: Fleet,
    groups: list[SweepGroup],
    faults: list[Diagnostic],
) -> tuple[list[Diagnostic], list[Gap]]:
    """What the rules find, at the severities of the settings, and what they leave open."""
    findings, gaps = [], []
    for rule in preflight:
        level = settings.read("rules", rule.name)
        if level in ("off", False):  # YAML 1.1 reads a bare off as false
            continue
        for finding, points in _apply(rule, fleet, groups, faults).items():
            ids = list(dict.fromkeys(points))
            if isinstance(finding, NotChecked):
                gaps.append(Gap(rule.name, finding.reason, ids))
            else:
                severity, fix = level or finding.severity, finding.fix or rule.fix
                findings.append(
                    replace(
                        finding,
                        rule=rule.name,
                        severity=severity,
                        fix=fix,
                        points=tuple(ids),
                        stops_job=False,
                    )
                )
    return collate(findings), gaps


def _split_by_waivers(
    findings: list[Diagnostic], settings: Node
) -> tuple[list[Diagnostic], list[Diagnostic]]:
    """The findings that still hold for some point, and those that are waived for all of theirs."""
    waivers = settings.read("waivers", default=[])
    kept, waived = [], []
    for finding in findings:
        if rest := unwaived(finding, waivers):
            kept.append(rest)
        else:
            waived.append(finding)
    return kept, waived


def _about_selection(findings: list[Diagnostic], build: Build, paths: Sequence[str]) -> list[Diagnostic]:
    """Without the findings about files that were read for other points than the selected ones."""
    files = {point.fields.source.file for point in build.points} | set(paths) | {SETTINGS, ""}
    for job in build.jobs:
        files.update(layer.vertex.file for layer in job.composition.layers)
        files.update(file for cluster in job.clusters for file in cluster.sources)
    return [finding for finding in findings if finding.points or finding.file in files]


def _apply(
    rule: Rule, fleet: Fleet, groups: list[SweepGroup], faults: list[Diagnostic]
) -> dict[Finding, list[str]]:
    """A rule's findings, each with its points. A fault that stops the rule goes to `faults`."""
    points: dict[Finding, list[str]] = defaultdict(list)
    if rule.on_project:
        with collecting(faults):
            for finding in rule.on_project(fleet):
                points[finding] += getattr(finding, "points", ())
        return points
    if rule.on_row and fleet.workspace.is_plain:
        return points
    for group in groups:
        if rule.on_recipe and len(group.jobs) > 1:  # a row is never part of a sweep
            _apply_to_sweep(rule.on_recipe, group, points, faults)
            continue
        try:
            for result in _on_job(rule, group.jobs[0]):
                assert not isinstance(result, Part)  # only a sweep has blanks
                points[result] += group.ids
        except CompileError as error:
            faults += reaching(error.diagnostics, *group.ids)
    return points


def _on_job(rule: Rule, job: Job) -> Iterable[Finding | Part]:
    if rule.on_recipe:
        return rule.on_recipe(job)
    row = job.row
    if rule.on_row is None or row is None or (row.is_eval and not rule.evals):
        return ()
    return rule.on_row(job, row)


def _apply_to_sweep(
    rule_judge: JobJudge, sweep: SweepGroup, points: dict[Finding, list[str]], faults: list[Diagnostic]
) -> None:
    """Add to `points` and `faults`. A rule may hand back a part of its work, which then waits its turn."""
    waiting = [(rule_judge, sweep)]
    while waiting:
        judge, group = waiting.pop()
        for (results, stopping_faults), subgroup in group.map(partial(_run, judge)):
            for result in results:
                if isinstance(result, Part):
                    waiting.append((result.judge, subgroup))
                else:
                    points[result] += subgroup.ids
            if stopping_faults:
                faults += reaching(stopping_faults, *subgroup.ids)


def _run(judge: JobJudge, job: Job) -> tuple[list[Finding | Part], Sequence[Diagnostic]]:
    """What a rule yields for one job, and the faults that stopped it before its end."""
    results: list[Finding | Part] = []
    try:
        results.extend(judge(job))
    except CompileError as error:
        return results, error.diagnostics
    return results, ()
