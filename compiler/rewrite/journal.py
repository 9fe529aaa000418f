"""Writing several files so that all change or none does.

What the files held goes to a journal first, and is put back if the run cannot finish. After a kill, the next
run puts it back and plans afresh. Going back and not on means that no change is ever made behind its owner.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from ..files.read.files import Folder, whole_file
from ..files.read.layout import JOURNAL
from ..files.write.atomic import clear_drafts, drafted, replace_file, reporting_failure, take_turn
from ..model.diagnostics import CompileError, Related, failure, plural
from .snapshot import Snapshot

_VERSION = 2
_GIVE_UP = f"restore the files from version control or keep them as they are, then delete {JOURNAL}"


class FileEdit(NamedTuple):
    file: str
    before: bytes | None
    after: bytes
    mode: int | None
    """Only for a new file."""


class _Step(NamedTuple):
    """What a journal says of one file: the digests of its two states, and the text to settle on."""

    settled: str | None
    unsettled: str | None
    text: bytes | None
    """None stands for no file, as it does for a digest."""


class _Journal(NamedTuple):
    command: str
    steps: dict[str, _Step]
    folders: list[str]
    """Those that the change makes, the innermost first."""
    goes_forward: bool = False
    """Version 1 holds the new texts, and not the old ones."""


@contextmanager
def applied(snapshot: Snapshot, edits: Sequence[FileEdit], command: str) -> Iterator[None]:
    """Make the edits, unless a file is no longer as in `snapshot`. The journal stays until the block ends."""
    if not edits:
        yield
        return
    root = snapshot.root
    with take_turn(root / JOURNAL):
        with reporting_failure(root / JOURNAL):
            if os.path.lexists(root / JOURNAL):
                raise _overtaken(JOURNAL)
            _require_unchanged(snapshot)
            folders = _folders_to_make(root, edits)
            # It holds copies of files that may be private.
            replace_file(root / JOURNAL, _encoded(edits, folders, command), 0o600)
        _write_all(snapshot, edits, folders)
        try:
            yield
        finally:
            (root / JOURNAL).unlink(missing_ok=True)


def _require_unchanged(snapshot: Snapshot) -> None:
    if file := snapshot.first_change():
        raise _overtaken(file)


def _overtaken(file: str) -> CompileError:
    message = f"{file} changed while the edits were being planned, so nothing was written"
    return failure("output", message, fix="run the command again")


def _folders_to_make(root: Path, edits: Sequence[FileEdit]) -> list[str]:
    """The missing folders of new files, the innermost first. Raises if anything is read-only."""
    missing: set[Path] = set()
    for edit in edits:
        path = _real(root, edit.file)
        folder = next(parent for parent in path.parents if parent.exists())
        missing.update(path.parents[: path.parents.index(folder)])
        if not (os.access(folder, os.W_OK) and (edit.before is None or os.access(path, os.W_OK))):
            raise failure("output", f"{edit.file} or its folder is read-only, so nothing was written")
    return [os.path.relpath(folder, root) for folder in sorted(missing, reverse=True)]


def _write_all(snapshot: Snapshot, edits: Sequence[FileEdit], folders: list[str]) -> None:
    """Every draft is on disk before the first takes its place, so a full disk changes nothing."""
    root, begun = snapshot.root, list[FileEdit]()
    try:
        with ExitStack() as stack:
            drafts = []
            for edit in edits:
                with reporting_failure(path := _real(root, edit.file)):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    drafts.append(stack.enter_context(drafted(path, edit.after, edit.mode)))
            for edit, draft in zip(edits, drafts, strict=True):
                begun.append(edit)
                with reporting_failure(path := _real(root, edit.file)):
                    if not _swapped(draft, path, edit.before):
                        raise _overtaken(edit.file)
    except BaseException:  # Ctrl-C too
        with reporting_failure(root):
            ours = [edit for edit in begun if snapshot.live.read(edit.file) == edit.after]
            _settle(root, {edit.file: edit.before for edit in ours}, folders)
        raise


def _swapped(draft: Path, path: Path, before: bytes | None) -> bool:
    """Put the draft in the file's place. If someone has just saved it, leave theirs and return False."""
    if before is None:
        with suppress(OSError):  # unlike a rename, a link never replaces, but some file systems have none
            os.link(draft, path)
            return True
        if os.path.lexists(path):
            return False
        draft.replace(path)
        return True
    with path.open("rb", buffering=0) as old:
        if old.read() != before:
            return False
        draft.replace(path)
        old.seek(0)
        if (saved := old.read()) != before:  # between the look and the rename
            replace_file(path, saved)
    return saved == before


