"""The baseline: old findings that do not fail `check`.

It holds no line numbers, so lines may move, and a record outlives a rewording of its finding.
"""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, product
from operator import attrgetter
from pathlib import Path

from ..compile.workspace import Workspace
from ..data import DataFile
from ..files.read.files import whole_file
from ..files.read.layout import BASELINE
from ..model.diagnostics import CompileError, Diagnostic, failure, fault, raise_errors, stoppers_in
from ..model.point import key_of
from ..model.recipe import ROLES
from .rule import rules
from .run import Report

FILE = BASELINE
_VERSION = 1
_EARLIER_WORDINGS = DataFile("earlier-wordings", dict[str, Sequence[str]])


@dataclass(eq=False)
class _Record:
    rule: str
    file: str
    message: str
    points: set[str]
    is_used: bool = False

    @cached_property
    def keys(self) -> set[str]:
        return set(map(key_of, self.points))


class _Waiting:
    """The records that have excused no finding yet, by each of the names that `names_of` gives them."""

    def __init__(self, records: Iterable[_Record], names_of: Callable[[_Record], set[str]]) -> None:
        self._names_of = names_of
        self.records: dict[_Record, None] = {}
        self._by_name: dict[tuple[str, str, str | None], dict[_Record, None]] = defaultdict(dict)
        for record in records:
            self.add(record)

    def add(self, record: _Record) -> None:
        for shelf in self._shelves(record):
            shelf[record] = None

    def remove(self, record: _Record) -> None:
        for shelf in self._shelves(record):
            del shelf[record]

    def _shelves(self, record: _Record) -> list[dict[_Record, None]]:
        names = (None, *self._names_of(record))
        return [self.records, *(self._by_name[record.rule, record.file, name] for name in names)]

    def covering(self, finding: Diagnostic, names: set[str]) -> Iterator[_Record]:
        """Those of the finding's rule and file that have all these names, oldest first."""
        shelf = self._by_name[finding.rule, finding.file, min(names, default=None)]
        return (record for record in shelf if names <= self._names_of(record))


def can_be_baselined(finding: Diagnostic) -> bool:
    rule = rules().get(finding.rule)
    return rule is not None and rule.is_preflight and finding.severity != "note"


def write_baseline(root: Path, report: Report) -> None:
    """One that a merge has broken is replaced, but not a file of another kind or of a later release."""
    from ..files.write.atomic import write_file  # most checks write nothing

    with suppress(OSError, ValueError, RecursionError):
        present = json.loads((root / FILE).read_bytes())
        if present and not (isinstance(present, dict) and present.get("version") == _VERSION):
            message = f"this is no baseline of version {_VERSION}, so infx does not replace it"
            raise failure("baseline", message, whole_file(FILE), fix="upgrade infx, or move the file away")
    write_file(root / FILE, baseline_text(report.sweeps.unfolded(report.diagnostics)).encode())


def baseline_text(findings: list[Diagnostic]) -> str:
    """Raises the faults that keep points from compiling, since those points' records would be lost."""
    if stoppers := stoppers_in(findings):
        raise CompileError(
            [*stoppers, fault("baseline", "the baseline is unchanged until the project compiles")]
        )
    kept = sorted(
        (finding.rule, finding.file, finding.message, sorted(finding.points))
        for finding in findings
        if can_be_baselined(finding)
    )
    records = [dict(zip(("rule", "file", "message", "points"), values, strict=True)) for values in kept]
    return json.dumps({"version": _VERSION, "findings": records}, indent=2, ensure_ascii=False) + "\n"


def without_baselined(report: Report, workspace: Workspace) -> Report:
    """The report without the findings that the baseline records.

    A record excuses one finding, or the several that a finer estimate makes of it, which divide its points.
    """
    baseline = workspace.reader.load(FILE, "baseline")
    if baseline is None:
        return report
    if baseline.root.value is None:
        raise failure("baseline", "the baseline file is empty", whole_file(baseline.file))
    raise_errors(workspace.checker.check("baseline", baseline.root))
    records = [
        _Record(record["rule"], record["file"], record["message"], set(record["points"]))
        for record in baseline.root.read("findings")
    ]

    left = report.sweeps.unfolded(report.diagnostics)
    # A row that gains a concurrency changes its id, but not its entry.
    for says_the_same, by_entry in product((_same_words, _same_subject), (False, True)):
        waiting = _Waiting(records, attrgetter("keys" if by_entry else "points"))
        unmatched = []
        for finding in left:
            names = set(map(key_of, finding.points) if by_entry else finding.points)
            covering = waiting.covering(finding, names) if can_be_baselined(finding) else ()
            if match := next((record for record in covering if says_the_same(record, finding)), None):
                waiting.remove(match)
                if finding.values and (rest := match.points.difference(finding.points)):
                    waiting.add(replace(match, points=rest, is_used=True))
            else:
                unmatched.append(finding)
        left, records = unmatched, list(waiting.records)
    left = report.sweeps.folded(_without_reworded(left, records))
    stale = 0 if report.partial else sum(not record.is_used for record in records)
    return replace(report, diagnostics=left, baselined=len(report.diagnostics) - len(left), stale=stale)


def _without_reworded(findings: list[Diagnostic], records: list[_Record]) -> list[Diagnostic]:
    """The findings that no record holds in an earlier release's words. Marks the records that do."""
    phrases_by_key: dict[str, list[tuple[str, _Record]]] = defaultdict(list)
    for record in records:
        for pattern, phrases in _EARLIER_WORDINGS.content.items() if record.rule == "startup-refusal" else ():
            if match := re.match(pattern, record.message):
                for key, phrase in product(record.keys, phrases):
                    phrases_by_key[key].append((match.expand(phrase).lower(), record))
    left = []
    for finding in findings:
        message = f"{finding.message.lower()} "  # a phrase may end with a space, to end with a whole word
        excuses = [
            [record for phrase, record in phrases_by_key[key] if phrase in message]
            for key in set(map(key_of, finding.points))
        ]
        if excuses and all(excuses) and can_be_baselined(finding):
            for record in chain.from_iterable(excuses):
                record.is_used = True
        else:
            left.append(finding)
    return left


def _same_words(record: _Record, finding: Diagnostic) -> bool:
    return record.message == finding.message


def _same_subject(record: _Record, finding: Diagnostic) -> bool:
    """Whether the record may be this finding as another release worded it.

    A record holds only a message, which must name each of the finding's values. For a finding without
    values, both must have the same numbers, the same roles, and the same words from the line that it shows.
    """
    if finding.values:
        recorded = f" {' '.join(_words(record.message))} "
        return all(f" {' '.join(_words(value))} " in recorded for value in finding.values)
    names = {*_words(finding.excerpt), *ROLES}

    def subject(message: str) -> set[str]:
        return {word for word in _words(message) if word in names or any(map(str.isdigit, word))}

    return subject(record.message) == subject(finding.message)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+(?:[-.]\w+)*", text)
