"""Reading a project's files: only inside the project, and each parsed once."""

from __future__ import annotations

import os
import posixpath
import stat
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath
from typing import Protocol

from ...model import limits
from ...model.diagnostics import CompileError, failure
from ...model.memo import Memo
from ...model.tree import Node, Source
from .parse import Document, decode, parse

YAML = (".yaml", ".yml")


class Files(Protocol):
    """A tree of files, named by POSIX paths relative to its root."""

    def read(self, path: str) -> bytes | None:
        """The file's bytes, or None if there is none. Raises `OSError` if it cannot or may not be read."""

    def names(self, folder: str, *, recursive: bool = False, suffixes: tuple[str, ...] = YAML) -> list[str]:
        """The sorted paths of a folder's files with one of the suffixes; none if there is no such folder.

        Raises `CompileError` if the folder is there and cannot be listed.
        """


class Folder:
    """Files on disk. Only a path in `outside`, which the user named, may lie outside the root."""

    def __init__(self, root: Path, outside: frozenset[str] = frozenset()) -> None:
        self.root = Path(os.path.realpath(root))
        self.outside = outside

    def read(self, path: str) -> bytes | None:
        if "\0" in path:
            return None
        real = f"{self.root}/{path}"
        if path.count("/") > limits.NESTING or self._may_lead_elsewhere(path):
            real = os.path.realpath(real)
            if not real.startswith(f"{self.root}/".replace("//", "/")) and path not in self.outside:
                raise PermissionError("it leads outside the project")
        try:
            status = os.stat(real)  # noqa: PTH116 - a Path costs more than reading a recipe
        except (FileNotFoundError, NotADirectoryError):
            self._refuse_broken_link(path)
            return None
        if not stat.S_ISREG(status.st_mode):
            raise OSError("it is not a file")
        with open(real, "rb") as stream:  # noqa: PTH123
            return stream.read(min(os.fstat(stream.fileno()).st_size, limits.FILE_BYTES) + 1)

    def _may_lead_elsewhere(self, path: str) -> bool:
        """Whether a path has a link or `..` in it. Few have, and resolving one is slow."""
        reached = str(self.root)
        for name in path.split("/"):
            reached += f"/{name}"
            if name in ("", ".", "..") or os.path.islink(reached):  # noqa: PTH114
                return True
        return False

    def names(self, folder: str, *, recursive: bool = False, suffixes: tuple[str, ...] = YAML) -> list[str]:
        paths, waiting = [], [PurePosixPath(folder)]
        for parent in waiting:
            prefix = f"{parent}/".removeprefix("./")
            for entry in self._entries(parent):
                if entry.is_dir(follow_symlinks=False):
                    if recursive and not entry.name.startswith("."):
                        waiting.append(parent / entry.name)
                elif is_listed(entry.name, suffixes):
                    paths.append(prefix + entry.name)
        return sorted(paths)

    def _entries(self, folder: PurePosixPath) -> list[os.DirEntry[str]]:
        try:
            try:
                with os.scandir(self.root / folder) as entries:
                    return list(entries)
            except (FileNotFoundError, NotADirectoryError):
                self._refuse_broken_link(str(folder))
                return []
        except OSError as error:
            raise unreadable(f"{folder}/", error) from None

    def _refuse_broken_link(self, path: str) -> None:
        """Raise if `path` passes through a link to nothing, such as one to an unmounted share."""
        for part in (PurePosixPath(path), *PurePosixPath(path).parents):
            link = self.root / part
            if link.is_symlink() and not link.exists():
                raise OSError(f"{part} is a link to {link.readlink()}, which does not exist")


class Edited:
    """Other files as they would be after some edits, to try the edits before writing them."""

    def __init__(self, files: Files, edits: Mapping[str, bytes]) -> None:
        self._files = files
        self._edits = edits

    def read(self, path: str) -> bytes | None:
        return self._edits[path] if path in self._edits else self._files.read(path)

    def names(self, folder: str, *, recursive: bool = False, suffixes: tuple[str, ...] = YAML) -> list[str]:
        existing = self._files.names(folder, recursive=recursive, suffixes=suffixes)
        return sorted({*existing, *paths_in(self._edits, folder, recursive=recursive, suffixes=suffixes)})


