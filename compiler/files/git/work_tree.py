"""Where a work tree and git's commits part ways by design: ignored files, and sparse checkouts."""

from __future__ import annotations

import os
from functools import cached_property
from pathlib import Path

from ...model.diagnostics import failure
from .repository import GitError, Repository


class WorkTree:
    """The work tree whose top is `top`. Paths are absolute."""

    def __init__(self, repository: Repository, top: Path) -> None:
        self._repository = repository
        self._top = top

    def ignores(self, path: Path) -> bool:
        """Whether no commit will hold this file."""
        return not self._ignored.isdisjoint([path, *path.parents])

    @cached_property
    def left_out(self) -> list[Path]:
        """The files of the last commit that a sparse checkout has not put on disk."""
        skipped = [self._top / line[2:] for line in self._list("-t") if line.startswith("S ")]
        return [path for path in skipped if not os.path.lexists(path)]

    @cached_property
    def _ignored(self) -> set[Path]:
        """A folder stands for all that it holds."""
        names = self._list("--others", "--ignored", "--exclude-standard", "--directory")
        return {self._top / name for name in names}

    def _list(self, *options: str) -> list[str]:
        try:
            return self._repository.ask("ls-files", "-z", "--full-name", *options, ":/").split("\0")[:-1]
        except GitError as error:
            raise failure("git", f"git cannot list the files of {self._top}: {error}") from None
