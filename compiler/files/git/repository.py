"""Asking git. Nothing here touches a work tree or an index, and every failure says what git said."""

from __future__ import annotations

import os
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...model import limits
from ...model.diagnostics import failure
from .environment import git_environment

FOLDER, LINK, SUBMODULE = "40000", "120000", "160000"
"""The modes of a tree's entries. Any other is a file's."""


class GitError(Exception):
    """git could not answer. The text is its own."""


class Entry(NamedTuple):
    """A file, link, folder or submodule of a commit."""

    mode: str
    oid: str


class Repository:
    """The repository that holds a folder. Close it after reading objects.

    A partial clone fetches each object that it lacks, with a command from its own configuration. Without
    `may_fetch`, such an object is missing.
    """

    def __init__(
        self, folder: Path, variables: dict[str, str] | None = None, *, may_fetch: bool = True
    ) -> None:
        self._folder = folder
        self._environment = git_environment() | (variables or {})
        if not may_fetch:
            self._environment["GIT_ALLOW_PROTOCOL"] = ""
        self._reader: subprocess.Popen[bytes] | None = None
        self._trees: dict[str, dict[str, Entry]] = {}

    @classmethod
    def around(cls, folder: Path) -> tuple[Repository, Path]:
        """The repository whose work tree holds `folder`, and the top of that work tree."""
        marker = _nearest_marker(folder)
        repository = cls(folder, None if marker else _stated_work_tree())
        try:
            return repository, Path(repository.ask("rev-parse", "--show-toplevel")).resolve()
        except GitError as error:
            if marker or "not a git repository (or any" not in str(error):
                raise failure("git", f"git cannot open the repository of {folder}: {error}") from None
            fix = "compare two folders: infx diff OLD NEW"
            raise failure("git", f"{folder} is not in a git repository", fix=fix) from None

    def ask(self, *arguments: str) -> str:
        """What a git command prints."""
        with self._start(*arguments, errors=subprocess.PIPE) as git:
            output, errors = git.communicate()
        if git.returncode:
            raise GitError(" ".join(os.fsdecode(errors).replace("fatal: ", "").split()))
        return os.fsdecode(output).removesuffix("\n")

    def resolve(self, revision: str) -> str:
        """A commit's whole hash. If there is no such commit, the `GitError` has no text."""
        return self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")

    def commit(self, revision: str) -> str:
        try:
            return self.resolve(revision)
        except GitError as error:
            message = f"git has no revision {revision}" + (f": {error}" if str(error) else "")
            raise failure("git", message, fix="in a shallow clone, fetch it first") from None

    def tree(self, oid: str) -> dict[str, Entry]:
        """The entries of a tree, or of a commit's top folder."""
        if oid not in self._trees:
            data, entries, start = self._object(f"{oid}^{{tree}}", None), {}, 0
            while start < len(data):  # each entry is "mode name", a NUL, and the id in binary
                name_end = data.index(b"\0", start)
                mode, _, name = os.fsdecode(data[start:name_end]).partition(" ")
                start = name_end + 1 + len(oid) // 2
                entries[name] = Entry(mode.lstrip("0"), data[name_end + 1 : start].hex())
            self._trees[oid] = entries
        return self._trees[oid]

    def blob(self, oid: str, limit: int = limits.FILE_BYTES + 1) -> bytes:
        """A file's bytes. By default, up to one more than a project's file may have."""
        return self._object(oid, limit)

    def close(self) -> None:
        if self._reader:
            self._reader.communicate()
            self._reader = None

    def _object(self, name: str, limit: int | None) -> bytes:
        self._reader = self._reader or self._start("cat-file", "--batch", errors=subprocess.DEVNULL)
        requests, answers = self._reader.stdin, self._reader.stdout
        assert requests and answers
        try:
            os.write(requests.fileno(), f"{name}\n".encode())
            header = answers.readline().split()
        except BrokenPipeError:
            header = []
        if len(header) == 3:
            size = int(header[2])
            data = answers.read(min(size, limit or size))
            unread = size + 1 - len(data)  # a newline follows the object
            while unread and (skipped := answers.read(min(unread, limits.FILE_BYTES))):
                unread -= len(skipped)
            if not unread:
                return data
        raise GitError(f"git's object {name[:12]} is missing or damaged")

    def _start(self, *arguments: str, errors: int) -> subprocess.Popen[bytes]:
        try:
            return subprocess.Popen(
                ["git", "-C", str(self._folder), *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=self._environment,
            )
        except OSError as error:
            raise failure("git", f"cannot run git: {error.strerror}") from None


def _nearest_marker(folder: Path) -> Path | None:
    """The closest `.git` at or above a folder. git passes over one that it cannot read, and infx must not."""
    marker = next((path / ".git" for path in (folder, *folder.parents) if (path / ".git").exists()), None)
    try:
        if marker and marker.is_dir():
            with suppress(FileNotFoundError):  # git says what it makes of that
                (marker / "HEAD").read_bytes()
                for name in ("objects", "refs"):
                    os.scandir(marker / name).close()
    except OSError as error:
        raise failure("git", f"cannot read {error.filename}: {error.strerror}") from None
    return marker


def _stated_work_tree() -> dict[str, str] | None:
    """The variables of a work tree that is kept apart from its repository, if both are set."""
    names = ("GIT_DIR", "GIT_WORK_TREE")
    if not all(map(os.environ.get, names)):
        return None
    return {name: str(Path(os.environ[name]).resolve()) for name in names}
