"""A check's findings for programs: JSON, GitHub annotations and SARIF."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..diagnostics import Diagnostic, Related
from .rule import rules
from .run import Report


def as_json(report: Report) -> dict[str, Any]:
    fields = ("rule", "severity", "message", "file", "line", "column", "points", "fix")
    return {
        "diagnostics": [
            {name: getattr(each, name) for name in fields}
            | {"related": [other._asdict() for other in each.related]}
            for each in report.diagnostics
        ],
        "not-checked": [gap._asdict() for gap in report.not_checked],
        "waived": report.waived,
        "baselined": report.baselined,
    }


def repository_prefix(root: Path) -> str:
    """The project's path within its git repository, from which GitHub counts paths."""
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
    return "" if top == root else f"{root.relative_to(top).as_posix()}/"


def as_annotations(findings: Sequence[Diagnostic], prefix: str) -> Iterator[str]:
    """GitHub Actions workflow commands, one a finding."""
    for each in findings:
        properties = {
            "file": each.file and prefix + each.file,
            "line": each.line,
            "col": each.column,
            "title": each.rule,
        }
        listed = ",".join(
            f"{name}={_escaped(str(value), ':,')}" for name, value in properties.items() if value
        )
        level = "notice" if each.severity == "note" else each.severity
        yield f"::{level} {listed}::{_escaped(_full_message(each))}"


def _escaped(text: str, also: str = "") -> str:
    for character in "%\r\n" + also:
        text = text.replace(character, f"%{ord(character):02X}")
    return text


def _full_message(finding: Diagnostic) -> str:
    return "\n".join(
        [finding.message, *(f"{label}: {text}" if label else text for label, text in finding.details())]
    )


def as_sarif(findings: Sequence[Diagnostic], prefix: str) -> dict[str, Any]:
    """A SARIF 2.1.0 log."""
    names = sorted({each.rule for each in findings})
    results = [
        {
            "ruleId": each.rule,
            "ruleIndex": names.index(each.rule),
            "level": each.severity,
            "message": {"text": _sarif_text(_full_message(each))},
            "locations": [_location(each, prefix)] if each.file else [],
            "relatedLocations": [
                {"id": number, "message": {"text": _sarif_text(other.label)}, **_location(other, prefix)}
                for number, other in enumerate(each.related)
            ],
            "properties": {"points": each.points},
        }
        for each in findings
    ]
    driver = {"name": "infx", "rules": list(map(_descriptor, names))}
    run = {"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _sarif_text(text: str) -> str:
    """SARIF reads `[text](target)` in a plain message as a link."""
    return text.replace("](", "\\](")


def _descriptor(name: str) -> dict[str, Any]:
    rule = rules().get(name)
    return {"id": name} | (
        {"fullDescription": {"text": rule.reason}, "help": {"text": rule.fix}} if rule else {}
    )


def _location(at: Diagnostic | Related, prefix: str) -> dict[str, Any]:
    place: dict[str, Any] = {"artifactLocation": {"uri": quote(prefix + at.file, errors="surrogateescape")}}
    if at.line:
        place["region"] = {"startLine": at.line, "startColumn": at.column}
    return {"physicalLocation": place}
