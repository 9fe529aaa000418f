"""Clearing up after a folder's replacement, wherever it stopped, without losing anyone's file."""

from __future__ import annotations

import filecmp
import os
import shutil
import stat
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

OwnFiles = Callable[[Path], Collection[str]]
"""The files in a folder that infx wrote and can write again, by their paths within it."""


def settle(target: Path, draft: Path, previous: Path, own_files: OwnFiles) -> None:
    """Leave only `target`. `draft` was to take its place, and `previous` is where it goes meanwhile."""
    if previous.exists():
        if target.is_dir() and not own_files(target) and own_files(previous):
            # The run was killed between its two renames, and someone has made the folder again since.
            _move_missing(target, previous)
            _remove(target)
        if target.is_dir():
            _delete_own(previous, own_files(previous))
            _move_missing(previous, target)
            _remove(previous)
        elif not target.exists():
            previous.rename(target)
    if os.path.lexists(draft):
        _remove(draft)


def _delete_own(folder: Path, names: Collection[str]) -> None:
    """Delete infx's files, and the folders that held nothing else. The manifest goes last."""
    for name in sorted(names, key=lambda name: "/" not in name):
        path = folder / name
        if _is_inside(path.parent, folder) and os.path.lexists(path) and not is_folder(path):
            with _writable(path.parent):
                path.unlink()
    for parent in sorted({parent for name in names for parent in Path(name).parents[:-1]}, reverse=True):
        if _is_inside(folder / parent, folder):
            with suppress(OSError), _writable((folder / parent).parent):
                (folder / parent).rmdir()


def _is_inside(path: Path, folder: Path) -> bool:
    """A manifest is not trusted to name anything beyond a link, or outside its folder."""
    return path.is_relative_to(folder) and os.path.realpath(path) == str(path)


def _move_missing(source: Path, destination: Path) -> None:
    """Move what `destination` lacks into it. Where it has another file of a name, both are kept."""
    for path in sorted(source.iterdir()):
        twin = destination / path.name
        if is_folder(path) and is_folder(twin):
            _move_missing(path, twin)
        elif not _is_same_file(path, twin):
            with _writable(source), _writable(destination), _writable(path):
                path.rename(free_name(twin, "recovered"))


def is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _is_same_file(one: Path, other: Path) -> bool:
    if not os.path.lexists(other):
        return False
    if os.path.samestat(one.lstat(), other.lstat()):
        return True
    if one.is_symlink() or other.is_symlink():
        return one.is_symlink() and other.is_symlink() and one.readlink() == other.readlink()
    return filecmp.cmp(one, other, shallow=False)


def free_name(path: Path, mark: str) -> Path:
    others = (path.with_name(f"{path.name}.{mark}-{number}") for number in count(1))
    return next(other for other in others if not os.path.lexists(other)) if os.path.lexists(path) else path


@contextmanager
def _writable(path: Path) -> Iterator[None]:
    """Lift a folder's read-only mode for a while. It may be renamed meanwhile."""
    if not is_folder(path) or os.access(path, os.W_OK):
        yield
        return
    descriptor = os.open(path, os.O_RDONLY)
    mode = stat.S_IMODE(os.fstat(descriptor).st_mode)
    try:
        os.fchmod(descriptor, mode | stat.S_IWUSR)
        try:
            yield
        finally:
            os.fchmod(descriptor, mode)
    finally:
        os.close(descriptor)


def _remove(folder: Path) -> None:
    """Delete a folder whose files are all elsewhere too. What cannot be deleted is set aside."""
    for parent, _, _ in os.walk(folder):
        with suppress(OSError):  # it is someone else's
            Path(parent).chmod(stat.S_IRWXU)
    shutil.rmtree(folder, ignore_errors=True)
    if os.path.lexists(folder):
        folder.rename(free_name(folder, "undeletable"))
