"""Findings as a person reads them in a terminal."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Literal

from ..model.diagnostics import SEVERITIES, Diagnostic, Related, Severity, plural, position, printable
from ..model.values import grouped

Detail = Literal["full", "short"]
"""How much is said of a rule's findings. A finding that several places share is always shown once.

`full` shows each finding whole, with all its places. `short` gives one line to each after the first few.
"""

_SHOWN_WHOLE = 3
"""How many findings of one rule and severity are shown whole."""
_LONG_REPORT = 40
"""With more findings than this in all, one of each rule is shown whole."""
_OTHER_PLACES = 2
"""How many other places of a shared warning or note are listed, where the rest are counted."""
_FEW_FINDINGS = 5
"""So many can be taken in without a table of their rules."""


def paragraphs(
    findings: Sequence[Diagnostic], detail: Detail, check_command: str = ""
) -> Iterator[tuple[Severity, str]]:
    """The findings rule by rule. Errors are last, since the end of the output is what stays in view.

    `check_command` is the `infx check` that finds them again. With it, a long and `short` report counts most
    places of a shared warning or note, and names the command that lists them.
    """
    in_order = sorted(findings, key=lambda finding: -SEVERITIES.index(finding.severity))
    by_rule = grouped(in_order, lambda finding: (finding.severity, finding.rule))
    is_long = len(findings) > _LONG_REPORT
    for (severity, rule), of_rule in by_rule.items():
        groups = _repeats(of_rule)
        is_counted = check_command and is_long and detail == "short" and severity != "error"
        listing = f"{check_command} --rule {rule}" if is_counted else ""
        whole = groups if detail == "full" else groups[: 1 if is_long else _SHOWN_WHOLE]
        for group in whole:
            has_related = detail == "full" or (len(group) <= _SHOWN_WHOLE and not is_long)
            yield severity, str(_joined(group, listing, has_related=has_related))
        if rest := groups[len(whole) :]:
            shown_fixes = {group[0].fix for group in whole}
            yield severity, "\n".join(_one_line_each(rest, shown_fixes, listing))


def _repeats(findings: Sequence[Diagnostic]) -> list[list[Diagnostic]]:
    """The findings in groups, each of which shares its words."""
    groups: dict[object, list[Diagnostic]] = defaultdict(list)
    for finding in findings:
        wording = (finding.message.removesuffix(finding.sweep_extent), finding.fix)
        groups[wording if finding.file else finding].append(finding)
    return list(groups.values())


def _joined(group: list[Diagnostic], listing: str, *, has_related: bool) -> Diagnostic:
    """The first finding, standing for the others too: it gains their jobs and their places.

    With `listing`, a command that lists the places, most of them are only counted.
    """
    first, *others = group
    counted = others[_OTHER_PLACES:] if listing and len(others) > _OTHER_PLACES + 1 else []
    lines = dict.fromkeys(first.related)
    for other in others[: len(others) - len(counted)]:
        lines[Related("also", other.file, other.line, other.column, other.sweep_extent.strip())] = None
        lines |= dict.fromkeys(other.related if has_related else ())
    if counted:
        more = f"{len(counted)} more places, which {listing} lists"
        lines[Related("also", "", 0, 0, more)] = None
    points = dict.fromkeys(point for finding in group for point in finding.points)
    return replace(first, related=tuple(lines), points=tuple(points))


def _one_line_each(groups: list[list[Diagnostic]], shown_fixes: set[str], listing: str) -> Iterator[str]:
    """A heading, and a line for each finding. It has the fix too, unless that has been shown whole."""
    example = groups[0][0]
    advice = f"; {listing} shows them whole" if listing else ""
    yield f"{example.severity}[{example.rule}]: {sum(map(len, groups))} more{advice}"
    for first, *others in groups:
        line = f"{position(first.file, first.line, first.column)}  {first.message}".strip()
        if others and listing:
            line += f"; likewise in {plural(len(others), 'more place')}"
        if first.fix and first.fix not in shown_fixes:
            line += f"  (fix: {'; '.join(first.fix.splitlines())})"
        yield f"  {printable(line)}"
        for other in () if listing else others:
            yield printable(
                f"  {position(other.file, other.line, other.column)}  likewise{other.sweep_extent}"
            )


def is_option(file: str) -> bool:
    """Whether a finding's place is a value on the command line, which has its option in place of a file."""
    return file.startswith("--vary ")


def in_a_file(finding: Diagnostic) -> Diagnostic:
    """For a format whose places must be files: an option moves into the message."""
    if not is_option(finding.file):
        return finding
    return replace(finding, message=f"{finding.file}: {finding.message}", file="", line=0, column=0)


def concise(finding: Diagnostic) -> str:
    """One line as compilers write it, for editors and grep. A fault of a whole file stands at its start."""
    finding = in_a_file(finding)
    place = position(finding.file, finding.line or 1, finding.column or 1) if finding.file else "infx"
    return printable(f"{place}: {finding.severity}[{finding.rule}]: {finding.message}")


def totals(findings: Sequence[Diagnostic]) -> list[str]:
    """A table of how many findings each rule has, errors first. A short report needs none."""
    counts = Counter((finding.severity, finding.rule) for finding in findings)
    if len(findings) <= _FEW_FINDINGS or len(counts) == 1:
        return []
    rows = sorted(counts.most_common(), key=lambda row: SEVERITIES.index(row[0][0]))
    width = max(len(rule) for _, rule in counts)
    lines = [f"  {rule:<{width}}  {plural(count, severity)}" for (severity, rule), count in rows]
    return ["By rule:", *lines, ""]


def seen_from(folder: Path, root: Path, finding: Diagnostic) -> Diagnostic:
    """The finding with its files named from `folder`, so that they can be opened from there."""
    if folder == root:
        return finding
    related = tuple([line._replace(file=shortest_name(folder, root, line.file)) for line in finding.related])
    return finding.changed(file=shortest_name(folder, root, finding.file), related=related)


@lru_cache(maxsize=64)  # findings come file by file
def shortest_name(folder: Path, root: Path, file: str) -> str:
    if not file or is_option(file):
        return file
    parent, name = os.path.split(file)
    return os.path.normpath(f"{_shortest_way(folder, root, parent)}/{name}")


@lru_cache(maxsize=64)
def _shortest_way(folder: Path, root: Path, parent: str) -> str:
    return min(os.path.relpath(root / parent, folder), os.path.normpath(root / parent), key=len).rstrip("/")
