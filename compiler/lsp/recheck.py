"""After an edit, checking only the points that it reaches, and keeping the other findings.

The result stands until the next check of the whole project, which alone can say what is unused.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from ..check.run import Report
from ..model.diagnostics import Diagnostic, collate, stoppers_in
from ..model.globs import key_of_file
from ..model.point import key_of
from ..model.tree import Node
from ..review.line_edits import shared_start
from .revision import EditorProject

SELECTION_RULES = ("path", "config-key")
"""They are about a command's arguments, and the server chose those."""
_UNUSED_FILES = ("orphan-recipe", "unused-fragment")
_UNUSED = (*_UNUSED_FILES, "unused-variant")


class EditedStretch(NamedTuple):
    """One stretch of a file's lines that holds all its changes. Lines count from 1."""

    file: str
    first: int
    old_end: int
    new_end: int
    """The first line after the stretch, before and after the edit."""

    @classmethod
    def between(cls, file: str, before: str, after: str) -> EditedStretch:
        old, new = before.splitlines(), after.splitlines()
        head = shared_start(old, new)
        tail = shared_start(old[head:][::-1], new[head:][::-1])
        return cls(file, head + 1, len(old) - tail + 1, len(new) - tail + 1)

    def moved(self, line: int) -> int:
        return line + self.new_end - self.old_end if line >= self.old_end else line


def after_recipe_edit(
    findings: list[Diagnostic], project: EditorProject, edit: EditedStretch, keys: list[str]
) -> list[Diagnostic]:
    """For a recipe or a fragment. `keys` are the entries that may use it; a plain project has none."""
    report = project.findings(keys, [edit.file])
    ids = project.workspace.graph.points_reached_by(edit.file)
    own_key = key_of_file(edit.file) if project.workspace.is_plain else None
    return _joined(findings, report, edit, lambda id: id in ids or key_of(id) == own_key, lambda line: True)


def touched_entries(before: Node | None, after: Node | None, edit: EditedStretch) -> list[str]:
    """The keys of a master's entries that changed, which an anchor can do from afar, or hold the edit."""
    old, new = (master.entries if master else {} for master in (before, after))
    changed = [
        key for key in old | new if key not in old or key not in new or old[key].plain != new[key].plain
    ]
    holders = [_entry_at(after, line) for line in (edit.first, max(edit.first, edit.new_end - 1))]
    return [str(key) for key in dict.fromkeys([*changed, *holders]) if key is not None]


def after_master_edit(
    findings: list[Diagnostic], project: EditorProject, edit: EditedStretch, keys: list[str]
) -> list[Diagnostic]:
    master = project.tree(edit.file)

    def is_checked_line(line: int) -> bool:
        return master is None or _entry_at(master, line) in (*keys, None)

    return _joined(findings, project.findings(keys), edit, lambda id: key_of(id) in keys, is_checked_line)


def _entry_at(master: Node | None, line: int) -> object:
    above = [key for key, entry in master.entries.items() if entry.key_line <= line] if master else []
    return above[-1] if above else None


def _joined(
    earlier: list[Diagnostic],
    report: Report,
    edit: EditedStretch,
    is_checked_point: Callable[[str], bool],
    is_checked_line: Callable[[int], bool],
) -> list[Diagnostic]:
    """The report's findings, and the earlier ones about what it did not check."""
    fresh = [
        finding
        for finding in report.diagnostics
        if finding.rule not in SELECTION_RULES and (finding.points or finding.file == edit.file)
    ]
    compiles = not stoppers_in(fresh)
    kept = []
    for finding in _moved(earlier, edit):
        if finding.points:
            points = tuple(id for id in finding.points if not is_checked_point(id))
            if points:
                kept.append(finding if points == finding.points else replace(finding, points=points))
        elif finding.rule in _UNUSED:
            if compiles:  # otherwise `check` does not say what is unused
                kept.append(finding)
        elif finding.file != edit.file or not is_checked_line(finding.line):
            kept.append(finding)
    return collate([*fresh, *kept])


def _moved(findings: Iterable[Diagnostic], edit: EditedStretch) -> Iterator[Diagnostic]:
    """The findings at their new lines, without those whose own line was edited."""
    for finding in findings:
        if any(place.file == edit.file for place in finding.related):
            related = tuple(
                place._replace(line=edit.moved(place.line)) if place.file == edit.file else place
                for place in finding.related
            )
            finding = replace(finding, related=related)
        if finding.file != edit.file or finding.rule in _UNUSED_FILES:  # those stay at the top
            yield finding
        elif not edit.first <= finding.line < edit.old_end:
            yield replace(finding, line=edit.moved(finding.line), end_line=edit.moved(finding.end_line))
