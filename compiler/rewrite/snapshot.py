"""A project's files as they were when a change was planned."""

from __future__ import annotations

from ..files.read.files import YAML, Folder


class Snapshot(Folder):
    """Gives each file and each listing as it was first read, and can tell whether the folder still has it."""

    def __init__(self, live: Folder) -> None:
        super().__init__(live.root, live.outside)
        self.live = live
        self._contents: dict[str, bytes | None] = {}
        self._listings: dict[tuple[str, bool, tuple[str, ...]], list[str]] = {}

    def read(self, path: str) -> bytes | None:
        if path not in self._contents:
            self._contents[path] = self.live.read(path)
        return self._contents[path]

    def names(self, folder: str, *, recursive: bool = False, suffixes: tuple[str, ...] = YAML) -> list[str]:
        question = (folder, recursive, suffixes)
        if question not in self._listings:
            self._listings[question] = self.live.names(folder, recursive=recursive, suffixes=suffixes)
        return list(self._listings[question])

    @property
    def files_read(self) -> list[str]:
        return [path for path, data in self._contents.items() if data is not None]

    def first_change(self) -> str | None:
        """A file that has been saved, made or deleted since, if there is one."""
        for (folder, recursive, suffixes), names in self._listings.items():
            if others := {*names} ^ {*self.live.names(folder, recursive=recursive, suffixes=suffixes)}:
                return min(others)
        return next((path for path, data in self._contents.items() if self.live.read(path) != data), None)
