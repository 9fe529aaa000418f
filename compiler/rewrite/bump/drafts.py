"""The new contents of a project's files, before any is written."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml.error import YAMLError

from ...compile.workspace import Workspace
from ...files.read.files import Edited, whole_file
from ...files.write.outline import Place, encoded_like
from ...files.write.rewrite import NewKey, UnreachableError, rewritten
from ...model.diagnostics import failure
from ...model.tree import KeyPath


class Drafts:
    def __init__(self, root: Path, workspace: Workspace) -> None:
        self._root = root
        self._workspace = workspace
        self._texts: dict[str, str] = {}

    def text(self, file: str) -> str:
        return self._texts[file] if file in self._texts else self._workspace.reader.text(file).text

    def replace(self, file: str, text: str) -> None:
        self._texts[file] = text

    def edit(self, file: str, keys: Mapping[Place, NewKey], values: Mapping[KeyPath, Any]) -> None:
        try:
            self._texts[file] = rewritten(self.text(file), keys, values)
        except (YAMLError, UnreachableError):
            message = "this file is written in a way that infx cannot edit"
            fix = "nothing was written; edit it by hand, and run the command again"
            raise failure("bump", message, whole_file(file), fix=fix) from None

    @property
    def contents(self) -> dict[str, bytes]:
        """The bytes of each file that changes. A byte-order mark is kept."""
        contents = {}
        for file, text in sorted(self._texts.items()):
            before = self._workspace.files.read(file) or b""
            after = encoded_like(before, text)
            if after != before:
                contents[file] = after
        return contents

    def workspace(self) -> Workspace:
        """The project as it would be. A file that a link gives two names changes under both."""
        contents = self.contents
        by_path = {self._real(file): data for file, data in contents.items()}
        for file in (*self._workspace.graph.files, *contents):
            if (path := self._real(file)) in by_path:
                contents[file] = by_path[path]
        return self._workspace.revised(Edited(self._workspace.files, contents))

    def _real(self, file: str) -> str:
        return file if "\0" in file else os.path.realpath(self._root / file)
