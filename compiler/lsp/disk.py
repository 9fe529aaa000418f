"""The disk as the server sees it: under the open buffers, and watched, since not every editor watches it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path, PurePosixPath

from ..files.read.files import YAML, Edited, Folder

Stamp = tuple[int, int, int] | None
"""A file's inode, size and time of change. None if there is no such file."""


@cache
def real_path(root: Path, file: str) -> str:
    """What all the names of one file have in common. Links can give it several.

    Every edit asks this of hundreds of files, so the answers are kept until the next whole check.
    """
    return file if "\0" in file else os.path.realpath(root / file)


class BufferedFolder(Folder):
    """A folder as it will be once the buffers are saved. A buffer counts under every name of its file."""

    def __init__(self, folder: Folder, buffers: Mapping[str, str]) -> None:
        super().__init__(folder.root, folder.outside)
        contents = {file: text.encode(errors="surrogatepass") for file, text in buffers.items()}
        self._edited = Edited(folder, contents)
        self._open_names = {real_path(self.root, file): file for file in buffers}

    def read(self, path: str) -> bytes | None:
        return self._edited.read(self._open_names.get(real_path(self.root, path), path))

    def names(self, folder: str, *, recursive: bool = False, suffixes: tuple[str, ...] = YAML) -> list[str]:
        return self._edited.names(folder, recursive=recursive, suffixes=suffixes)


class StampedFolder(Folder):
    """A folder that remembers the state of each file that was read, and of each folder that was listed."""

    def __init__(self, folder: Folder) -> None:
        super().__init__(folder.root, folder.outside)
        self._stamps: dict[Path, Stamp] = {}

    def read(self, path: str) -> bytes | None:
        self._remember(self.root / path)
        return super().read(path)

    def _entries(self, folder: PurePosixPath) -> list[os.DirEntry[str]]:
        self._remember(self.root / folder)
        return super()._entries(folder)

    def _remember(self, path: Path) -> None:
        if path not in self._stamps:
            self._stamps[path] = _stamp(path)

    def has_changed(self) -> bool:
        return any(_stamp(path) != stamp for path, stamp in self._stamps.items())


def _stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except (OSError, ValueError):  # reading the file reports why
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns
