"""From a value to the edited line on which it is written."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from ..model.diagnostics import locate, position
from ..model.tree import Node
from .line_edits import LineEdits


class CausingLine(NamedTuple):
    file: str
    line: int
    column: int
    deleted: bool = False
    """The line is of the old revision, and the change comes from its going."""

    def __str__(self) -> str:
        return position(self.file, self.line, self.column) + (" (deleted)" if self.deleted else "")

    @classmethod
    def at(cls, node: Node, *, deleted: bool = False) -> CausingLine:
        return cls(*locate(node), deleted)

    @property
    def whole_line(self) -> tuple[str, int, bool]:
        """What the causes on one line have in common."""
        return self.file, self.line, self.deleted


class EditedLines:
    """The lines that one side has and the other lacks: the added ones, or the deleted ones.

    Each method takes nodes of that side, and returns None if what it looks at was not edited.
    """

    def __init__(self, edits: LineEdits, *, deleted: bool) -> None:
        self._edits = edits
        self._deleted = deleted
        # Thousands of jobs may come from one file, and each asks about the same lines.
        self._merge_keys: dict[tuple[str, int, int], CausingLine | None] = {}
        self._with_content: dict[str, list[int]] = {}

    def in_value(self, node: Node | None) -> CausingLine | None:
        """The first edited line of a value, of its key, or of anything inside it."""
        for _, part in node.walk() if node else ():
            numbers = self._numbers(part.source.file)
            for number in _own_lines(part) if numbers else ():
                if number in numbers:
                    return self._cause(part, number)
        return None

    def in_heading(self, node: Node | None) -> CausingLine | None:
        """The line of a mapping's key, or of a merge key among its entries."""
        if node is None or not (numbers := self._numbers(node.source.file)):
            return None
        if node.key_line in numbers:
            return self._cause(node, node.key_line)
        start = (node.source.file, node.line, node.column)
        if start not in self._merge_keys:
            self._merge_keys[start] = self._merge_key(node, numbers)
        return self._merge_keys[start]

    def _merge_key(self, node: Node, numbers: set[int]) -> CausingLine | None:
        lines = node.source.lines
        for number in range(node.line, len(lines) + 1) if node.line else ():
            text = lines[number - 1]
            indent = len(text) - len(text.lstrip())
            if number > node.line and _has_content(text) and indent < node.column - 1:
                break
            if number in numbers and text[node.column - 1 :].startswith("<<"):
                return CausingLine(node.source.file, number, node.column, self._deleted)
        return None

    def nearest(self, file: str, line: int) -> CausingLine | None:
        """The edited line of a file that is closest to `line`. Comments and blank lines change nothing."""
        edits = self._edits.of(file)
        lines = edits.old_lines if self._deleted else edits.new_lines
        if file not in self._with_content:
            edited = sorted(self._numbers(file))
            self._with_content[file] = [number for number in edited if _has_content(lines[number - 1])]
        numbers = self._with_content[file]
        if not numbers:
            return None
        index = bisect_left(numbers, line)
        number = min(numbers[max(index - 1, 0) : index + 1], key=lambda number: abs(number - line))
        return CausingLine(file, number, _first_column(lines[number - 1]), self._deleted)

    def _numbers(self, file: str) -> set[int]:
        edits = self._edits.of(file)
        return edits.deleted if self._deleted else edits.added

    def _cause(self, node: Node, number: int) -> CausingLine:
        file, line, column = locate(node)
        if number != line:
            column = _first_column(node.source.line(number))
        return CausingLine(file, number, column, self._deleted)


class BothSidesEdits(NamedTuple):
    """The edited lines of both sides."""

    added: EditedLines
    deleted: EditedLines
    by_file: LineEdits

    @classmethod
    def of(cls, edits: LineEdits) -> BothSidesEdits:
        return cls(EditedLines(edits, deleted=False), EditedLines(edits, deleted=True), edits)

    def between(self, old: Node | None, new: Node | None) -> CausingLine | None:
        """The edited line of the new value, or else of the old one."""
        return self.added.in_value(new) or self.deleted.in_value(old)

    def nearest(self, file: str, line: int = 0) -> CausingLine | None:
        causes = filter(None, (self.added.nearest(file, line), self.deleted.nearest(file, line)))
        return min(causes, key=lambda cause: abs(cause.line - line), default=None)

    def rewritten_as(self, cause: CausingLine) -> tuple[str, int, bool] | None:
        """The added line that took the place of a deleted one, in the form of `CausingLine.whole_line`."""
        line = self.by_file.of(cause.file).rewritten.get(cause.line) if cause.deleted else None
        return (cause.file, line, False) if line else None


def _own_lines(node: Node) -> Iterator[int]:
    """The lines of a scalar and its key. A mapping or list has only its key's."""
    if not (node.entries or node.items):
        last_line, last_column = node.end or (node.line, 0)
        ends_before_line = last_column == 1 and last_line > node.line  # as a block scalar does
        yield from range(node.line, last_line + 1 - ends_before_line)
    yield node.key_line


def _has_content(line: str) -> bool:
    return line.lstrip()[:1] not in ("", "#")


def _first_column(line: str) -> int:
    return len(line) - len(line.lstrip()) + 1
