"""The rules that can find an error in a row where they found none in its recipe."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from ...check.rule import rules
from ...check.waivers import Waivers
from ...compile.job import Job
from ...compile.load.recipes import split_reference
from ...files.read.layout import NATIVE, SETTINGS
from ...model.diagnostics import Diagnostic, fault
from ..change import Change
from .derive import NewRow

_GPUS, _CHAT_TEMPLATE = "cluster-gpus", "chat-template"
_REASON = "Added as it ran. Its scores cannot be compared with those that use the chat template."


def stricter_rules(change: Change, jobs: Mapping[NewRow, list[Job]]) -> list[Diagnostic]:
    """Returns a warning for each error.

    A recipe must go on running without the chat template, so that finding is waived for its copy. That is
    not done in InferenceX's own tree, whose policy the rule is.
    """
    warnings, files = [], dict[str, None]()
    for row, own in jobs.items():
        for finding in (finding for job in own for finding in _errors(job)):
            if finding.rule == _CHAT_TEMPLATE and change.before.layout == NATIVE:
                files[split_reference(row.reference)[0]] = None
                message = f"{finding.message}, so {row.key} has scores that cannot be compared with others"
                fix = f"{SETTINGS} waives this for the copy; to compare them, {finding.fix}"
            else:
                message, fix = f"infx check will refuse a row of {row.key}: {finding.message}", finding.fix
            warnings.append(fault(finding.rule, message, fix=fix, severity="warning"))
    if waivers := [{"rule": _CHAT_TEMPLATE, "file": file, "reason": _REASON} for file in files]:
        has_some = change.before.settings.get("waivers")
        fix = f"add a waiver of {_CHAT_TEMPLATE} by hand first"
        change.extend(SETTINGS, {("waivers",): waivers} if has_some else {(): {"waivers": waivers}}, fix)
    return warnings


def _errors(job: Job) -> Iterator[Diagnostic]:
    """Those that the project's settings do not deal with already."""
    settings = job.workspace.settings
    for rule in (rules()[_GPUS], rules()[_CHAT_TEMPLATE]):
        assert rule.on_recipe is not None
        for finding in rule.on_recipe(job) if settings.read("rules", rule.name) in (None, "error") else ():
            if isinstance(finding, Diagnostic) and finding.severity == "error":
                named = replace(finding, rule=rule.name, fix=finding.fix or rule.fix, points=(job.point.id,))
                if Waivers(settings.read("waivers", default=[])).unwaived(named):
                    yield named
