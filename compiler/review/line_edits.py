"""Which lines of a project's files were edited between two revisions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from ..files.read.files import Reader
from ..model.diagnostics import CompileError

_MOST_PAIRS = 250_000
"""Two runs of lines are compared exactly if they make no more pairs than this. The cost is quadratic."""


@dataclass
class FileEdits:
    """One file's line diff. Lines count from 1."""

    old_lines: list[str]
    new_lines: list[str]
    added: set[int] = field(default_factory=set)
    """Lines of the new file."""
    deleted: set[int] = field(default_factory=set)
    """Lines of the old file."""
    rewritten: dict[int, int] = field(default_factory=dict)
    """For a deleted line, the added line that took its place."""

    @property
    def is_edited(self) -> bool:
        return bool(self.added or self.deleted)


class LineEdits:
    """Compares a file when it is first asked about."""

    def __init__(self, old: Reader, new: Reader) -> None:
        self._old = old
        self._new = new
        self._files: dict[str, FileEdits] = {}

    def of(self, file: str) -> FileEdits:
        if file not in self._files:
            self._files[file] = _compare(_lines(self._old, file), _lines(self._new, file))
        return self._files[file]


def _lines(reader: Reader, file: str) -> list[str]:
    try:
        return [line.rstrip() for line in reader.text(file).lines] if file else []
    except CompileError:  # no value came from it, and whatever needed it has reported the fault
        return []


def _compare(old: list[str], new: list[str]) -> FileEdits:
    edits = FileEdits(old, new)
    for deleted, added in _hunks(old, new, range(len(old)), range(len(new))):
        edits.deleted.update(index + 1 for index in deleted)
        edits.added.update(index + 1 for index in added)
        if len(deleted) == len(added):
            edits.rewritten.update((was + 1, now + 1) for was, now in zip(deleted, added, strict=True))
    return edits


def _hunks(old: list[str], new: list[str], was: range, now: range) -> Iterator[tuple[range, range]]:
    """The runs of lines that differ within two ranges of indexes."""
    start = shared_start(old[was.start : was.stop], new[now.start : now.stop])
    was, now = was[start:], now[start:]
    end = shared_start(old[was.start : was.stop][::-1], new[now.start : now.stop][::-1])
    was, now = was[: len(was) - end], now[: len(now) - end]

    # On long runs difflib passes over common lines, of which masters have many. So look again at its hunks.
    is_rough = len(was) * len(now) > _MOST_PAIRS
    matcher = SequenceMatcher(None, old[was.start : was.stop], new[now.start : now.stop], autojunk=is_rough)
    for action, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        hunk = was[old_start:old_end], now[new_start:new_end]
        if action == "replace" and is_rough and hunk != (was, now):
            yield from _hunks(old, new, *hunk)
        elif action != "equal":
            yield hunk


def shared_start(one: Sequence[str], other: Sequence[str]) -> int:
    """How many leading items two sequences have in common."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))
