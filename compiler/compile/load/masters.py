"""Reading the master files, and checking each entry when it is first asked for."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from ...files.read.files import Reader
from ...files.read.schema import SchemaChecker
from ...model.diagnostics import CompileError, Diagnostic, collate, failure, fault, see, suggest
from ...model.edition import Edition, first_edition
from ...model.globs import selected, selects
from ...model.tree import Node
from .master_rules import Row, cross_field_faults, rows, without_own_fields
from .older_form import older_entries

_WHOLE_FILE = object()
_FOLDER_NAME = re.compile(r"(?!\.|manifest\.json$)[^*/\\\x00-\x1f]{1,200}")
_FIELD_NAME = re.compile("[a-z][a-z0-9-]*")


class _Checked(NamedTuple):
    faults: list[Diagnostic]
    rows: list[Row]


class Masters:
    """The entries of all master files. `diagnostics` holds the faults of the files themselves.

    `edition` is called only when an entry is checked. A fault in the settings is then reported with that
    entry's faults, and does not stop the masters from being listed.
    """

    def __init__(
        self,
        reader: Reader,
        checker: SchemaChecker,
        paths: Sequence[str],
        edition: Callable[[], Edition] = first_edition,
    ) -> None:
        self._checker = checker
        self._checked: dict[str, _Checked] = {}
        self._faults_in_files: list[tuple[object, Diagnostic]] = []
        """Each fault, with the config key that it is under, or `_WHOLE_FILE` if the file is unreadable."""
        self.edition = edition
        self.paths = list(paths)
        self.entries: dict[str, Node] = {}
        for path in paths:
            try:
                self._add_file(reader, path)
            except CompileError as error:
                self._faults_in_files += [(_WHOLE_FILE, diagnostic) for diagnostic in error.diagnostics]
        self.diagnostics = [diagnostic for _, diagnostic in self._faults_in_files]

    def _add_file(self, reader: Reader, path: str) -> None:
        document = reader.mapping(path, "master")
        if document is None:
            raise failure("file", f"the master file {path} does not exist")
        faults = self._faults_in_files
        for repeat in document.repeats:
            if repeat.top_level:
                faults.append((repeat.key, _repeated(repeat.key, repeat.lost, repeat.kept)))
            else:
                faults.append((_key_above(document.root, repeat.kept.key_line), repeat.diagnostic()))
        for key, entry in document.root.entries.items():
            if type(key) is not str or not _FOLDER_NAME.fullmatch(key):
                message = "a config key names a folder, so it must be text without *, / or a leading dot"
                faults.append((key, fault("master", message, entry, key=True)))
            elif key in self.entries:
                faults.append((key, _repeated(key, self.entries[key], entry)))
            else:
                self.entries[key] = entry

    def faults(self, key: str) -> list[Diagnostic]:
        """What is wrong with one entry."""
        return self._check(key).faults

    def sound_rows(self, key: str) -> list[Row]:
        """The rows that no fault touches."""
        return self._check(key).rows

    @cached_property
    def _older_form_faults(self) -> dict[str, Diagnostic]:
        return older_entries(self.entries)

    def _check(self, key: str) -> _Checked:
        if key not in self._checked:
            try:
                self._checked[key] = self._check_entry(key, self.edition())
            except CompileError as error:
                self._checked[key] = _Checked(error.diagnostics, [])
        return self._checked[key]

    def _check_entry(self, key: str, edition: Edition) -> _Checked:
        if key in self._older_form_faults:
            return _Checked([self._older_form_faults[key]], [])
        entry = self.entries[key]
        faults = self._faults_of(entry, edition)
        if not faults:
            return _Checked([], list(rows(entry)))
        # Try each row alone, so that a bad one hides nothing about the others.
        checked_alone = [(row, self._faults_of(row.alone(), edition)) for row in rows(entry)]
        faults += [diagnostic for _, row_faults in checked_alone for diagnostic in row_faults]
        return _Checked(collate(faults), [row for row, row_faults in checked_alone if not row_faults])

    def _faults_of(self, entry: Node, edition: Edition) -> list[Diagnostic]:
        if edition.row_fields:
            entry = without_own_fields(entry, edition)
        faults = self._checker.check("master#/$defs/entry", entry, brief=True)
        return list(map(_with_row_fields_hint, faults)) or list(cross_field_faults(entry, edition))

    def matching(self, patterns: Sequence[str]) -> list[str]:
        """The keys that the patterns match, in pattern order; with no pattern, all."""
        matches = (key for pattern in patterns for key in selected(pattern, self.entries))
        return list(dict.fromkeys(matches if patterns else self.entries))

    def select(self, patterns: Sequence[str]) -> tuple[list[str], list[Diagnostic]]:
        """The matching keys, and the faults that concern them."""
        matches = {pattern: selected(pattern, self.entries) for pattern in patterns}
        keys, faults = self.matching(patterns), self._file_faults(matches)
        has_unreadable_file = any(key is _WHOLE_FILE for key, _ in self._faults_in_files)
        if not has_unreadable_file:  # otherwise a key that seems to be missing may be in that file
            faults += [
                no_such_key(pattern, self.entries) for pattern, matched in matches.items() if not matched
            ]
        older = [self._older_form_faults[key] for key in keys if key in self._older_form_faults]
        if older and len(older) == len(keys):  # all need migrating: say so once, and spare the details
            unmatched = [diagnostic for diagnostic in faults if diagnostic.rule == "config-key"]
            return keys, [older[0], *unmatched]
        entry_faults = [
            diagnostic
            for key in keys
            if key not in self._older_form_faults
            for diagnostic in self.faults(key)
        ]
        return keys, faults + older[:1] + entry_faults

    def _file_faults(self, matches: dict[str, list[str]]) -> list[Diagnostic]:
        """The faults of the master files themselves that concern a selection. `matches` is by pattern.

        An unreadable file is an error, since it may hold a selected key. It is only a warning if every
        pattern is a literal key that another file has.
        """
        if not matches:
            return list(self.diagnostics)
        is_complete = all(matched == [pattern] for pattern, matched in matches.items())
        faults = []
        for key, diagnostic in self._faults_in_files:
            if key is _WHOLE_FILE:
                faults.append(replace(diagnostic, severity="warning") if is_complete else diagnostic)
            elif any(selects(pattern, str(key)) for pattern in matches):
                faults.append(diagnostic)
        return faults


def _key_above(master: Node, line: int) -> object:
    """The config key of the entry that holds a line."""
    above = {entry.key_line: key for key, entry in master.entries.items() if entry.key_line <= line}
    return above[max(above)] if above else None


def _with_row_fields_hint(diagnostic: Diagnostic) -> Diagnostic:
    """Only an unknown key has a subject here. In an entry, a scenario or a row, that is its bare name."""
    if not _FIELD_NAME.fullmatch(diagnostic.subject):
        return diagnostic
    hint = f"for a new field, add to infx.yaml: row-fields: [{diagnostic.subject}]"
    return replace(diagnostic, fix=f"{diagnostic.fix}\n{hint}".strip())


def no_such_key(pattern: str, keys: Iterable[str]) -> Diagnostic:
    return fault(
        "config-key", f"no config key matches {pattern}", fix=suggest(pattern, keys), subject=pattern
    )


def _repeated(key: object, first: Node, again: Node) -> Diagnostic:
    return fault(
        "master",
        f"the config key {key} is defined twice",
        again,
        key=True,
        related=[see("first", first)],
        fix="rename one, or merge their rows",
    )
