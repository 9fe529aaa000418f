"""Reading a project's files: only inside the project, and each parsed once."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from .. import limits
from ..diagnostics import failure
from ..memo import Memo
from ..model.tree import Node, Source
from .parse import Document, decode, parse


class Files(Protocol):
    """A tree of files, named by POSIX paths relative to its root."""

    def read(self, path: str) -> bytes | None:
        """The file's bytes, or None if there is none. Raises `OSError` if it cannot or may not be read."""

    def names(self, folder: str, *, recursive: bool = False) -> list[str]:
        """The paths of the YAML files in a folder, sorted; none if there is no such folder."""


class Folder:
    """Files on disk. Only a path in `outside`, which the user named, may lie outside the root."""

    def __init__(self, root: Path, outside: frozenset[str] = frozenset()) -> None:
        self.root = Path(os.path.realpath(root))
        self._outside = outside

    def read(self, path: str) -> bytes | None:
        if "\0" in path:
            return None
        real = os.path.realpath(f"{self.root}/{path}")
        if not real.startswith(f"{self.root}/".replace("//", "/")) and path not in self._outside:
            raise PermissionError("it leads outside the project")
        file = Path(real)
        if not file.is_file():
            return None
        with file.open("rb") as stream:
            return stream.read(min(os.fstat(stream.fileno()).st_size, limits.FILE_BYTES) + 1)

    def names(self, folder: str, *, recursive: bool = False) -> list[str]:
        found = []
        for parent, folders, files in os.walk(self.root / folder):
            folders[:] = [name for name in folders if recursive and not name.startswith(".")]
            prefix = Path(parent).relative_to(self.root)
            found += [(prefix / name).as_posix() for name in files if is_yaml(name)]
        return sorted(found)


class Edited:
    """Other files as they would be after some edits, to try the edits before writing them."""

    def __init__(self, files: Files, edits: Mapping[str, bytes]) -> None:
        self._files = files
        self._edits = edits

    def read(self, path: str) -> bytes | None:
        return self._edits[path] if path in self._edits else self._files.read(path)

    def names(self, folder: str, *, recursive: bool = False) -> list[str]:
        return self._files.names(folder, recursive=recursive)


def is_yaml(name: str) -> bool:
    """Whether a file name is a YAML file's. Hidden files are editors' and archivers' leftovers."""
    return name.endswith((".yaml", ".yml")) and not name.startswith(".")


def whole_file(path: str) -> Node:
    """Somewhere to point for a fault of a file as a whole."""
    return Node(None, Source(path), "", 1, 1)


class Reader:
    """Parses each file once. It borrows from `sibling` any file that the two have in common."""

    def __init__(self, files: Files, sibling: Reader | None = None) -> None:
        self.files = files
        self._documents: Memo[str, Document | None] = Memo()
        self._parsed: Memo[tuple[str, bytes], Document] = sibling._parsed if sibling else Memo()

    @property
    def documents(self) -> list[Document]:
        """Every file parsed so far."""
        return [each for each in self._documents.successes() if each]

    def load(self, path: str, layer: str, named_by: Node | None = None) -> Document | None:
        """The parsed file, or None if it does not exist."""
        return self._documents.get(path, lambda: self._parse(path, layer, named_by))

    def text(self, path: str) -> Source:
        """A file that is not to be parsed; empty if it does not exist."""
        return decode(path, self._read(path, None) or b"")

    def mapping(self, path: str, layer: str, named_by: Node | None = None) -> Document | None:
        """As `load`, for a file that must hold a mapping."""
        document = self.load(path, layer, named_by)
        if document is None or document.root.is_map:
            return document
        if document.root.value is None:
            raise failure("yaml", f"the {layer} file is empty", whole_file(path))
        raise failure("yaml", f"a {layer} file must be a mapping of keys to values", document.root)

    def _parse(self, path: str, layer: str, named_by: Node | None) -> Document | None:
        data = self._read(path, named_by)
        return None if data is None else self._parsed.get((path, data), lambda: parse(path, data, layer))

    def _read(self, path: str, named_by: Node | None) -> bytes | None:
        try:
            data = self.files.read(path)
        except (OSError, UnicodeEncodeError) as error:
            reason = getattr(error, "strerror", None) or error
            raise failure("file", f"cannot read {path}: {reason}", named_by or whole_file(path)) from None
        if data is not None and len(data) > limits.FILE_BYTES:
            message = f"the file is larger than {limits.FILE_BYTES // 2**20} MB"
            raise failure("limit", message, whole_file(path))
        return data
