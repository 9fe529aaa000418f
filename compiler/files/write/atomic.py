"""Writing so that, whatever stops the process, each file and folder is whole: old or new."""

from __future__ import annotations

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ...model.diagnostics import failure
from .recovery import OwnFiles, settle


@contextmanager
def writing(target: Path) -> Iterator[None]:
    """Hold the lock on `target` against other infx processes, and report what the system refuses."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with _lock(_beside(target, "lock")):
            yield
    except OSError as error:
        raise failure("output", f"cannot write {target}: {error.strerror or error}") from None


def write_file(path: Path, data: bytes) -> None:
    """Replace one file, keeping its permissions. A symlink is followed."""
    path = Path(os.path.realpath(path))
    with writing(path):
        replace_file(path, data)


def replace_file(path: Path, data: bytes) -> None:
    """As `write_file`, for a caller that holds a lock. A symlink is replaced."""
    draft = _beside(path, "new")
    try:
        draft.unlink(missing_ok=True)
        create_file(draft, data)
        with suppress(FileNotFoundError):
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def create_file(path: Path, data: bytes, mode: int = 0o666) -> None:
    """Write a file that does not exist yet, and wait until it is on disk. The umask applies to `mode`."""
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())


@contextmanager
def replacing_folder(target: Path, own_files: OwnFiles = lambda _: set()) -> Iterator[Path]:
    """Give an empty folder that takes the place of `target` if the block succeeds.

    `target` must be a real path. What a killed run left beside it is put right first. Of the folder that is
    replaced, only `own_files` are ever deleted: any other file ends up in the new one.
    """
    draft, previous = _beside(target, "new"), _beside(target, "old")
    with writing(target):
        settle(target, draft, previous, own_files)
        try:
            draft.mkdir()
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
                target.rename(previous)
            draft.rename(target)
        finally:
            settle(target, draft, previous, own_files)


def _beside(path: Path, purpose: str) -> Path:
    return path.parent / f".{path.name}.infx-{purpose}"


@contextmanager
def _lock(path: Path) -> Iterator[None]:
    while True:
        with path.open("a") as stream:
            with suppress(OSError):  # some cluster file systems are mounted without locks
                fcntl.flock(stream, fcntl.LOCK_EX)
            if os.fstat(stream.fileno()).st_nlink:  # else its holder has just removed it
                try:
                    yield
                finally:
                    path.unlink(missing_ok=True)
                return
