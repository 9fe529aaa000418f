"""Master files: config keys to checked entries."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from ..diagnostics import Diagnostic, collate, collecting, failure, fault, see, suggest
from ..model.tree import Node
from .files import Reader
from .master_rules import Row, cross_field_faults, rows
from .schema import Checker

_FOLDER_NAME = re.compile(r"(?!\.|manifest\.json$)[^*/\\\x00-\x1f]{1,200}")


class _Checked(NamedTuple):
    faults: list[Diagnostic]
    rows: list[Row]


class Masters:
    """The entries of all master files. `diagnostics` holds the faults of the files themselves."""

    def __init__(self, reader: Reader, checker: Checker, paths: Sequence[str]) -> None:
        self._checker = checker
        self._checked: dict[str, _Checked] = {}
        self.paths = list(paths)
        self.entries: dict[str, Node] = {}
        self.diagnostics: list[Diagnostic] = []
        for path in paths:
            with collecting(self.diagnostics):
                self._add_file(reader, path)

    def _add_file(self, reader: Reader, path: str) -> None:
        document = reader.mapping(path, "master")
        if document is None:
            raise failure("file", f"the master file {path} does not exist")
        for repeat in document.repeats:
            if repeat.top_level:
                self.diagnostics.append(_repeated(repeat.key, repeat.lost, repeat.kept))
            else:
                self.diagnostics.append(repeat.diagnostic())
        for key, entry in document.root.entries.items():
            if type(key) is not str or not _FOLDER_NAME.fullmatch(key):
                message = "a config key names a folder, so it must be text without *, / or a leading dot"
                self.diagnostics.append(fault("master", message, entry, key=True))
            elif key in self.entries:
                self.diagnostics.append(_repeated(key, self.entries[key], entry))
            else:
                self.entries[key] = entry

    def faults(self, key: str) -> list[Diagnostic]:
        """What is wrong with one entry."""
        return self._check(key).faults

    def sound_rows(self, key: str) -> list[Row]:
        """The rows that no fault touches."""
        return self._check(key).rows

    def _check(self, key: str) -> _Checked:
        if key not in self._checked:
            entry = self.entries[key]
            checked = _Checked(self._faults_of(entry), list(rows(entry)))
            if checked.faults:  # try each row alone, so that a bad one hides nothing about the others
                alone = [(row, self._faults_of(row.alone())) for row in checked.rows]
                own = [each for _, faults in alone for each in faults]
                checked = _Checked(
                    collate(checked.faults + own), [row for row, faults in alone if not faults]
                )
            self._checked[key] = checked
        return self._checked[key]

    def _faults_of(self, entry: Node) -> list[Diagnostic]:
        return self._checker.check("master#/$defs/entry", entry, brief=True) or list(
            cross_field_faults(entry)
        )

    def select(self, patterns: Sequence[str]) -> tuple[list[str], list[Diagnostic]]:
        """The keys that the patterns match, in pattern order, and an error for each that matches none."""
        keys: dict[str, None] = {}
        unmatched = []
        for pattern in patterns:
            found = [key for key in self.entries if selects(pattern, key)]
            keys.update(dict.fromkeys(found))
            if not found:
                fix = suggest(pattern, self.entries)
                unmatched.append(fault("config-key", f"no config key matches {pattern}", fix=fix))
        return list(keys if patterns else self.entries), unmatched


def selects(pattern: str, key: str) -> bool:
    """A pattern with `*` or `?` is a glob; any other is a literal key."""
    return fnmatchcase(key, pattern) if "*" in pattern or "?" in pattern else key == pattern


def _repeated(key: object, first: Node, again: Node) -> Diagnostic:
    return fault(
        "master",
        f"the config key {key} is defined twice",
        again,
        key=True,
        related=[see("first", first)],
        fix="rename one, or merge their rows",
    )
