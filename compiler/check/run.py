"""Compiling a project and applying every rule to it."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from ..compile.build import Build, Progress, build_jobs
from ..compile.reach import build_reached
from ..compile.vary import Variation, varied_build
from ..compile.workspace import Workspace
from ..files.read.layout import SETTINGS
from ..model.diagnostics import (
    Diagnostic,
    collate,
    collecting,
    errors_in,
    reaching,
)
from ..model.tree import Node
from .examine import Examination, Examiner, Found, found_in
from .preview import idle_preview, previewed
from .rule import NotChecked, Rule, WholeFleet, rules
from .rules.engine import RULE as ENGINE_RULE
from .sweeps import Sweeps
from .waivers import Waivers, unknown_rules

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
    unapplied: Collection[str] = ()
    """The rules that were not applied, as those are that the settings turn off."""

    @property
    def failed(self) -> bool:
        return bool(errors_in(self.diagnostics))

    def of_rules(self, names: Collection[str]) -> Report:
        """The part that these rules report. Errors of compilation stay: no rule sees a job that they stop."""
        others = {name for name, rule in rules().items() if rule.is_preflight}.difference(names)
        kept = [
            finding
            for finding in self.diagnostics
            if finding.rule in names
            or (finding.severity == "error" and (finding.stops_job or finding.rule not in others))
        ]
        gaps = [gap for gap in self.not_checked if gap.rule in names]
        gaps += [Gap(name, f"the rule is off in {SETTINGS}", []) for name in names if name in self.unapplied]
        return replace(self, diagnostics=kept, not_checked=gaps)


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
    processes: int = 1,
) -> Report:
    """Compile the selected points, apply the rules to their jobs, and leave out what is waived.

    With `image`, the rules judge the selected points as if their rows had that image.
    With `paths`, from the project's root, only the points that they reach are selected.
    With `srtctl`, an interpreter, every job also goes through the loader of its srtctl.
    With `build`, the selected points are compiled already.
    With `variation`, the jobs get its values, and keep their ids.
    With `engine`, each worker is also put to the engine itself.
    With `only_rules`, no other rule is applied.
    With `processes`, up to so many share a large selection.
    """
    paths = () if set(paths) == {"."} else paths
    is_selection = bool(patterns or paths or workspace.master_paths or variation)
    unusable_settings: list[Diagnostic] = []
    applied: list[Rule] = []
    with collecting(unusable_settings):
        applied = _applied_rules(workspace.settings, only_rules)

    needs_every_job = image or srtctl is not None or build or variation or engine
    if processes > 1 and not (needs_every_job or unusable_settings):
        from .shares import Sharer

        if seen := Sharer(workspace, applied, processes, progress).examine(patterns, paths):
            whole = WholeFleet(workspace, seen.in_use, seen.is_compiled and not is_selection, None)
            return replace(_report(seen, whole, applied, paths), partial=is_selection)

    if paths:
        build = build_reached(workspace, paths, patterns, progress)
    elif build is None:
        build = build_jobs(workspace, patterns, progress)
    if variation:
        build = varied_build(workspace, build, variation, progress)
    if unusable_settings:
        return Report(len(build.points), collate([*build.diagnostics, *unusable_settings]))

    examiner = Examiner(workspace, build)
    if srtctl is not None:
        from .loader import loader_faults

        examiner.faults += loader_faults(srtctl, examiner.jobs)
    examiner.faults += idle_preview(build, image)
    examiner.jobs = [previewed(job, image) for job in examiner.jobs]
    outcomes, engine_gaps = None, []
    if engine:
        from .engine.ask import engine_verdicts

        point_ids = [point.id for point in build.points]
        verdicts = engine_verdicts(engine, point_ids, examiner.jobs, is_preview=bool(image))
        outcomes, examiner.engine_findings = verdicts.outcomes, verdicts.findings
        engine_gaps = [Gap(ENGINE_RULE, reason, ids) for reason, ids in verdicts.gaps.items()]
    seen = examiner.examine(applied)
    whole = WholeFleet(workspace, seen.in_use, seen.is_compiled and not is_selection, build)
    report = _report(seen, whole, applied, paths)
    report.not_checked += engine_gaps
    return replace(report, partial=is_selection or bool(image), engine=outcomes)


def _preflight_rules() -> dict[str, Rule]:
    return {name: rule for name, rule in rules().items() if rule.is_preflight}


def _applied_rules(settings: Node, only_rules: Collection[str]) -> list[Rule]:
    chosen = [rule for name, rule in _preflight_rules().items() if not only_rules or name in only_rules]
    off = ("off", False)  # YAML 1.1 reads a bare off as false
    return [rule for rule in chosen if settings.read("rules", rule.name) not in off]


def _report(seen: Examination, whole: WholeFleet, applied: list[Rule], paths: Sequence[str]) -> Report:
    """Apply the rules about the whole project, and then the settings."""
    settings, preflight = whole.workspace.settings, _preflight_rules()
    # Faults stop a job or the check itself, and no setting can waive them. Findings are the rules'.
    # A repeated key warns in compilation, and its rule reports it again with a severity of its own.
    faults = [fault for fault in seen.faults if fault.rule not in preflight]
    faults += unknown_rules(settings, preflight)
    findings, gaps = [], []
    for rule in applied:
        found = found_in(rule.on_whole(whole)) if rule.on_whole else seen.by_rule[rule.name]
        findings += _findings(rule, found, settings)
        gaps += _gaps(rule, found)
        for fault, ids in found.faults.items():
            faults += reaching([fault], *ids)
    if paths:  # other files were read for other points, and nobody asked about the project as a whole
        files = {*seen.in_use.files, *paths, SETTINGS, ""}
        findings = [finding for finding in findings if finding.points or finding.file in files]
        gaps = [gap for gap in gaps if gap.points]
    kept, waived = _split_by_waivers(collate(findings), settings)
    sweeps = Sweeps(seen.sweeps)
    return Report(
        len(seen.ids),
        collate(sweeps.folded([*collate(faults), *kept])),
        gaps,
        waived=len(sweeps.folded(waived)),
        sweeps=sweeps,
        unapplied=preflight.keys() - {rule.name for rule in applied},
    )


def _findings(rule: Rule, found: Found, settings: Node) -> list[Diagnostic]:
    """A rule's findings under its name, at the severity that the settings give it."""
    level = settings.read("rules", rule.name)
    return [
        finding.changed(
            rule=rule.name,
            severity=level or finding.severity,
            fix=finding.fix or rule.fix,
            points=tuple(dict.fromkeys(ids)),
            stops_job=False,
        )
        for finding, ids in found.findings.items()
        if isinstance(finding, Diagnostic)
    ]


def _gaps(rule: Rule, found: Found) -> list[Gap]:
    return [
        Gap(rule.name, finding.reason, list(dict.fromkeys(ids)))
        for finding, ids in found.findings.items()
        if isinstance(finding, NotChecked)
    ]


def _split_by_waivers(
    findings: list[Diagnostic], settings: Node
) -> tuple[list[Diagnostic], list[Diagnostic]]:
    """The findings that still hold for some point, and those that are waived for all of theirs."""
    waivers = Waivers(settings.read("waivers", default=[]))
    kept, waived = [], []
    for finding in findings:
        if rest := waivers.unwaived(finding):
            kept.append(rest)
        else:
            waived.append(finding)
    return kept, waived
