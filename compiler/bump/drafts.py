"""The new contents of a project's files, before any is written."""

from __future__ import annotations

import codecs
from collections.abc import Callable, Mapping
from typing import Any

from ruamel.yaml.error import YAMLError

from ..diagnostics import failure
from ..emit.outline import Place
from ..emit.rewrite import UnreachableError, assign_values, rename_keys
from ..load.files import Edited, whole_file
from ..model.tree import KeyPath
from ..workspace import Workspace


class Drafts:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._texts: dict[str, str] = {}

    def text(self, file: str) -> str:
        return self._texts[file] if file in self._texts else self._workspace.reader.text(file).text

    def append(self, file: str, text: str) -> None:
        self._texts[file] = self.text(file) + text

    def replace(self, file: str, text: str) -> None:
        self._texts[file] = text

    def rename(self, file: str, names: Mapping[Place, str]) -> None:
        self._edit(file, lambda text: rename_keys(text, names))

    def assign(self, file: str, values: Mapping[KeyPath, Any]) -> None:
        self._edit(file, lambda text: assign_values(text, values))

    def _edit(self, file: str, change: Callable[[str], str]) -> None:
        try:
            self._texts[file] = change(self.text(file))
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
            after = text.encode("utf-8-sig" if before.startswith(codecs.BOM_UTF8) else "utf-8")
            if after != before:
                contents[file] = after
        return contents

    def workspace(self) -> Workspace:
        """The project as it would be."""
        return self._workspace.revised(Edited(self._workspace.files, self.contents))
