"""The keys and values of YAML that may be half typed, each with its path.

A parser stops at the first fault, and a file being typed nearly always has one. So this reads line by line,
by indentation and brackets, and never fails. It only finds where the cursor is: no finding rests on it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..model.tree import KeyPath

_QUOTED = r""" "(?:[^"\\]|\\.)*" | '(?:[^']|'')*' """
_LINE = re.compile(r"[^\r\n]+")
_SPACE = re.compile(r"[ \t\ufeff]*")
_PROPERTIES = re.compile(r"[ \t]*(?:[&!][^\s,\[\]{}]*[ \t]*)*")
_DASH = re.compile(r"-(?:[ \t]+|$)")
_BLOCK_KEY = re.compile(rf"""({_QUOTED} | [^\s"'\[{{#](?:(?![ \t]\#).)*?) [ \t]*:(?=[ \t]|$)""", re.VERBOSE)
_BLOCK_SCALAR = re.compile(rf"""{_QUOTED} | ["'].* | [^\s#](?:(?![ \t]\#).)*""", re.VERBOSE)
_FLOW_SCALAR = re.compile(
    _QUOTED
    + r"""
    | ["'][^,}\]]*                # a quote that is not closed yet
    | (?: \$\{\{[^}]*\}{0,2}      # an expression that is not quoted yet
        | :(?![\s,\[\]{}]|$)      # a colon inside a word
        | [ \t](?!\#)
        | [^\s:,\[\]{}]
      )+
    """,
    re.VERBOSE,
)
_CURSOR = "\0"
"""Stands for the cursor while a text is read, so that an empty place is a token too."""


class Token(NamedTuple):
    """A scalar, without its quotes. `start` and `end` are offsets into the text."""

    path: KeyPath
    """For a key, that of the mapping that holds it."""
    is_key: bool
    text: str
    start: int
    end: int
    is_quoted: bool


class Cursor(NamedTuple):
    token: Token
    """What the cursor is in. It may be empty."""
    typed: str
    """The token's text before the cursor."""
    contents: dict[Any, Any]
    """The rest of the file as nested mappings of text. A list is a mapping from its indexes."""


def token_at(text: str, offset: int) -> Token | None:
    return next((token for token in tokens(text) if token.start <= offset <= token.end), None)


def cursor_at(text: str, offset: int) -> Cursor | None:
    """None in a comment, or in a block of text."""
    marked = list(tokens(text[:offset].replace(_CURSOR, " ") + _CURSOR + text[offset:]))
    token = next((token for token in marked if token.start <= offset < token.end), None)
    if token is None:
        return None
    own = token._replace(text=token.text.replace(_CURSOR, "", 1), end=token.end - 1)
    return Cursor(
        own, text[token.start : offset], contents_of(other for other in marked if other is not token)
    )


def contents_of(scalars: Iterable[Token]) -> dict[Any, Any]:
    contents: dict[Any, Any] = {}
    for token in scalars:
        path = (*token.path, token.text) if token.is_key else token.path
        holder = contents
        for step in path[:-1]:
            if not isinstance(holder.get(step), dict):
                holder[step] = {}
            holder = holder[step]
        if path:
            holder[path[-1]] = holder.get(path[-1]) if token.is_key else token.text
    return contents


def tokens(text: str) -> Iterator[Token]:
    scanner = _Scanner(text)
    for line in _LINE.finditer(text):
        yield from scanner.line(line.start(), line.end())


class _Level(NamedTuple):
    """A key or a list item in block style, under which deeper lines lie."""

    column: int
    step: str | int


@dataclass
class _Bracket:
    step: str | int | None
    """The index in a list. In a mapping, the key whose value is due, or None where a key is."""
    key: str = ""
    """The last key of a mapping, which becomes `step` at its colon."""


class _Scanner:
    def __init__(self, text: str) -> None:
        self._text = text
        self._levels: list[_Level] = []
        self._brackets: list[_Bracket] = []
        self._in_text_block = False

    def line(self, start: int, end: int) -> Iterator[Token]:
        at = self._skip(_SPACE, start, end)
        if at == end or self._text[at] == "#":
            return
        is_deeper = not self._levels or at - start > self._levels[-1].column
        if self._in_text_block and is_deeper:
            return
        self._in_text_block = False
        if self._brackets and (is_deeper or self._text[at] in "]}"):
            yield from self._flow(at, end)
            return
        self._brackets.clear()  # whatever was left open
        yield from self._block(start + self._text.startswith("\ufeff", start), at, end)

    def _block(self, start: int, at: int, end: int) -> Iterator[Token]:
        is_value = False
        while dash := _DASH.match(self._text, at, end):
            self._start_item(at - start)
            at, is_value = dash.end(), True
        column, at = at - start, self._skip(_PROPERTIES, at, end)
        key = _BLOCK_KEY.match(self._text, at, end)
        while self._levels and self._levels[-1].column >= column and (key or not is_value):
            self._levels.pop()
        if key:
            yield (token := self._token(*key.span(1), is_key=True))
            self._levels.append(_Level(column, token.text))
            at, is_value = self._skip(_PROPERTIES, key.end(), end), True
        if self._text.startswith(("{", "["), at, end):
            yield from self._flow(at, end)
        elif self._text.startswith(("|", ">"), at, end):
            self._in_text_block = bool(self._levels)
        elif scalar := _BLOCK_SCALAR.match(self._text, at, end):
            yield self._token(*scalar.span(), is_key=not is_value)  # a word alone is a key being typed

    def _start_item(self, column: int) -> None:
        levels, index = self._levels, 0
        while levels and levels[-1].column > column:
            levels.pop()
        if levels and levels[-1].column == column and isinstance(previous := levels[-1].step, int):
            levels.pop()
            index = previous + 1
        levels.append(_Level(column, index))

    def _flow(self, at: int, end: int) -> Iterator[Token]:
        brackets = self._brackets
        while (at := self._skip(_PROPERTIES, at, end)) < end and (character := self._text[at]) != "#":
            if character in "{[":
                brackets.append(_Bracket(0 if character == "[" else None))
            elif not brackets:
                return
            elif character in "}]":
                brackets.pop()
            elif character == ",":
                brackets[-1].step = brackets[-1].step + 1 if isinstance(brackets[-1].step, int) else None
            elif character == ":":
                brackets[-1].step = brackets[-1].key if brackets[-1].step is None else brackets[-1].step
            elif scalar := _FLOW_SCALAR.match(self._text, at, end):
                yield (token := self._token(*scalar.span(), is_key=brackets[-1].step is None))
                brackets[-1].key = token.text
                at = scalar.end()
                continue
            at += 1

    def _skip(self, pattern: re.Pattern[str], at: int, end: int) -> int:
        match = pattern.match(self._text, at, end)
        return match.end() if match else at

    def _token(self, start: int, end: int, *, is_key: bool) -> Token:
        written = self._text[start:end].rstrip(" \t")
        is_quoted = written[0] in "\"'"
        if is_quoted:
            start, written = start + 1, written[1:].removesuffix(written[0])
        steps = [level.step for level in self._levels] + [bracket.step for bracket in self._brackets]
        path = tuple(step for step in steps if step is not None)
        return Token(path, is_key, written, start, start + len(written), is_quoted)
