"""A project's files at a git revision. Links and submodules lead where they do in a checkout."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ...model.diagnostics import CompileError, Diagnostic, failure, fault, raise_errors
from ..read.files import YAML, Files, Folder, is_listed, paths_in, unreadable, whole_file
from ..read.layout import CHANGELOG, INFERENCEX, NATIVE, SUBFOLDER, is_master
from .repository import FOLDER, LINK, SUBMODULE, Entry, GitError, Repository
from .work_tree import WorkTree

_MOST_LINKS = 40
"""Linux follows no more for one path."""
_CHANGELOG_NAMES = (CHANGELOG, CHANGELOG.replace(".yaml", ".yml"))


@contextmanager
def files_at(root: Path, revision: str, today: Files) -> Iterator[Revision]:
    """The project at `root` as it was at a revision. `A...` names the merge base of A and HEAD.

    Whatever git failed to give is raised at the end, so that no result rests on it.
    """
    repository, top = Repository.around(root)
    files = Revision(repository, top, _commit(repository, revision), root, today)
    try:
        files.find_project()
        yield files
    finally:
        files.close()
    raise_errors(files.failures)


def _commit(repository: Repository, revision: str) -> str:
    left, dots, right = revision.partition("...")
    if not dots:
        return repository.commit(revision)
    left, right = left or "HEAD", right or "HEAD"
    try:
        return repository.ask("merge-base", repository.commit(left), repository.commit(right))
    except GitError as error:
        message = f"git finds no common ancestor of {left} and {right}" + (f": {error}" if str(error) else "")
        fix = "in a shallow clone, fetch the history: git fetch --unshallow, or fetch-depth: 0 in a workflow"
        raise failure("git", message, fix=fix) from None


class _Place(NamedTuple):
    """Where a path leads once its links are followed."""

    path: Path
    """Where a checkout would have it."""
    repository: Repository
    entry: Entry


class _OutsideRepository(OSError):
    def __init__(self) -> None:
        super().__init__("it leads outside the project")


class Revision:
    """The `Files` of a project at one commit."""

    def __init__(self, repository: Repository, top: Path, commit: str, root: Path, today: Files) -> None:
        self._top = _Place(top, repository, Entry(FOLDER, commit))
        self._root = root
        self._root_today = root
        self._today = today
        self._named = today.outside if isinstance(today, Folder) else frozenset()
        """The files that the user named, which may lie outside the project."""
        self._work_tree = WorkTree(repository, top)
        self._asked: set[str] = set()
        self._listed: set[tuple[str, bool, tuple[str, ...]]] = set()
        self._submodules: dict[Path, Repository] = {}
        self.failures: list[Diagnostic] = []
        """What git should have had, and could not give."""
        self.borrowed: list[str] = []
        """The files that git ignores, or that lie outside the repository. Today's were read instead."""

    @property
    def folder(self) -> str:
        """Where the project is in the repository, in words."""
        path = self._root_today.relative_to(self._top.path)
        return f"{path}/" if path.parts else "the repository's top folder"

    def find_project(self) -> None:
        """InferenceX once lay at the top of its repository, and not in its subfolder."""
        if self._root.name == SUBFOLDER and self._root != self._top.path and not self.has_masters():
            self._root = self._root_today.parent
            if not self.has_masters():
                self._root = self._root_today

    def has_masters(self) -> bool:
        return any(is_master(path) for layout in (NATIVE, INFERENCEX) for path in self.names(layout.masters))

    def is_ancestor(self) -> bool:
        """Whether HEAD has all the commits of this revision."""
        try:
            self._top.repository.ask("merge-base", "--is-ancestor", self._top.entry.oid, "HEAD")
        except GitError:
            return False
        return True

    def left_out_today(self) -> list[str]:
        """The files that a sparse checkout lacks, among those that were looked for in this revision."""
        paths = [os.path.relpath(path, self._root_today) for path in self._work_tree.left_out]
        wanted = self._asked.intersection(paths)
        inside = [path for path in paths if not path.startswith(".") and "/." not in path]
        for folder, recursive, suffixes in self._listed:
            wanted.update(paths_in(inside, folder, recursive=recursive, suffixes=suffixes))
        return sorted(wanted)

    def submodule_commit(self, folder: str) -> str:
        """The commit of the submodule at `folder`, which need not be checked out. Empty if it is none."""
        path = PurePosixPath(folder)
        entry = self._entries(path.parent).get(path.name)
        return entry.oid if entry and entry.mode == SUBMODULE else ""

    def submodule_commit_today(self, folder: str) -> str:
        """The same for the work tree: what is checked out there, or else what git's index has."""
        path = self._root_today / folder
        try:
            entries = self._top.repository.ask("ls-files", "--stage", "-z", "--", f":(literal){path}")
            if not entries.startswith(SUBMODULE) or entries.count("\0") > 1:
                return ""
            return (
                Repository(path).ask("rev-parse", "HEAD") if (path / ".git").exists() else entries.split()[1]
            )
        except GitError as error:
            raise self._failed(f"{folder}/", error) from None

    def close(self) -> None:
        for repository in (self._top.repository, *self._submodules.values()):
            repository.close()

    def read(self, path: str) -> bytes | None:
        self._asked.add(path)
        is_named = path in self._named
        try:
            place = self._find((self._root_today if path.startswith("../") else self._root) / path)
            if place is None and self._is_ignored(path):
                return self._borrow(path)
            if place is None:
                return self._moved_changelog() if path == CHANGELOG else None
            if not (is_named or place.path.is_relative_to(self._root)):
                raise PermissionError("it leads outside the project")
            if place.entry.mode == FOLDER:
                raise OSError("it is not a file")
            return place.repository.blob(place.entry.oid)
        except _OutsideRepository:
            if not is_named:
                raise
            return self._borrow(path)
        except GitError as error:
            raise self._failed(path, error) from None

    def names(self, folder: str, *, recursive: bool = False, suffixes: tuple[str, ...] = YAML) -> list[str]:
        self._listed.add((folder, recursive, suffixes))
        paths, waiting = [], [PurePosixPath(folder)]
        for parent in waiting:
            for name, entry in self._entries(parent).items():
                if entry.mode in (FOLDER, SUBMODULE):
                    if recursive and not name.startswith("."):
                        waiting.append(parent / name)
                elif is_listed(name, suffixes):
                    paths.append(str(parent / name))
        newer = set(self._today.names(folder, recursive=recursive, suffixes=suffixes)).difference(paths)
        return sorted([*paths, *filter(self._is_ignored, newer)])

    def _is_ignored(self, path: str) -> bool:
        """Whether today's work tree has a file here that git ignores."""
        place = self._root_today / path
        if not os.path.lexists(place):
            return False
        return self._work_tree.ignores(Path(os.path.realpath(place.parent), place.name))

    def _borrow(self, path: str) -> bytes | None:
        data = self._today.read(path)
        if data is not None and path not in self.borrowed:
            self.borrowed.append(path)
        return data

    def _moved_changelog(self) -> bytes | None:
        """The changelog that has since been moved here or renamed. Its entries are not new."""
        if self._today.read(CHANGELOG) is None:
            return None
        repository, commit = self._top.repository, self._top.entry.oid
        for name in repository.ask("ls-tree", "-rz", "--full-tree", "--name-only", commit).split("\0"):
            if not name.endswith(_CHANGELOG_NAMES) or os.path.lexists(self._top.path / name):
                continue
            if place := self._find(self._top.path / name):
                return place.repository.blob(place.entry.oid)
        return None

    def _entries(self, folder: PurePosixPath) -> dict[str, Entry]:
        try:
            place = self._find(self._root / folder)
            return place.repository.tree(place.entry.oid) if place and place.entry.mode == FOLDER else {}
        except OSError as error:
            raise unreadable(f"{folder}/", error) from None
        except GitError as error:
            raise self._failed(f"{folder}/", error) from None

    def _failed(self, path: str, error: GitError) -> CompileError:
        self.failures.append(fault("git", f"cannot read {path} at the base: {error}", whole_file(path)))
        return CompileError(self.failures[-1:])

    def _find(self, path: Path) -> _Place | None:
        """Walk down from the top of the repository as the file system would. None if nothing is there."""
        trail = [self._top]
        steps = self._steps_from_top(path)
        links = 0
        while steps:
            step, here = steps.pop(0), trail[-1]
            if step == "..":
                trail.pop()
                if not trail:  # the path may come back in
                    trail, steps = [self._top], self._steps_from_top(here.path.parent.joinpath(*steps))
                continue
            entry = here.repository.tree(here.entry.oid).get(step) if here.entry.mode == FOLDER else None
            if entry is None:
                return None
            if entry.mode == LINK:
                if (links := links + 1) > _MOST_LINKS:
                    raise OSError("its links form a loop")
                target = Path(os.fsdecode(here.repository.blob(entry.oid)))
                if target.is_absolute():
                    trail, steps = [self._top], self._steps_from_top(target) + steps
                else:
                    steps = [*target.parts, *steps]
            elif entry.mode == SUBMODULE:
                submodule = self._submodule(here.path / step, entry.oid)
                trail.append(_Place(here.path / step, submodule, Entry(FOLDER, entry.oid)))
            else:
                trail.append(_Place(here.path / step, here.repository, entry))
        return trail[-1]

    def _steps_from_top(self, path: Path) -> list[str]:
        if not path.is_relative_to(self._top.path):
            raise _OutsideRepository
        return list(path.relative_to(self._top.path).parts)

    def _submodule(self, path: Path, commit: str) -> Repository:
        """The submodule's checkout, or git's own copy of one that has been moved or removed since."""
        if path not in self._submodules:
            name = path.relative_to(self._top.path)
            if path.is_dir() and not any(path.iterdir()):
                raise GitError(f"the submodule {name} is not checked out (git submodule update --init)")
            stored = self._top.repository.ask("rev-parse", "--absolute-git-dir") + f"/modules/{name}"
            for git_folder in (str(path / ".git"), stored):
                variables = {"GIT_DIR": git_folder, "GIT_WORK_TREE": str(self._top.path)}
                repository = Repository(self._top.path, variables)
                with suppress(GitError):
                    repository.ask("cat-file", "-e", commit)
                    self._submodules[path] = repository
                    break
            else:
                raise GitError(
                    f"commit {commit[:12]} of the submodule {name} is not here (git submodule update --init)"
                )
        return self._submodules[path]
