"""Writing so that, whatever stops the process, each file and folder is whole: old or new."""

from __future__ import annotations

import os
import shutil
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ...model.diagnostics import failure
from .lock import locked
from .recovery import OwnFiles, settle


@contextmanager
def writing(target: Path, *others: Path) -> Iterator[None]:
    """Hold the lock on `target` against other infx processes, and report what the system refuses.

    `others` are further files that are only ever written under this lock.
    """
    with take_turn(target, *others), reporting_failure(target):
        yield


@contextmanager
def take_turn(target: Path, *others: Path) -> Iterator[None]:
    """As `writing`, but what fails inside the block is not taken for a failure to write."""
    with ExitStack() as stack:
        with reporting_failure(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(locked(_beside(target, "lock")))
        clear_drafts([target, *others])
        yield


@contextmanager
def reporting_failure(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise failure("output", f"cannot write {target}: {error.strerror or error}") from None


def write_file(path: Path, data: bytes, mode: int | None = None) -> None:
    """As `replace_file`, under the file's lock. A symlink is followed, and missing folders are made."""
    path = Path(os.path.realpath(path))
    with writing(path):
        replace_file(path, data, mode)


def replace_file(path: Path, data: bytes, mode: int | None = None) -> None:
    """Put a whole file at `path`, in place of any file or symlink. It needs no lock, and raises `OSError`.

    The file gets `mode`, less the umask. Without one, it keeps the permissions and the group that it has.
    """
    with drafted(path, data, mode) as draft:
        draft.replace(path)


@contextmanager
def drafted(path: Path, data: bytes, mode: int | None = None) -> Iterator[Path]:
    """The first half of `replace_file`: a file beside `path`, which is deleted unless it is renamed."""
    draft = _beside(path, f"draft-{os.urandom(4).hex()}")
    try:
        if mode is None and path.exists():
            present = path.stat()
            create_file(draft, data, 0o600)
            with suppress(OSError):  # only a member can give a file to a group
                os.chown(draft, -1, present.st_gid)
            draft.chmod(mode_for_copy(present, draft.stat().st_gid))
        else:
            create_file(draft, data, 0o666 if mode is None else stat.S_IMODE(mode))
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def mode_for_copy(source: os.stat_result, group: int) -> int:
    """The permissions of a file, for a copy that belongs to `group`. Another group gets what everyone had."""
    mode = stat.S_IMODE(source.st_mode)
    return mode if group == source.st_gid else mode & (~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3)


def mode_made_from(sources: Iterable[Path], folder: Path) -> int:
    """The most that a new file in `folder` may allow: nothing to those who cannot read every source.

    A source is also kept private by any folder above it, but one that `folder` lies in too.
    """
    folder = Path(os.path.realpath(folder))
    parent = next(each for each in (folder, *folder.parents) if each.exists()).stat()
    group = parent.st_gid if parent.st_mode & stat.S_ISGID else os.getegid()
    # Only a link lies elsewhere than in its folder, and a project has far fewer folders than files.
    is_link = os.path.islink  # unlike that of Path, it never raises
    files = {os.path.realpath(source) if is_link(source) else str(source) for source in sources}
    nearest = {Path(os.path.realpath(near)) for near in set(map(os.path.dirname, files))}
    above = {each for near in nearest for each in (near, *near.parents)} - {folder, *folder.parents}
    needs = dict.fromkeys(map(str, above), (stat.S_IXGRP, stat.S_IXOTH))
    needs |= dict.fromkeys(files, (stat.S_IRGRP, stat.S_IROTH))
    mode = 0o777
    for path, (of_group, of_others) in needs.items():
        allowed = 0
        with suppress(OSError):  # one that has gone since it was read may have been private
            allowed = mode_for_copy(os.stat(path), group)  # noqa: PTH116
        if not allowed & of_group:
            mode &= ~stat.S_IRWXG
        if not allowed & of_others:
            mode &= ~stat.S_IRWXO
    return mode


def clear_drafts(paths: Iterable[Path]) -> None:
    """Delete the drafts of these files that a killed run left. The caller holds their lock."""
    starts: dict[Path, set[str]] = defaultdict(set)
    for path in paths:
        starts[path.parent].add(_beside(path, "draft").name)
    for folder, names in starts.items():
        with suppress(OSError):  # a draft is in nobody's way
            for name in os.listdir(folder):  # noqa: PTH208 - a folder may hold thousands of recipes
                if name.rpartition("-")[0] in names:
                    (folder / name).unlink()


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