def is_listed(name: str, suffixes: tuple[str, ...] = YAML) -> bool:
    """Whether a file's name has one of the suffixes. Hidden files are editors' and archivers' leftovers."""
    return name.endswith(suffixes) and not name.startswith(".")


def paths_in(paths: Iterable[str], folder: str, *, recursive: bool, suffixes: tuple[str, ...]) -> list[str]:
    """`Files.names`, for files that are known by a list of their paths. The root folder is the empty name."""
    prefix = f"{folder}/" if folder else ""
    return sorted(
        path
        for path in paths
        if (path.startswith(prefix) if recursive else posixpath.dirname(path) == folder)
        and is_listed(posixpath.basename(path), suffixes)
    )


def whole_file(path: str) -> Node:
    """Somewhere to point for a fault of a file as a whole."""
    return Node(None, Source(path), "", 1, 1)


def unreadable(path: str, error: Exception, named_by: Node | None = None) -> CompileError:
    """The error for a file or folder that is there, or may be, and cannot be read."""
    reason = getattr(error, "strerror", None) or error
    return failure("file", f"cannot read {path}: {reason}", named_by or whole_file(path))


class Reader:
    """Parses each file once.

    With `sibling`, the reader of another revision, a file whose bytes are the same is not parsed again. Only
    the latest parse of each path is shared, so memory does not grow with edits.
    """

    def __init__(self, files: Files, sibling: Reader | None = None) -> None:
        self.files = files
        self._documents: Memo[str, Document | None] = Memo()
        self._parsed: dict[str, tuple[bytes, Document]] = sibling._parsed if sibling else {}

    @property
    def documents(self) -> list[Document]:
        """Every file parsed so far."""
        return [document for document in self._documents.successes() if document]

    def load(self, path: str, layer: str, named_by: Node | None = None) -> Document | None:
        """The parsed file, or None if it does not exist.

        `layer` is the kind of file, such as `recipe`. `named_by` is the line to blame if it cannot be read.
        """
        try:
            return self._documents.get(path, lambda: self._parse(path, layer))
        except CompileError as error:
            first = error.diagnostics[0]
            if named_by and first.rule == "file":  # each line that names it, and not just the first to ask
                raise failure("file", first.message, named_by) from None
            raise

    def adopt(self, other: Reader, path: str) -> None:
        """Take a file as another reader of this revision has loaded it, without reading it again."""
        self._documents.get(path, lambda: other._documents.get(path, lambda: None))

    def text(self, path: str) -> Source:
        """A file that is not to be parsed; empty if it does not exist."""
        return decode(path, self._read(path) or b"")

    def mapping(self, path: str, layer: str, named_by: Node | None = None) -> Document | None:
        """As `load`, for a file that must hold a mapping."""
        document = self.load(path, layer, named_by)
        if document is None or document.root.is_map:
            return document
        if document.root.value is None:
            raise failure("yaml", f"the {layer} file is empty", whole_file(path))
        raise failure("yaml", f"a {layer} file must be a mapping of keys to values", document.root)

    def _parse(self, path: str, layer: str) -> Document | None:
        data = self._read(path)
        if data is None:
            return None
        if path not in self._parsed or self._parsed[path][0] != data:
            self._parsed[path] = data, parse(path, data, layer)
        return self._parsed[path][1]

    def _read(self, path: str) -> bytes | None:
        try:
            data = self.files.read(path)
        except (OSError, UnicodeEncodeError) as error:
            raise unreadable(path, error) from None
        if data is not None and len(data) > limits.FILE_BYTES:
            message = f"the file is larger than {limits.FILE_BYTES // 2**20} MB"
            raise failure("limit", message, whole_file(path))
        return data
