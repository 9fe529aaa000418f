"""A project's files at a git revision, read without touching the work tree or the index."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .. import limits
from ..diagnostics import failure
from ..load.files import YAML, Files, paths_in
from ..load.layout import SUBFOLDER


@contextmanager
def files_at(root: Path, revision: str, today: Files) -> Iterator[Files]:
    """The project at `root` as it was at a revision. A file named outside it is read from `today`."""
    prefix = _git(root, "rev-parse", "--show-prefix")
    if prefix is None:
        raise failure(
            "git", f"{root} is not in a git repository", fix="compare two folders: infx diff OLD NEW"
        )
    commit = _git(root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    if commit is None:
        raise failure("git", f"git has no revision {revision}", fix="in a shallow clone, fetch it first")
    tree = None
    for folder in (prefix, prefix.removesuffix(f"{SUBFOLDER}/")):  # InferenceX once lay at its root
        tree = tree or _git(root, "rev-parse", "--verify", f"{commit}:{folder}")
    listing = tree and _git(root, "ls-tree", "-r", "-z", "--full-tree", "--name-only", tree)
    command = ["git", "-C", str(root), "cat-file", "--batch", "--follow-symlinks"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as git:
        yield _Tree(git, tree, (listing or "").split("\0"), today)


def _git(root: Path, *arguments: str) -> str | None:
    try:
        done = subprocess.run(["git", "-C", str(root), *arguments], capture_output=True, check=False)
    except OSError as error:
        raise failure("git", f"cannot run git: {error.strerror}") from None
    return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")


class _Tree:
    def __init__(
        self, git: subprocess.Popen[bytes], tree: str | None, paths: list[str], today: Files
    ) -> None:
        self._git = git
        self._tree = tree
        self._paths = paths
        self._today = today

    def read(self, path: str) -> bytes | None:
        if path.startswith("../"):
            return self._today.read(path)
        if self._tree is None or "\n" in path:
            return None
        assert self._git.stdin and self._git.stdout
        self._git.stdin.write(os.fsencode(f"{self._tree}:{path}\n"))
        self._git.stdin.flush()
        *about, size = self._git.stdout.readline().split() or [b""]
        if not size.isdigit():
            return None
        data = self._git.stdout.read(min(int(size), limits.FILE_BYTES + 1))
        unread = int(size) + 1 - len(data)
        while unread and (skipped := self._git.stdout.read(min(unread, limits.FILE_BYTES))):
            unread -= len(skipped)
        if about == [b"symlink"]:
            raise PermissionError("it leads outside the project")
        return data if about[-1] == b"blob" else None

    def names(self, folder: str, *, recursive: bool = False, suffixes: tuple[str, ...] = YAML) -> list[str]:
        return paths_in(self._paths, folder, recursive=recursive, suffixes=suffixes)
