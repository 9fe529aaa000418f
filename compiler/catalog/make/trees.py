"""Sources that are too large to read whole: a folder, a squashed image and a git commit.

Each lists its files first, so that only the package in question is read. Links are never followed.
"""

from __future__ import annotations

import os
import re
import stat
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Protocol

from ...files.git.environment import git_environment
from ...files.git.repository import GitError, Repository
from ...files.read.files import whole_file
from ...model.diagnostics import CompileError, failure

_SQUASHED_FILE = re.compile(rb"^-\S{9} +\S+ +(\d+) \S+ \S+ squashfs-root/(.+)$", re.MULTILINE)
_GIT_FILE = re.compile(r"100\d{3} blob (\w+) +(\d+)\t([^\0]+)")
_GIT_ABSENT_FILE = re.compile(r"(?:^|\0)100\d{3} blob \w+ +BAD\t")
_SHORT_HASH = re.compile("[0-9a-f]{7,39}")


class Tree(Protocol):
    name: str
    date: str
    """The ISO date of the source, where that is part of the input."""
    sizes: dict[str, int]
    """Of every regular file, by its path."""

    def read(self, paths: Sequence[str]) -> list[bytes]: ...


class SourceFolder:
    date = ""

    def __init__(self, root: Path) -> None:
        self.name = str(root)
        self._root = root
        self.sizes = {}
        for parent, folders, files in os.walk(root, onerror=_raise):
            folders[:] = [name for name in folders if not name.startswith(".")]
            for path in (Path(parent, name) for name in files):
                status = path.lstat()
                if stat.S_ISREG(status.st_mode):
                    self.sizes[path.relative_to(root).as_posix()] = status.st_size

    def read(self, paths: Sequence[str]) -> list[bytes]:
        return [(self._root / path).read_bytes() for path in paths]


class SquashedImage:
    """An enroot image, read through `unsquashfs`."""

    date = ""

    def __init__(self, image: Path) -> None:
        self.name = str(image)
        self._image = str(image.resolve(strict=True))
        listing = run(["unsquashfs", "-lls", self._image], self.name)
        self.sizes = {os.fsdecode(path): int(size) for size, path in _SQUASHED_FILE.findall(listing)}

    def read(self, paths: Sequence[str]) -> list[bytes]:
        with tempfile.TemporaryDirectory() as folder:
            wanted, root = Path(folder, "wanted"), Path(folder, "root")
            patterns = (re.sub(r"([][*?\\()])", r"\\\1", path) for path in paths)
            wanted.write_bytes(os.fsencode("".join(f"{pattern}\n" for pattern in patterns)))
            options = ["-no-xattrs", "-no-progress", "-d", str(root), "-ef", str(wanted)]
            run(["unsquashfs", *options, self._image], self.name)
            return [(root / path).read_bytes() for path in paths]


class Commit:
    """One commit of a repository on this machine. Its work tree, hooks and filters play no part."""

    def __init__(self, repository: Path, revision: str, name: str) -> None:
        self.name = name
        self._repository = Repository(repository, may_fetch=False)
        commit = _resolve(self._repository, revision, name)
        with _reading(name):
            self.date = self._repository.ask("show", "-s", "--no-show-signature", "--format=%cs", commit)
            listing = self._repository.ask("ls-tree", "-rlz", "--full-tree", commit)
        if _GIT_ABSENT_FILE.search(listing):
            raise _partial_clone(name)
        files = _GIT_FILE.findall(listing)
        self.sizes = {path: int(size) for _, size, path in files}
        self._objects = {path: blob for blob, _, path in files}

    def read(self, paths: Sequence[str]) -> list[bytes]:
        with _reading(self.name), closing(self._repository):
            return [self._repository.blob(self._objects[path], self.sizes[path]) for path in paths]


@contextmanager
def commit_in(repository: str, revision: str) -> Iterator[Commit]:
    """A commit of a local repository, or of a remote one, of which only that commit's files are fetched."""
    name = f"{repository}@{revision}"
    if os.access(repository, os.F_OK):
        yield Commit(Path(repository), revision, name)
        return
    with tempfile.TemporaryDirectory() as folder:
        if _SHORT_HASH.fullmatch(revision):  # a server takes only a whole hash, which the history gives
            history = f"{folder}/history"
            run(["git", "clone", "--quiet", "--bare", "--filter=tree:0", "--", repository, history], name)
            revision = _resolve(Repository(Path(history), may_fetch=False), revision, name)
        files = Path(folder, "files")
        run(["git", "init", "--quiet", "--bare", str(files)], name)
        run(["git", "-C", str(files), "fetch", "--quiet", "--depth=1", "--", repository, revision], name)
        yield Commit(files, "FETCH_HEAD", name)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except GitError as error:
        if re.search("transport .* not allowed", str(error)):
            raise _partial_clone(name) from None
        raise failure("catalog", f"git failed: {error}", whole_file(name)) from None


def _partial_clone(name: str) -> CompileError:
    fix = "give the repository's address, from which only that commit is fetched"
    return failure("catalog", "this clone lacks files of the commit", whole_file(name), fix=fix)


def _resolve(repository: Repository, revision: str, name: str) -> str:
    with _reading(name):
        try:
            return repository.resolve(revision)
        except GitError as error:
            if str(error):
                raise
    fix = "use a clone that has it; to read a work tree as it is, name the package's own folder"
    raise failure("catalog", f"the repository has no commit {revision}", whole_file(name), fix=fix)


def run(command: list[str], source: str, program: str = "") -> bytes:
    """A tool's output. Its failure is a fault of `source`, with the tool's own last words."""
    program = program or command[0]
    environment = git_environment() | {"GIT_TERMINAL_PROMPT": "0"}
    try:
        done = subprocess.run(command, input=b"", capture_output=True, env=environment, check=False)
    except FileNotFoundError:
        package = "squashfs-tools" if program == "unsquashfs" else program
        message = f"reading this needs {program}, which is not installed"
        raise failure("catalog", message, whole_file(source), fix=f"install {package}") from None
    if done.returncode:
        lines = (done.stderr or done.stdout).decode(errors="replace").strip().splitlines() or ["no message"]
        reason = next((line for line in lines if line.startswith("fatal:")), lines[-1])
        raise failure("catalog", f"{program} failed: {reason}", whole_file(source))
    return done.stdout


def _raise(error: OSError) -> None:
    raise error
