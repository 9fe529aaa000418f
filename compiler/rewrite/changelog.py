"""Appending to a project's changelog, in the style of the entries that it has."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ..files.read.files import whole_file
from ..files.read.layout import CHANGELOG
from ..files.write.outline import newline_of
from ..files.write.text import dump
from ..model.diagnostics import failure
from .change import Change


def append_entries(change: Change, entries: Sequence[Mapping[str, Any]]) -> None:
    """Add entries to the changelog, if the project keeps one."""
    if not entries or not change.before.has_file(CHANGELOG):
        return
    text = change.text(CHANGELOG)
    newline = newline_of(text)
    lines = [line for line in text.splitlines(keepends=True) if line.strip() != "[]"]
    if any(line.startswith("[") for line in lines):
        message = "the changelog is a list in brackets, to which nothing can be appended"
        fix = "nothing was written; start each entry with -"
        raise failure("changelog", message, whole_file(CHANGELOG), fix=fix)
    if any(line.split()[:1] == ["..."] and line.startswith(".") for line in lines):
        message = "the changelog ends with ..., after which nothing can be appended"
        raise failure(
            "changelog", message, whole_file(CHANGELOG), fix="nothing was written; delete that line"
        )
    first_item = next((line for line in lines if line.split()[:1] == ["-"]), "")
    indent = first_item[: len(first_item) - len(first_item.lstrip())]
    kept = "".join(lines)
    kept += newline if kept and not kept.endswith("\n") else ""
    if f"{newline * 2}{indent}- " in kept and not kept.endswith(newline * 2):
        kept += newline  # as between the other entries
    added = dump(list(entries)).splitlines()
    change.replace(CHANGELOG, kept + "".join(indent + line + newline for line in added))
