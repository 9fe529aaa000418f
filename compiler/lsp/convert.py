"""Between the compiler's places and the protocol's.

The compiler counts lines and characters from 1, as YAML does, and names files from the project's root. The
protocol counts from 0, in code units of the encoding that the editor chose, and names files by URI.
"""

from __future__ import annotations

import os
import re
from bisect import bisect_right
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from lsprotocol import types

from ..model.diagnostics import Diagnostic, locate, locate_end, printable
from ..model.tree import Node
from .session import Session

_BREAK = re.compile(r"\r\n|[\r\n]")
_YAML_BREAK = re.compile(r"^\ufeff|\r\n|[\r\n\x85\u2028\u2029]")
_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
"""Each encoding's codec, and the bytes in one of its units."""
_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "note": types.DiagnosticSeverity.Hint,
}


def path_of(uri: str) -> Path | None:
    """None for a buffer that is no file, such as a new one or a git revision."""
    parts = urlsplit(uri)
    return Path(unquote(parts.path, errors="surrogateescape")) if parts.scheme == "file" else None


class Lines:
    """One text. An offset counts its characters from 0."""

    def __init__(self, text: str, encoding: str) -> None:
        self.text = text
        self._codec, self._unit_bytes = _UNITS[encoding]
        self._starts = [0, *(match.end() for match in _BREAK.finditer(text))]
        yaml_starts = [match.end() for match in _YAML_BREAK.finditer(text)]
        self._yaml_starts = yaml_starts if text.startswith("\ufeff") else [0, *yaml_starts]

    def position(self, offset: int) -> types.Position:
        line = bisect_right(self._starts, offset) - 1
        before = self.text[self._starts[line] : offset].encode(self._codec, "surrogatepass")
        return types.Position(line, len(before) // self._unit_bytes)

    def offset(self, position: types.Position) -> int:
        if position.line >= len(self._starts):
            return len(self.text)
        start = self._starts[position.line]
        encoded = self.text[start : self._line_end(start)].encode(self._codec, "replace")
        return start + len(encoded[: position.character * self._unit_bytes].decode(self._codec, "ignore"))

    def range(self, start: int, end: int) -> types.Range:
        return types.Range(self.position(start), self.position(end))

    def place(self, offset: int) -> tuple[int, int]:
        """The compiler's line and column."""
        line = max(bisect_right(self._yaml_starts, offset), 1)
        return line, offset - self._yaml_starts[line - 1] + 1

    def span(self, start: tuple[int, int], end: tuple[int, int] = (0, 0)) -> types.Range:
        """The range between two of the compiler's places. With no end, up to the end of the line."""
        first = self._offset_of(*start)
        return self.range(first, max(first, self._offset_of(*end) if end[0] else self._line_end(first)))

    def _offset_of(self, line: int, column: int) -> int:
        if line > len(self._yaml_starts):
            return len(self.text)
        start = self._yaml_starts[max(line, 1) - 1]
        return min(start + max(column, 1) - 1, self._line_end(start))

    def _line_end(self, offset: int) -> int:
        following = _BREAK.search(self.text, offset)
        return following.start() if following else len(self.text)

    def changed(self, change: types.TextDocumentContentChangeEvent) -> str:
        """The text after one of the editor's changes."""
        if not isinstance(change, types.TextDocumentContentChangePartial):
            return change.text
        start, end = self.offset(change.range.start), self.offset(change.range.end)
        return self.text[:start] + change.text + self.text[end:]

    def edits_to(self, new_text: str) -> Iterator[types.TextEdit]:
        """The edits of whole lines that make this text into another."""
        ends = [*self._starts[1:], len(self.text)]
        old = [self.text[start:end] for start, end in zip(self._starts, ends, strict=True)]
        new = re.split(r"(?<=\n)|(?<=\r)(?!\n)", new_text)
        offsets = [*self._starts, len(self.text)]
        for action, first, last, new_first, new_last in SequenceMatcher(None, old, new).get_opcodes():
            if action != "equal":
                yield types.TextEdit(
                    self.range(offsets[first], offsets[last]), "".join(new[new_first:new_last])
                )


_lines = lru_cache(maxsize=8)(Lines)


class Places:
    """The files of one project, as the editor names and counts them."""

    def __init__(self, session: Session, shown_root: Path, encoding: str, *, shows_related: bool) -> None:
        self._session = session
        self._shown_root = shown_root
        """The root as the editor spells it, which may be through a link."""
        self._encoding = encoding
        self._shows_related = shows_related
        """Whether the editor shows a finding's related places. If not, the message names them."""
        self.open_uris: dict[str, str] = {}

    def uri(self, file: str) -> str:
        root = self._session.root if file.startswith("../") else self._shown_root
        return self.open_uris.get(file) or Path(os.path.normpath(root / file)).as_uri()

    def lines(self, file: str) -> Lines:
        return _lines(self._session.text(file), self._encoding)

    def location(self, node: Node) -> types.Location:
        file, line, column = locate(node)
        return types.Location(self.uri(file), self.lines(file).span((line, column), locate_end(node)))

    def range(self, finding: Diagnostic) -> types.Range:
        start, end = (finding.line, finding.column), (finding.end_line, finding.end_column)
        return self.lines(finding.file).span(start, end)

    def diagnostic(self, finding: Diagnostic) -> types.Diagnostic:
        related = [
            types.DiagnosticRelatedInformation(
                types.Location(self.uri(place.file), self.lines(place.file).span((place.line, place.column))),
                printable(f"{place.label}: {place.text}"),
            )
            for place in finding.related
            if place.file
        ]
        details = finding.details()[len(finding.related) if self._shows_related else 0 :]
        lines = [finding.message, *(f"{label}: {text}" if label else text for label, text in details)]
        return types.Diagnostic(
            self.range(finding),
            "\n".join(map(printable, lines)),
            severity=_SEVERITIES[finding.severity],
            code=finding.rule,
            source="infx",
            tags=[types.DiagnosticTag.Deprecated] if finding.rule == "deprecated-flag" else None,
            related_information=related or None,
        )
