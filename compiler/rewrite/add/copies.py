"""The project's copy of a recipe: the same file, less the keys that its rows own."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from ...compile.resolve.names import safe_name
from ...compile.workspace import Workspace
from ...files.read.layout import LANES, NATIVE
from ...files.write.written import Written, fresh
from ...model.diagnostics import failure
from ...model.point import DCGM_TELEMETRY
from ...model.values import digest
from ..change import Change
from ..migrate.recipes import converted
from .derive import NewRow
from .sources import RULE, SourceFile


class Copies:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._fragments: dict[str, Written] = {}
        for name in (*LANES.values(), DCGM_TELEMETRY):
            document = workspace.reader.mapping(workspace.layout.fragment(name), "fragment")
            self._fragments[NATIVE.fragment(name)] = fresh(document.root.plain if document else {})
        self._texts: dict[tuple[SourceFile, frozenset[str]], str] = {}

    def place(self, change: Change, folder: str, rows: Sequence[NewRow]) -> None:
        """Give rows of one source a file in `folder`: one that has the right text already, or a new one."""
        source, kinds = rows[0].source, frozenset(row.kind for row in rows)
        if (source, kinds) not in self._texts:
            self._texts[source, kinds] = converted(
                source.recipe, kinds, self._fragments, self._workspace.edition
            )
        text = self._texts[source, kinds]
        files = [f"{folder}/{name}.yaml" for name in _names(source.path, text)]
        file = next((file for file in files if change.text(file).replace("\r\n", "\n") == text), None)
        if file is None:
            file = next((file for file in files if not change.has_file(file)), None)
            if file is None:
                raise failure(RULE, f"{files[-1]} is taken by another file", fix=f"rename {source.path}")
            change.create(file, text, made_from=[source.path])
        for row in rows:
            selector = row.job.original.variant.name
            row.reference = f"{file}:{selector}" if selector else file


def _names(source: Path, text: str) -> list[str]:
    """The file's own name, and longer ones for when another file has that."""
    path = Path(os.path.abspath(source))  # noqa: PTH100 - a link keeps its name
    stem = safe_name(path.stem).lstrip(".") or "recipe"
    return [stem, safe_name(f"{path.parent.name}-{stem}").lstrip("."), f"{stem}-{digest(text)[:6]}"]