def _settle(root: Path, contents: Mapping[str, bytes | None], folders: Sequence[str]) -> None:
    """Give these files these contents, remove those of the folders that are empty, and end the journal."""
    for file, data in contents.items():
        if data is None:
            _real(root, file).unlink()
        else:
            replace_file(_real(root, file), data)
    for folder in folders:
        with suppress(OSError):
            if _real(root, folder).is_relative_to(root):
                (root / folder).rmdir()
    (root / JOURNAL).unlink(missing_ok=True)


def recover(files: Folder, command: str, *, dry_run: bool = False) -> str:
    """Leave nothing half done of a run that was killed, and return a sentence if that changed any file.

    A run that wrote every file stands, unless `command` repeats it: its report may never have been seen.
    """
    root = files.root
    if not os.path.lexists(root / JOURNAL) and (dry_run or not any(root.glob(f".{JOURNAL}.infx-*"))):
        return ""
    with take_turn(root / JOURNAL), reporting_failure(root / JOURNAL):
        if not os.path.lexists(root / JOURNAL):  # its run has just ended, or left only the lock
            return ""
        # It holds many files, so it may pass the bound on one.
        journal = _decoded((root / JOURNAL).read_bytes() if (root / JOURNAL).is_file() else b"")
        unsettled = _unsettled(files, journal, command)
        if dry_run:
            if unsettled:
                message = f"a run was interrupted, and left {JOURNAL}"
                raise failure("output", message, fix="drop --dry-run, which puts that right first")
            return ""
        clear_drafts(_real(root, file) for file in journal.steps)
        _settle(root, {file: journal.steps[file].text for file in unsettled}, journal.folders)
    count = plural(len(unsettled), "file")
    if journal.goes_forward:
        return f"Finished an interrupted bump, which had {count} left to edit." if unsettled else ""
    return f"Undid an interrupted `infx {journal.command}`, which had edited {count}." if unsettled else ""


def _unsettled(files: Folder, journal: _Journal, command: str) -> list[str]:
    """The files to write so that the project is whole. Raises if only a person can tell which they are."""
    now = {file: _digest(files.read(file)) for file in journal.steps}  # `read` refuses what leads outside
    settled = [file for file, step in journal.steps.items() if now[file] == step.settled]
    unsettled = [file for file, step in journal.steps.items() if now[file] == step.unsettled]
    written, waiting = (settled, unsettled) if journal.goes_forward else (unsettled, settled)
    if not written or (len(written) == len(now) and command != journal.command):
        return []  # it was undone or never begun, or nothing of it is missing
    changed = now.keys() - {*written, *waiting}
    if journal.goes_forward:  # it wrote in order, so an earlier file that waits has been put back by someone
        changed |= set(list(now)[: len(written)]) - set(written)
    if changed:
        message = f"this file has changed since `infx {journal.command}` was interrupted"
        related = [Related("it edited", file, 0, 0, "") for file in written]
        raise failure("output", message, whole_file(min(changed)), related=related, fix=_GIVE_UP)
    return unsettled


def _encoded(edits: Sequence[FileEdit], folders: list[str], command: str) -> bytes:
    files = {
        edit.file: {
            "before": None if edit.before is None else edit.before.decode(),
            "after": _digest(edit.after),
        }
        for edit in edits
    }
    return json.dumps({"version": _VERSION, "command": command, "files": files, "folders": folders}).encode()


def _decoded(data: bytes) -> _Journal:
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError, MemoryError):
        stored = json.loads(data)
        files = stored["files"].items()
        if stored["version"] == 1:
            steps = {file: _step(record["after"] + "", record["before"]) for file, record in files}
            return _Journal("bump", steps, [], goes_forward=True)
        if stored["version"] == _VERSION:
            steps = {file: _step(record["before"], record["after"]) for file, record in files}
            return _Journal(stored["command"] + "", steps, [folder + "" for folder in stored["folders"]])
    message = "the record of an interrupted run is damaged, or is from a later release of infx"
    raise failure("output", message, whole_file(JOURNAL), fix=_GIVE_UP)


def _step(text: Any, other_digest: Any) -> _Step:
    data = None if text is None else text.encode()
    return _Step(_digest(data), str(other_digest), data)


def _digest(data: bytes | None) -> str | None:
    return None if data is None else sha256(data).hexdigest()


def _real(root: Path, file: str) -> Path:
    return Path(os.path.realpath(root / file))
