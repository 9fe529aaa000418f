"""A check's findings as JSON, GitHub annotations and SARIF."""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..files.read.layout import SETTINGS
from ..model.diagnostics import Diagnostic, Related, printable
from .rule import Rule, rules
from .run import Report
from .terminal import in_a_file, is_option


def as_json(report: Report) -> dict[str, Any]:
    fields = ("rule", "severity", "message", "file", "line", "column", "points", "fix")
    return {
        "diagnostics": [
            {name: getattr(finding, name) for name in fields}
            | {"end-line": finding.end_line, "end-column": finding.end_column}
            | {"related": [other._asdict() for other in finding.related]}
            for finding in map(_printable, report.diagnostics)
        ],
        "not-checked": [gap._asdict() for gap in report.not_checked],
        "waived": report.waived,
        "baselined": report.baselined,
    } | ({} if report.engine is None else {"engine": dict(report.engine)})


def _printable(finding: Diagnostic) -> Diagnostic:
    """The finding with no control character in its words, which a program may print as they are."""
    related = tuple(other._replace(text=printable(other.text)) for other in finding.related)
    fix = "\n".join(map(printable, finding.fix.splitlines()))
    return replace(finding, message=printable(finding.message), related=related, fix=fix)


def repository_prefix(root: Path) -> str:
    """The project's path within its git repository, from which GitHub counts paths."""
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
    return "" if top == root else f"{root.relative_to(top).as_posix()}/"


def as_annotations(findings: Sequence[Diagnostic], prefix: str) -> Iterator[str]:
    """GitHub Actions workflow commands, one a finding."""
    for finding in map(in_a_file, findings):
        properties = {
            "file": finding.file and printable(posixpath.normpath(prefix + finding.file)),
            "line": finding.line,
            "col": finding.column,
            "title": finding.rule,
        }
        listed = ",".join(
            f"{name}={_escaped(str(value), ':,')}" for name, value in properties.items() if value
        )
        level = "notice" if finding.severity == "note" else finding.severity
        yield f"::{level} {listed}::{_escaped(_full_message(finding))}"


def _escaped(text: str, also: str = "") -> str:
    for character in "%\r\n" + also:
        text = text.replace(character, f"%{ord(character):02X}")
    return text


def _full_message(finding: Diagnostic) -> str:
    details = [f"{label}: {text}" if label else text for label, text in finding.details()]
    return "\n".join(map(printable, [*finding.message.split("\n"), *details]))


def as_sarif(findings: Sequence[Diagnostic], prefix: str) -> dict[str, Any]:
    """A SARIF 2.1.0 log."""
    findings = list(map(in_a_file, findings))
    names = sorted({finding.rule for finding in findings})
    results = [
        {
            "ruleId": finding.rule,
            "ruleIndex": names.index(finding.rule),
            "level": finding.severity,
            "message": {"text": _sarif_text(_full_message(finding))},
            "locations": [_location(finding, prefix)],
            "relatedLocations": [
                {"id": number, "message": {"text": _sarif_text(other.label)}, **_location(other, prefix)}
                for number, other in enumerate(finding.related)
                if not is_option(other.file)
            ],
            "partialFingerprints": {"primaryLocationLineHash": fingerprint},  # the only one that GitHub reads
            "properties": {"points": finding.points},
        }
        for finding, fingerprint in zip(findings, _fingerprints(findings), strict=True)
    ]
    driver = {"name": "infx", "rules": list(map(_descriptor, names))}
    run = {"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _fingerprints(findings: Sequence[Diagnostic]) -> Iterator[str]:
    """Names that follow a finding when lines above it come and go. Equal findings are numbered."""
    seen: Counter[str] = Counter()
    for finding in findings:
        identity = ascii((finding.rule, finding.file, finding.message))
        seen[identity] += 1
        yield f"{sha256(identity.encode()).hexdigest()[:32]}:{seen[identity]}"


def _sarif_text(text: str) -> str:
    """SARIF reads `[text](target)` in a plain message as a link."""
    return text.replace("](", "\\](")


def _descriptor(name: str) -> dict[str, Any]:
    unexplained = Rule(name, f"infx reports a fault of the kind {name}.", "The message says what to do.", "")
    rule = rules().get(name, unexplained)
    return {
        "id": name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.reason},
        "help": {"text": rule.fix},
    }


def _location(at: Diagnostic | Related, prefix: str) -> dict[str, Any]:
    """GitHub refuses a whole log for one result without a place, so a fault of no file gets the settings."""
    path = posixpath.normpath(prefix + (at.file or SETTINGS))
    place: dict[str, Any] = {"artifactLocation": {"uri": quote(path, errors="surrogateescape")}}
    if at.line:
        place["region"] = {"startLine": at.line, "startColumn": at.column, "endLine": at.line}
        if isinstance(at, Diagnostic) and (at.end_line, at.end_column) >= (at.line, at.column):
            place["region"] |= {"endLine": at.end_line, "endColumn": at.end_column}
    return {"physicalLocation": place}
