"""YAML values with the way that their owner wrote them: comments, quotes, flow style and anchors."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import Any

from ...model.tree import KeyPath, Nested, Node
from ...model.values import canonical
from .comments import Comments
from .outline import Place

_BREAK = re.compile("\r\n|[\r\n\x85\u2028\u2029]")
_OPENING = re.compile(r"(?:&([\w-]+)\s*)?(.?)( ?)")


@dataclass(eq=False)
class Written(Nested):
    """`value` is a scalar, a `list[Written]` or a `dict[key, Written]`, with aliases and merges expanded.

    It is never changed once built. It is not declared frozen only because that makes building one slow.
    """

    value: Any
    text: str = ""
    """A scalar as it was written, if it had no quotes."""
    opener: str = ""
    """The quote or bracket that it started with, and any space after a bracket."""
    indented: bool = False
    """Whether a list's dashes stand deeper than its key."""
    above: tuple[str, ...] = ()
    """The comment lines over it; an empty one is a blank line."""
    beside: str = ""
    below: tuple[str, ...] = ()
    """The comment lines that trail it."""
    anchor: str = ""
    """Equal values with one anchor are spelt out once."""
    merged: Written | None = None
    """An anchored mapping that this one repeats part of, with `<<`."""

    @cached_property
    def plain(self) -> Any:
        if self.is_list:
            return [item.plain for item in self.value]
        return {key: child.plain for key, child in self.value.items()} if self.is_map else self.value

    @cached_property
    def identity(self) -> str:
        """Equal for values that are equal, types included."""
        if self.is_map:
            return (
                "{" + ",".join(sorted(f"{key!a}:{child.identity}" for key, child in self.value.items())) + "}"
            )
        return canonical(self.plain)

    @property
    def remarks(self) -> tuple[str, ...]:
        """Its own comments, as lines."""
        if not (self.above or self.beside or self.below):
            return ()
        return tuple(filter(None, (*self.above, self.beside, *self.below)))

    def all_remarks(self) -> tuple[str, ...]:
        children = self.entries.values() or self.items
        return (*self.remarks, *(line for child in children for line in child.all_remarks()))

    def leaves(self, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Written]]:
        """Everything but the mappings that hold something."""
        if path and not self.entries:
            yield path, self
        for key, child in self.entries.items():
            yield from child.leaves((*path, key))

    def holding(self, value: Any) -> Written:
        return replace(self, value=value, text="")

    def uncommented(self) -> Written:
        """Without its own comments. Its children keep theirs."""
        return Written(
            self.value, self.text, self.opener, self.indented, anchor=self.anchor, merged=self.merged
        )

    def under(self, comments: Iterable[str]) -> Written:
        return replace(self, above=(*comments, *self.above))

    def put(self, path: KeyPath, new: Written) -> Written:
        if not path:
            return new
        child = self.entries.get(path[0], Written({})).put(path[1:], new)
        return self.holding({**self.entries, path[0]: child})

    def drop(self, path: KeyPath, *, prune: bool = True) -> Written:
        """Without the key at `path` and, with `prune`, the mappings that it leaves empty. Comments stay."""
        key, child = path[0], self.entries.get(path[0])
        if child is None or child.get(*path[1:]) is None:
            return self
        if len(path) > 1:
            child = child.drop(path[1:], prune=prune)
            if child.entries or not prune:
                return self.put((key,), child)
        keys = list(self.entries)
        rest = self.holding({other: self.entries[other] for other in keys if other != key})
        orphans = child.all_remarks()
        for heir in keys[keys.index(key) + 1 :]:
            return rest.put((heir,), rest.entries[heir].under(orphans))
        return replace(rest, below=(*orphans, *rest.below))


def fresh(plain: Any, *, flow: bool = False) -> Written:
    """A value that nobody has written yet."""
    if isinstance(plain, Mapping):
        return Written({key: fresh(child, flow=flow) for key, child in plain.items()}, opener="{" * flow)
    if isinstance(plain, list):
        return Written([fresh(item, flow=flow) for item in plain], opener="[" * flow, indented=True)
    return plain if isinstance(plain, Written) else Written(plain)


def as_written(root: Node) -> Written:
    """A parsed file, with what the parser passed over."""
    return _Reading(root).file()


