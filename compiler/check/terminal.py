"""A check's findings as a person reads them in a terminal."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..model.diagnostics import Diagnostic, Related

_FEWEST_REPEATS = 5
"""Fewer findings than this are easier to read one by one."""


def with_repeats_joined(findings: Sequence[Diagnostic]) -> list[Diagnostic]:
    """A warning or note that many places share word for word is shown once, with a line for each other place.

    An error is always shown whole, and so is a finding that has related lines of its own.
    """
    repeats: dict[object, list[Diagnostic]] = defaultdict(list)
    for finding in findings:
        stands_alone = finding.severity == "error" or finding.related or not finding.file
        wording = (finding.rule, finding.severity, finding.message, finding.fix)
        repeats[finding if stands_alone else wording].append(finding)
    stand_ins: dict[Diagnostic, list[Diagnostic]] = {}
    for first, *others in repeats.values():
        if 1 + len(others) >= _FEWEST_REPEATS:
            stand_ins |= {other: [] for other in others} | {first: [joined(first, others)]}
    return [shown for finding in findings for shown in stand_ins.get(finding, [finding])]


def joined(first: Diagnostic, others: list[Diagnostic]) -> Diagnostic:
    """`first`, standing for `others` too: it gains their points, and a related line for each of them."""
    places = [Related("also", other.file, other.line, other.column, "") for other in others]
    points = dict.fromkeys(point for finding in (first, *others) for point in finding.points)
    return replace(first, related=(*first.related, *places), points=tuple(points))


def seen_from(folder: Path, root: Path, finding: Diagnostic) -> Diagnostic:
    """The finding with its files named from `folder`, so that they can be opened from there."""

    def shortest_name(file: str) -> str:
        if not file or folder == root:
            return file
        return min(os.path.relpath(root / file, folder), os.path.normpath(root / file), key=len)

    related = tuple(line._replace(file=shortest_name(line.file)) for line in finding.related)
    return replace(finding, file=shortest_name(finding.file), related=related)
