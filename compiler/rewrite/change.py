"""The one way to edit a person's files: draft the edits, try them in memory, and write them all or none."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from functools import cache, partial, reduce
from operator import getitem
from pathlib import Path
from typing import Any

from yaml import YAMLError

from ..compile.workspace import Workspace
from ..files.read.files import Edited, Folder, whole_file
from ..files.read.parse import parse
from ..files.write.atomic import mode_made_from
from ..files.write.outline import Place, encoded_like
from ..files.write.rewrite import NewKey, UnreachableError, extended, rewritten
from ..files.write.written import fresh
from ..model.diagnostics import CompileError, failure
from ..model.tree import KeyPath
from ..model.values import owned_copy, same
from . import journal
from .snapshot import Snapshot


class Change:
    """New texts for some files of a project, which are named by their paths from its root.

    Plan from `before`, and from no other workspace. It remembers every file that it reads, and the change is
    written only if they are all still as they were.
    """

    def __init__(self, workspace: Workspace) -> None:
        assert isinstance(workspace.files, Folder)
        self._snapshot = Snapshot(workspace.files)
        self.before = workspace.revised(self._snapshot, is_current=True)
        self._texts: dict[str, str] = {}
        self._modes: dict[str, int] = {}
        self.real_path = cache(partial(_real_path, self.root))
        """What all the names of one file have in common. Links can give it several."""

    @property
    def root(self) -> Path:
        return self._snapshot.root

    def has_file(self, file: str) -> bool:
        return file in self._texts or self.before.has_file(file)

    def text(self, file: str) -> str:
        """A file's text with the edits so far. It is empty if there is no such file."""
        return self._texts[file] if file in self._texts else self.before.reader.text(file).text

    def create(self, file: str, text: str, made_from: Collection[Path] = ()) -> None:
        """Add a file, with any folders that it needs. It is as private as the files that it is made from."""
        if self.has_file(file):
            raise failure("output", f"{file} already exists", fix="nothing was written; move it away")
        self._texts[file] = text
        self._modes[file] = mode_made_from(made_from, (self.root / file).parent) & 0o666

    def replace(self, file: str, text: str) -> None:
        self._texts[file] = text

    def edit(self, file: str, keys: Mapping[Place, NewKey], values: Mapping[KeyPath, Any]) -> None:
        """Rename keys and set values in a YAML file. Every other byte stays."""
        try:
            self._texts[file] = rewritten(self.text(file), keys, values)
        except (YAMLError, UnreachableError):
            message = "this file is written in a way that infx cannot edit"
            fix = "nothing was written; edit it by hand, and run the command again"
            raise failure("output", message, whole_file(file), fix=fix) from None

    def extend(self, file: str, additions: Mapping[KeyPath, Any], fix: str) -> None:
        """Add items or entries to the list or mapping at each path of a YAML file. Every other byte stays.

        Raises, with `fix`, unless the file gains just these. An anchor could carry them elsewhere too.
        """
        text, written = self.text(file), {path: fresh(value) for path, value in additions.items() if value}
        wanted = owned_copy(parse(file, text.encode(), "").root.plain or {})
        for path, value in written.items():
            holder = reduce(getitem, path, wanted)
            if isinstance(holder, dict | list):
                (holder.update if isinstance(holder, dict) else holder.extend)(value.plain)
        with suppress(UnreachableError, CompileError):
            text = extended(text, written)
            if same(parse(file, text.encode(), "").root.plain, wanted):
                self._texts[file] = text
                return
        message = "infx cannot add to this file as it is written, such as with an anchor or an alias"
        raise failure("output", message, whole_file(file), fix=fix)

    def revert(self, files: Iterable[str]) -> None:
        """Give up the edits of these files."""
        for file in list(files):
            self._texts.pop(file, None)
            self._modes.pop(file, None)

    @property
    def contents(self) -> dict[str, bytes]:
        """The bytes of each file that changes. A byte-order mark is kept."""
        contents = {}
        for file, text in sorted(self._texts.items()):
            before = self._snapshot.read(file)
            after = encoded_like(before or b"", text)
            if after != before:
                contents[file] = after
        return contents

    def after(self, view: Workspace | None = None) -> Workspace:
        """The project as it would be. A file that a link gives two names changes under both.

        `view` is `before` with other masters.
        """
        contents = self.contents
        by_path = {self.real_path(file): data for file, data in contents.items()}
        for file in (*self._snapshot.files_read, *contents):
            if (path := self.real_path(file)) in by_path:
                contents[file] = by_path[path]
        return (view or self.before).revised(Edited(self._snapshot, contents))

    def is_outdated(self) -> bool:
        """Whether a file that is to change has been saved since it was read."""
        return any(self._snapshot.live.read(file) != self._snapshot.read(file) for file in self._texts)

    def written(self, command: str) -> AbstractContextManager[None]:
        """Write every file, or none and raise. Tell the user what was done inside the block.

        A run that is killed before the block ends is put right by `journal.recover`, which a command must
        call before it plans. `command` is what the user typed, such as `bump v1`.
        """
        edits = {
            self.real_path(file): journal.FileEdit(
                file, self._snapshot.read(file), data, self._modes.get(file)
            )
            for file, data in self.contents.items()
        }
        return journal.applied(self._snapshot, list(edits.values()), command)


def _real_path(root: Path, file: str) -> str:
    return file if "\0" in file else os.path.realpath(f"{root}/{file}")
