"""What edits to a YAML file share: where ruamel.yaml finds each key and value, and how text is put there."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML, events

Place = tuple[int, int]
"""The line and column of a key, as `Node.key_line` and `Node.key_column` give them."""
Splice = tuple[int, int, str]
"""The start and end of some text, and what takes its place."""


@dataclass
class Span:
    """A value's extent in the text. A mapping's `children` are its keys and values in turn."""

    event: Any
    start: int
    end: int
    children: list[Span] = field(default_factory=list)

    @property
    def place(self) -> Place:
        return self.event.start_mark.line + 1, self.event.start_mark.column + 1

    def scalars(self) -> Iterator[Span]:
        if isinstance(self.event, events.ScalarEvent):
            yield self
        for child in self.children:
            yield from child.scalars()


def outline(text: str) -> Span:
    open_spans = [Span(None, 0, len(text))]
    for event in YAML(pure=True).parse(text):
        span = Span(event, event.start_mark.index, event.end_mark.index)
        if isinstance(event, events.NodeEvent):
            open_spans[-1].children.append(span)
            if isinstance(event, events.CollectionStartEvent):
                open_spans.append(span)
            elif not text[span.start : span.end]:  # an empty value is marked at whatever follows it
                siblings = open_spans[-1].children
                span.start = span.end = after_colon(text, siblings[-2].end) if len(siblings) > 1 else span.end
        elif isinstance(event, events.CollectionEndEvent):
            closed = open_spans.pop()
            closed.end = span.end if closed.event.flow_style else closed.children[-1].end
    return open_spans[0]


def after_colon(text: str, key_end: int) -> int:
    colon = re.compile(r"[ \t]*:([ \t]+&\S+)?").match(text, key_end)
    return colon.end() if colon else key_end


def spliced(text: str, splices: Iterable[Splice]) -> str:
    """`text` with splices that do not overlap. Insertions at one place keep the order they are given in."""
    in_order = sorted(splices, key=lambda splice: splice[:2])
    for start, end, replacement in reversed(in_order):
        text = text[:start] + replacement + text[end:]
    return text


def newline_of(text: str) -> str:
    """The line ending for lines that are added to `text`."""
    return "\r\n" if "\r\n" in text else "\n"


def encoded_like(original: bytes, text: str) -> bytes:
    """The bytes of an edited file. It keeps its byte-order mark, if it had one."""
    return text.encode("utf-8-sig" if original.startswith(codecs.BOM_UTF8) else "utf-8")
