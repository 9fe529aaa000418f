"""The baseline: old findings that do not fail `check`. It holds no line numbers, so lines may move."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..diagnostics import CompileError, Diagnostic, failure, fault, raise_errors
from ..emit.atomic import write_file
from ..load.files import whole_file
from ..load.layout import BASELINE
from ..model.point import key_of
from ..workspace import Workspace
from .rule import rules
from .run import Report

FILE = BASELINE
_VERSION = 1


def can_be_baselined(finding: Diagnostic) -> bool:
    rule = rules().get(finding.rule)
    return rule is not None and rule.is_preflight and finding.severity != "note"


def write_baseline(root: Path, report: Report) -> None:
    write_file(root / FILE, _baseline_text(report.sweeps.unfolded(report.diagnostics)).encode())


def _baseline_text(findings: list[Diagnostic]) -> str:
    """Raises the faults that keep points from compiling, since those points' records would be lost."""
    stoppers = [
        e for e in findings if e.severity == "error" and not can_be_baselined(e) and e.rule != "bound-key"
    ]
    if stoppers:
        raise CompileError(
            [*stoppers, fault("baseline", "the baseline is unchanged until the project compiles")]
        )
    kept = sorted((e.rule, e.file, e.message, sorted(e.points)) for e in findings if can_be_baselined(e))
    records = [dict(zip(("rule", "file", "message", "points"), each, strict=True)) for each in kept]
    return json.dumps({"version": _VERSION, "findings": records}, indent=2, ensure_ascii=False) + "\n"


def without_baselined(report: Report, workspace: Workspace) -> Report:
    """The report without the findings that the baseline records. Each record excuses one finding."""
    baseline = workspace.reader.load(FILE, "baseline")
    if baseline is None:
        return report
    if baseline.root.value is None:
        raise failure("baseline", "the baseline file is empty", whole_file(baseline.file))
    raise_errors(workspace.checker.check("baseline", baseline.root))
    records: dict[tuple[str, str, str], list[Any]] = defaultdict(list)
    for record in baseline.root.read("findings"):
        records[record["rule"], record["file"], record["message"]].append(record["points"])

    left = report.sweeps.unfolded(report.diagnostics)
    for identity in (_ids, _config_keys):  # a row that gains a concurrency changes its id, but not its entry
        unmatched = []
        for finding in left:
            waiting = (
                records[finding.rule, finding.file, finding.message] if can_be_baselined(finding) else []
            )
            match = next((ids for ids in waiting if identity(finding.points) <= identity(ids)), None)
            if match is None:
                unmatched.append(finding)
            else:
                waiting.remove(match)
        left = unmatched
    left = report.sweeps.folded(left)
    stale = 0 if report.partial else sum(map(len, records.values()))
    return replace(report, diagnostics=left, baselined=len(report.diagnostics) - len(left), stale=stale)


def _ids(points: Iterable[str]) -> set[str]:
    return set(points)


def _config_keys(points: Iterable[str]) -> set[str]:
    return set(map(key_of, points))
