"""Recognising master entries of the form in which a row named a whole recipe with `CONFIG_FILE`."""

from __future__ import annotations

from collections.abc import Mapping

from ...model.diagnostics import Diagnostic, fault
from ...model.tree import Node
from .master_rules import has_own_launcher, retired_settings, rows

_MESSAGE = "this master is of the older form, in which a row names a whole recipe with CONFIG_FILE"


def older_entries(entries: Mapping[str, Node]) -> dict[str, Diagnostic]:
    """The error for each entry that needs `infx migrate`.

    Where no entry has `srt-recipe-dir`, the whole tree is older, and so are its entries without a recipe.
    """
    lines = {
        key: line
        for key, entry in entries.items()
        if not entry.get("srt-recipe-dir") and not has_own_launcher(entry) and (line := _config_file(entry))
    }
    if lines and not any(entry.get("srt-recipe-dir") for entry in entries.values()):
        lines = dict.fromkeys(entries, next(iter(lines.values())))
    fix = "convert the project with: infx migrate --output-dir NEW"
    return {key: fault("older-form", _MESSAGE, line, fix=fix) for key, line in lines.items()}


def _config_file(entry: Node) -> Node | None:
    return next((item for row in rows(entry) for _, item in retired_settings(row)), None)
