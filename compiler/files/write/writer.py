"""`Written` values back to text that YAML 1.1 reads as the same values."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Any

import yaml

from .text import dump
from .written import Written

_SAFE_IN_BRACKETS = re.compile(r"[\w./+~-][\w./+=@-]*")


def text_of(file: Written) -> str:
    draft = _Writer(())
    lines = draft.file(file)
    if draft.aliased:  # only now is it known which anchors are needed
        lines = _Writer(draft.aliased).file(file)
    return "\n".join(lines).lstrip("\n") + "\n"


def lines_of(value: Written) -> list[str]:
    """The entries of a mapping or the items of a list, which have no anchors, without indentation."""
    writer = _Writer(())
    return writer.file(value) if value.is_map else writer.items(value)


def line_of(value: Written, *, in_brackets: bool = True) -> str:
    """A value that has no anchors, on one line."""
    return _Writer(()).inline(value, in_brackets=in_brackets)[0]


class _Writer:
    def __init__(self, needed: Collection[str]) -> None:
        self._needed = needed
        self._defined: dict[str, Written] = {}
        self.aliased: set[str] = set()

    def file(self, root: Written) -> list[str]:
        return [*root.above, *(self._mapping(root) if root.entries else ["{}"]), *root.below]

    def _mapping(self, mapping: Written) -> Iterator[str]:
        for key, child in self._own_entries(mapping):
            yield from self._entry(f"{key}:", child)

    def _own_entries(self, mapping: Written) -> Iterator[tuple[str, Written]]:
        """The spelt keys and their values, with `<<` for what the mapping repeats of another."""
        source = mapping.merged and self._defined.get(mapping.merged.anchor, mapping.merged)
        inherited = source.entries if source and self._can_merge(source, mapping) else {}
        if source and inherited:
            yield "<<", Written(inherited, anchor=source.anchor)
        for key, child in mapping.entries.items():
            other = inherited.get(key)
            if other is None or other.identity != child.identity or _says_more(child, other):
                yield _scalar(Written(key), in_brackets=bool(mapping.opener))[0], child

    def _can_merge(self, source: Written, mapping: Written) -> bool:
        """Whether `mapping` may be written with `<<: source`.

        If the file no longer defines `source`, it is spelt out in place, which is worth doing only if
        `mapping` overrides none of it.
        """
        if not source.entries.keys() <= mapping.entries.keys():
            return False
        is_whole = all(
            mapping.entries[key].identity == value.identity for key, value in source.entries.items()
        )
        return is_whole or source.anchor in self._defined

    def _entry(self, lead: str, node: Written) -> Iterator[str]:
        """The lines of one key or list item, without the indentation of its parent."""
        yield from node.above
        beside = f"  {node.beside}" if node.beside else ""
        mark = self._mark(node)
        if mark.startswith("*"):
            yield f"{lead} {mark}{beside}"
        elif node.opener or not (node.entries or node.items):
            first, *rest = self.inline(node, in_brackets=False)
            yield " ".join(filter(None, (lead, mark, first))) + beside
            yield from rest
        else:
            lines = list(self._mapping(node)) if node.is_map else self.items(node)
            if lead == "-" and not mark and not beside:
                start = next(at for at, line in enumerate(lines) if line.lstrip()[:1] not in ("", "#"))
                yield from (*lines[:start], f"- {lines[start]}", *_deeper(lines[start + 1 :]))
            else:
                yield f"{lead} {mark}".rstrip() + beside
                yield from _deeper(lines) if node.is_map or node.indented or lead == "-" else lines
        yield from node.below

    def items(self, node: Written) -> list[str]:
        return [line for item in node.items for line in self._entry("-", item)]

    def _mark(self, node: Written) -> str:
        """The anchor that the node defines, or the alias that stands for it."""
        first = self._defined.get(node.anchor)
        if first is None and node.anchor:
            self._defined[node.anchor] = node
            return f"&{node.anchor}" if node.anchor in self._needed else ""
        if first and first.identity == node.identity and not _says_more(Written(node.value), first):
            self.aliased.add(node.anchor)
            return f"*{node.anchor}"
        return ""

    def inline(self, node: Written, *, in_brackets: bool) -> list[str]:
        pad = node.opener[1:] if node.value else ""
        if node.is_map:
            entries = [f"{key}: {self._bracketed(child)}" for key, child in self._own_entries(node)]
            return [f"{{{pad}{', '.join(entries)}{pad}}}"]
        if node.is_list:
            return [f"[{pad}{', '.join(map(self._bracketed, node.items))}{pad}]"]
        return _scalar(node, in_brackets=in_brackets)

    def _bracketed(self, node: Written) -> str:
        mark = self._mark(node)
        return mark if mark.startswith("*") else f"{mark} {self.inline(node, in_brackets=True)[0]}".lstrip()


def _says_more(node: Written, other: Written) -> bool:
    """Whether leaving `node` out in favour of `other` would lose a comment."""
    return not set(node.all_remarks()) <= set(other.all_remarks())


def _deeper(lines: list[str]) -> list[str]:
    return [f"  {line}" if line else "" for line in lines]


def _scalar(node: Written, *, in_brackets: bool) -> list[str]:
    value = node.value
    if type(value) is not str:
        return [node.text or _spelt(value)[0]]
    if not value.isprintable():
        block = _spelt(value)
        if block[0] in ("|", "|-") and not in_brackets:
            return list(block)
        return [yaml.dump(value, Dumper=yaml.CSafeDumper, default_style='"', width=2**30).rstrip("\n")]
    if node.opener == "'":
        return ["'" + value.replace("'", "''") + "'"]
    if node.opener == '"' or (in_brackets and not _SAFE_IN_BRACKETS.fullmatch(value)):
        return [json.dumps(value, ensure_ascii=False)]
    return [node.text or _spelt(value)[0]]


@lru_cache(maxsize=4096, typed=True)
def _spelt(value: Any) -> tuple[str, ...]:
    return tuple(dump({"k": value}).removeprefix("k: ").removesuffix("\n").split("\n"))