class _Reading:
    def __init__(self, root: Node) -> None:
        self._root = root
        self._lines = _BREAK.split(root.source.text)
        self._has_anchors = "&" in root.source.text
        self._comments = _comments(root.source.text)
        self._anchored: dict[Place, Written] = {}  # the anchored mapping that holds the key at each place
        self._above: dict[Place, list[tuple[int, str]]] = {}
        self._beside: dict[Place, str] = {}
        self._below: dict[Place, tuple[str, ...]] = {}

    def file(self) -> Written:
        starts: dict[int, list[Place]] = {}
        for place in sorted(set(self._places(self._root))):
            starts.setdefault(place[0], []).append(place)
        waiting: list[tuple[int, str]] = []
        last, inner = (0, 0), self._last_lines()
        for number in range(1, len(self._lines) + 1):
            comment = [self._comments[number]] if number in self._comments else []
            if number in starts:
                first = starts[number][0]
                trailing = self._trailing(waiting, last, first)
                self._below[last] = tuple(text for _, text in trailing)
                self._above[first], waiting = waiting[len(trailing) :], []
                last = starts[number][-1]
                self._beside[last] = comment[0][1] if comment else ""
            elif number <= inner.get(last, 0):  # inside brackets, which are written on one line
                margin = len(self._lines[last[0] - 1]) - len(self._lines[last[0] - 1].lstrip())
                self._above.setdefault(last, []).extend((margin, text) for _, text in comment if text)
            else:
                waiting += comment
        ending = "\n".join(" " * column + text for column, text in waiting).rstrip()
        return replace(self._value(self._root), below=tuple(ending.splitlines()))

    def _last_lines(self) -> dict[Place, int]:
        """For each value in brackets, the line of its last part."""
        lines, waiting = {}, [self._root]
        while waiting:
            node = waiting.pop()
            if self._opening(node)[1]:
                lines[_place(node)] = max(part.line for _, part in node.walk())
            else:
                children = node.entries.values() or node.items
                waiting += (child for child in children if type(child.value) in (dict, list))
        return lines

    def _trailing(self, comments: list[tuple[int, str]], last: Place, coming: Place) -> list[tuple[int, str]]:
        """Of the comments between two entries, those whose indentation ties them to the earlier one."""
        if coming[1] > last[1] or (coming[1] == last[1] and not self._beside.get(last)):
            return []
        return list(
            takewhile(lambda comment: comment[1] and comment[0] >= max(coming[1], last[1] - 1), comments)
        )

    def _opening(self, node: Node) -> tuple[str, str]:
        """The node's anchor and opener."""
        if node.text is not None and not self._has_anchors:  # a scalar without quotes
            return "", ""
        match = _OPENING.match("".join(self._lines[node.line - 1 : node.line]), node.column - 1)
        anchor, first, space = match.groups("") if match else ("", "", "")
        if node.is_map or node.is_list:
            return anchor, first + space if first in ("{", "[") else ""
        return anchor, first if first in ("'", '"') else ""

    def _places(self, node: Node) -> Iterator[Place]:
        """Where a comment can be attached: at each key and item outside brackets."""
        if not self._opening(node)[1]:
            for child in node.entries.values() or node.items:
                yield _place(child)
                if type(child.value) in (dict, list):
                    yield from self._places(child)

    def _value(self, node: Node, place: Place = (0, 0)) -> Written:
        anchor, opener = self._opening(node)
        margin = place[1] - 1 if node.key_line else place[1] - 3
        above = [
            " " * (column - margin) + text if text else "" for column, text in self._above.pop(place, ())
        ]
        beside, below = "", tuple[str, ...]()
        if node.key_line or opener or not node.is_map:  # else its first key has the same place
            beside, below = self._beside.pop(place, ""), self._below.pop(place, ())
        value, merged = node.value, None
        if node.is_map:
            sources = (self._anchored.get(_place(child)) for child in node.entries.values() if self._anchored)
            merged = next((source for source in sources if source and source.anchor != anchor), None)
            value = {key: self._value(child, _place(child)) for key, child in node.entries.items()}
        elif node.is_list:
            value = [self._value(child, _place(child)) for child in node.items]
        indented = bool(node.items) and node.items[0].column > node.key_column + 2
        written = Written(
            value, node.text or "", opener, indented, tuple(above), beside, below, anchor, merged
        )
        for child in node.entries.values() if anchor else ():
            self._anchored.setdefault(_place(child), written)
        return written


def _place(node: Node) -> Place:
    return (node.key_line, node.key_column) if node.key_line else (node.line, node.column)


def _comments(text: str) -> dict[int, tuple[int, str]]:
    """By line number, the column and text of each comment. A blank line has no text."""
    starts = [0, *(line_break.end() for line_break in _BREAK.finditer(text))]
    lines = ((bisect(starts, offset), offset, each) for offset, each in Comments(text).by_offset.items())
    return {line: (offset - starts[line - 1], comment) for line, offset, comment in lines}
