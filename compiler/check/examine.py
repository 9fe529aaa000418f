"""Applying the rules to compiled jobs. The result is plain data, so another process can send it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ..compile.build import Build, compile_evals
from ..compile.job import Job
from ..compile.plain.sharing import SweepGroup, groups_of
from ..compile.workspace import Workspace
from ..model.diagnostics import CompileError, Diagnostic, collate, stoppers_in
from .in_use import InUse, in_use_by
from .rule import Finding, Fleet, JobJudge, Part, Rule
from .sweeps import SweptRecipe, swept_recipes


class Found(NamedTuple):
    """What one rule gave, each with the ids of the points that it holds for."""

    findings: dict[Finding, list[str]]
    faults: dict[Diagnostic, list[str]]
    """What stopped the rule before its end."""


class Examination(NamedTuple):
    """All that is known of some points, before the settings and the baseline have their say."""

    ids: list[str]
    faults: list[Diagnostic]
    """Those of compilation."""
    is_compiled: bool
    """Whether every point gave a job."""
    by_rule: dict[str, Found]
    in_use: InUse
    sweeps: list[SweptRecipe]
    """Those that a fault or a finding reaches."""


class Examiner:
    """The jobs of a build with their eval jobs. A caller may add faults, or change the jobs, at first."""

    def __init__(self, workspace: Workspace, build: Build) -> None:
        self._workspace, self._build = workspace, build
        self.faults = list(build.diagnostics)
        order = {point.id: index for index, point in enumerate(build.points)}
        jobs = [*build.jobs, *compile_evals(workspace, build, self.faults)]
        self.jobs = sorted(jobs, key=lambda job: order[job.point.id])
        self.engine_findings: list[Diagnostic] = []

    def examine(self, rules: Iterable[Rule]) -> Examination:
        build = self._build._replace(diagnostics=collate(self.faults))
        fleet, groups = Fleet(self._workspace, build, self.engine_findings), groups_of(self.jobs)
        # Project rules come last, since they also look at the files that the other rules have read.
        in_turn = sorted(rules, key=lambda rule: rule.on_project is not None)
        by_rule = {rule.name: _apply(rule, fleet, groups) for rule in in_turn if not rule.on_whole}
        return Examination(
            ids=[point.id for point in build.points],
            faults=build.diagnostics,
            is_compiled=not stoppers_in(self._build.diagnostics),
            by_rule=by_rule,
            in_use=in_use_by(build),
            sweeps=swept_recipes(build.points, _reached(build.diagnostics, by_rule.values())),
        )


def _reached(faults: list[Diagnostic], found_by_rules: Iterable[Found]) -> set[str]:
    """The ids of the points that have a fault or a finding."""
    reached = {id for fault in faults for id in fault.points}
    for found in found_by_rules:
        for finding, ids in (*found.findings.items(), *found.faults.items()):
            if isinstance(finding, Diagnostic):
                reached.update(ids)
    return reached


def found_in(results: Iterable[Finding]) -> Found:
    """Run a rule that names the points of its findings itself."""
    found = Found(defaultdict(list), defaultdict(list))
    try:
        for finding in results:
            if isinstance(finding, Diagnostic):
                found.findings[replace(finding, points=())] += finding.points
            else:
                found.findings[finding] = []
    except CompileError as error:
        for fault in error.diagnostics:
            found.faults[replace(fault, points=())] += fault.points
    return found


def _apply(rule: Rule, fleet: Fleet, groups: list[SweepGroup]) -> Found:
    if rule.on_project:
        return found_in(rule.on_project(fleet))
    found = Found(defaultdict(list), defaultdict(list))
    if rule.on_row and fleet.workspace.is_plain:
        return found
    judge = rule.on_recipe or partial(_on_row, rule)
    for group in groups:
        if len(group.jobs) > 1:
            _apply_to_sweep(judge, group, found)
            continue
        try:
            for result in judge(group.jobs[0]):
                assert not isinstance(result, Part)  # only a sweep has blanks
                found.findings[result] += group.ids
        except CompileError as error:
            for fault in error.diagnostics:
                found.faults[fault] += group.ids
    return found


def _on_row(rule: Rule, job: Job) -> Iterable[Finding]:
    row = job.row
    if rule.on_row is None or row is None or (row.is_eval and not rule.evals):
        return ()
    return rule.on_row(job, row)


def _apply_to_sweep(rule_judge: JobJudge, sweep: SweepGroup, found: Found) -> None:
    """Add to `found`. A rule may hand back a part of its work, which then waits its turn."""
    waiting = [(rule_judge, sweep)]
    while waiting:
        judge, group = waiting.pop()
        for (results, stopping_faults), subgroup in group.map(partial(_run, judge)):
            for result in results:
                if isinstance(result, Part):
                    waiting.append((result.judge, subgroup))
                else:
                    found.findings[result] += subgroup.ids
            for fault in stopping_faults:
                found.faults[fault] += subgroup.ids


def _run(judge: JobJudge, job: Job) -> tuple[list[Finding | Part], Sequence[Diagnostic]]:
    """What a rule yields for one job, and the faults that stopped it before its end."""
    results: list[Finding | Part] = []
    try:
        results.extend(judge(job))
    except CompileError as error:
        return results, error.diagnostics
    return results, ()
