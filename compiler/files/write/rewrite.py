"""Renaming keys and setting values in someone's YAML file. Every other byte stays as it is."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from ...model.tree import KeyPath
from .outline import Extent, Place, Splice, newline_of, quick_outline, spliced
from .writer import line_of, lines_of
from .written import Written, fresh


class UnreachableError(Exception):
    """A path leads through something that is not a mapping, or to a list item that is not there."""


class NewKey(NamedTuple):
    name: str
    value: str = ""
    """What takes the place of the key's value, unless that is null."""


def rewritten(text: str, keys: Mapping[Place, NewKey], values: Mapping[KeyPath, Any]) -> str:
    """`text` with another key at each place, and then with these values.

    A value's key that is absent, or only merged in, is added with its parents.
    """
    document = next(iter(quick_outline(text).children), None)
    if document is None:
        return extended(text, {(): _nested(values)})
    splices = []
    for key, value in _entries(document):
        if new := keys.get(key.place):
            splices.append(_scalar_splice(text, key, new.name))
            key.event.value = new.name
            if new.value and getattr(value.event, "value", "true").lower() not in ("", "~", "null"):
                splices.append(_scalar_splice(text, value, new.value))
    if needed := _without_aliases_that_follow(document, values):
        splices += _assignments(text, document, needed)
    return spliced(text, splices)  # of two insertions at one place, the inner mapping's comes first


def extended(text: str, additions: Mapping[KeyPath, Written]) -> str:
    """`text` with more items or entries at the end of the list or mapping at each path."""
    document = next(iter(quick_outline(text).children), None)
    splices = []
    for path in sorted(additions, key=len, reverse=True):  # of two that end at one place, the inner is first
        span, added = document and document.at(path), additions[path]
        if span and span.kind.endswith("Start"):
            splices.append(_appended(text, span, added, span.end if path else len(text)))
        elif not text.strip():
            return "\n".join(lines_of(added)).lstrip("\n") + "\n"
        elif document is None and not path:
            splices.append(_lines_after(text, len(text), 0, lines_of(added)))
        else:
            raise UnreachableError
    return spliced(text, splices)


def _entries(span: Extent) -> Iterator[tuple[Extent, Extent]]:
    """Each key at any depth, with its value."""
    if span.kind == "MappingStart":
        yield from zip(span.children[::2], span.children[1::2], strict=True)
    for child in span.children:
        yield from _entries(child)


def _without_aliases_that_follow(document: Extent, values: Mapping[KeyPath, Any]) -> dict[KeyPath, Any]:
    """An alias stays as it is if its anchor is given the same value."""
    anchored, aliases = {}, {}
    for path, value in values.items():
        span = document.at(path)
        if span and span.kind == "Alias":
            aliases[path] = span.event.anchor
        elif span and span.event.anchor:
            anchored[span.event.anchor] = value
    following = {
        path for path, name in aliases.items() if name in anchored and anchored[name] == values[path]
    }
    return {path: value for path, value in values.items() if path not in following}


def _assignments(text: str, span: Extent, values: dict[KeyPath, Any]) -> Iterator[Splice]:
    if () in values:
        yield _scalar_splice(text, span, values[()])
        return
    if span.kind == "Alias":  # what it names is shared, so the values go over a merge
        yield span.start, span.end, f"{{<<: {text[span.start : span.end]}, {line_of(_nested(values))[1:]}"
        return
    children = span.by_step
    below: dict[Any, dict[KeyPath, Any]] = defaultdict(dict)
    for path, value in values.items():
        if path[0] in children:
            below[path[0]][path[1:]] = value
    for step, own in below.items():
        yield from _assignments(text, children[step], own)
    if absent := {path: value for path, value in values.items() if path[0] not in children}:
        if span.kind != "MappingStart":
            raise UnreachableError
        yield _appended(text, span, _nested(absent), span.end)


def _nested(values: Mapping[KeyPath, Any]) -> Written:
    root = Written({})
    for path, value in values.items():
        root = root.put(path, fresh(value, flow=True))
    return root


def _scalar_splice(text: str, span: Extent, value: Any) -> Splice:
    """A new value in place of an old one, with the old one's anchor and kind of quotes."""
    anchor = re.compile(r"&\S+\s+").match(text, span.start, span.end)
    style, is_text = getattr(span.event, "style", None) or "", isinstance(value, str)
    new = Written(value, opener=style) if is_text else fresh(value, flow=True)
    # The old value may stand between brackets.
    needs_quotes = is_text and (not value.isprintable() or not set(value).isdisjoint(",[]{}"))
    written = line_of(new, in_brackets=needs_quotes)
    if style in ("|", ">"):  # its extent has the comment on its first line, and its last line breaks
        old = text[span.start : span.end]
        comment = re.match(r"[^#\n]*?( +#[^\r\n]*)", old)
        written += (comment[1] if comment else "") + old[len(old.rstrip()) :]
    return anchor.end() if anchor else span.start, span.end, " " * (span.start == span.end) + written


def _appended(text: str, span: Extent, added: Written, end: int) -> Splice:
    """More entries for a mapping, or items for a list. Unless that is in brackets, they go under `end`."""
    if span.event.flow_style:
        end = span.children[-1].end if span.children else span.end - 1
        return end, end, ", " * bool(span.children) + line_of(added)[1:-1]
    column = span.children[0].place[1] if span.kind == "MappingStart" else span.place[1]
    return _lines_after(text, end, column - 1, lines_of(added))


def _lines_after(text: str, offset: int, indent: int, lines: Iterable[str]) -> Splice:
    """New lines under the one that ends at or after `offset`."""
    newline = newline_of(text)
    added = "".join((" " * indent + line if line else "") + newline for line in lines)
    end = text.find("\n", offset - 1) + 1
    return (end, end, added) if end else (len(text), len(text), newline + added)
