"""Noticing that a project changed on disk. Not every editor watches files for its servers."""

from __future__ import annotations

import os
from pathlib import Path, PurePosixPath

from ..load.files import Folder

Stamp = tuple[int, int, int] | None
"""A file's inode, size and time of change. None if there is no such file."""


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
