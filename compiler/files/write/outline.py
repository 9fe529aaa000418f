"""What edits to a YAML file share: where a parser finds each key and value, and how text is put there."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import yaml

Place = tuple[int, int]
"""The line and column of a key, as `Node.key_line` and `Node.key_column` give them."""
Splice = tuple[int, int, str]
"""The start and end of some text, and what takes its place."""


@dataclass
class Extent:
    """A value's extent in the text. A mapping's `children` are its keys and values in turn."""

    event: Any
    start: int
    end: int
    children: list[Extent] = field(default_factory=list)

    @property
    def place(self) -> Place:
        return self.event.start_mark.line + 1, self.event.start_mark.column + 1

    @property
    def kind(self) -> str:
        """`Scalar`, `Alias`, `MappingStart` or `SequenceStart`."""
        return _kind(self.event)

    @cached_property
    def by_step(self) -> dict[Any, Extent]:
        """The values of a mapping by their keys, or the items of a list by their indexes."""
        if self.kind == "MappingStart":
            keys = (getattr(key.event, "value", None) for key in self.children[::2])
            return dict(zip(keys, self.children[1::2], strict=True))
        return dict(enumerate(self.children))

    def at(self, path: Sequence[Any]) -> Extent | None:
        child = self.by_step.get(path[0]) if path else self
        return child.at(path[1:]) if child and path else child


def outline(text: str) -> Extent:
    """As ruamel.yaml reads the text, for the edits that must account for every comment."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        return _outline(text, YAML(pure=True).parse(text))
    except YAMLError as error:  # it refuses a little of what PyYAML reads
        raise yaml.YAMLError(str(error)) from None


def quick_outline(text: str) -> Extent:
    """As libyaml reads it, which is many times faster. A bump renames keys in hundreds of files."""
    return _outline(text, yaml.parse(text, yaml.CSafeLoader))


def _kind(event: object) -> str:
    """Both parsers name their events alike."""
    return type(event).__name__.removesuffix("Event")


def _outline(text: str, events: Iterable[Any]) -> Extent:
    open_spans = [Extent(None, 0, len(text))]
    for event in events:
        span, kind = Extent(event, event.start_mark.index, event.end_mark.index), _kind(event)
        if kind in ("Scalar", "Alias", "MappingStart", "SequenceStart"):
            open_spans[-1].children.append(span)
            if kind.endswith("Start"):
                open_spans.append(span)
            elif not text[span.start : span.end]:  # an empty value is marked at whatever follows it
                siblings = open_spans[-1].children
                span.start = span.end = after_colon(text, siblings[-2].end) if len(siblings) > 1 else span.end
        elif kind in ("MappingEnd", "SequenceEnd"):
            closed = open_spans.pop()
            closed.end = span.end if closed.event.flow_style else closed.children[-1].end
    return open_spans[0]


def after_colon(text: str, key_end: int) -> int:
    colon = re.compile(r"[ \t]*:([ \t]+&\S+)?").match(text, key_end)
    return colon.end() if colon else key_end


def spliced(text: str, splices: Iterable[Splice]) -> str:
    """`text` with splices that do not overlap. Insertions at one place keep the order they are given in."""
    in_order = sorted(splices, key=lambda splice: splice[:2])
    parts, position = [], 0
    for start, end, replacement in in_order:
        parts += [text[position:start], replacement]
        position = end
    return "".join([*parts, text[position:]])


def newline_of(text: str) -> str:
    """The line ending for lines that are added to `text`."""
    return "\r\n" if "\r\n" in text else "\n"


def encoded_like(original: bytes, text: str) -> bytes:
    """The bytes of an edited file. It keeps its byte-order mark, if it had one."""
    return text.encode("utf-8-sig" if original.startswith(codecs.BOM_UTF8) else "utf-8")
