"""The rules that can find an error in a row where they found none in its recipe."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from ...check.rule import rules
from ...check.waivers import Waivers
from ...compile.job import Job
from ...files.read.layout import SETTINGS
from ...model.diagnostics import Diagnostic, fault
from .derive import NewRow

_RULES = ("cluster-gpus", "chat-template")


def stricter_rules(jobs: Mapping[NewRow, list[Job]]) -> Iterator[Diagnostic]:
    """A warning for each such error. Only the recipe's owner can say whether to mend it or to waive it."""
    for row, own in jobs.items():
        for finding in (finding for job in own for finding in _errors(job)):
            message = f"infx check will refuse a row of {row.key}: {finding.message}"
            fix = f"{finding.fix}\nif it is meant, waive {finding.rule} for this entry in {SETTINGS}"
            yield fault(finding.rule, message, fix=fix, severity="warning")


def _errors(job: Job) -> Iterator[Diagnostic]:
    """Those that the project's settings do not deal with already."""
    settings = job.workspace.settings
    for rule in (rules()[name] for name in _RULES):
        assert rule.on_recipe is not None
        for finding in rule.on_recipe(job) if settings.read("rules", rule.name) in (None, "error") else ():
            if isinstance(finding, Diagnostic) and finding.severity == "error":
                named = replace(finding, rule=rule.name, fix=finding.fix or rule.fix, points=(job.point.id,))
                if Waivers(settings.read("waivers", default=[])).unwaived(named):
                    yield named
