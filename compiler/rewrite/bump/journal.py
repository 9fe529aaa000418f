"""Writing several files so that a run which is cut short can be finished.

All the new contents go to one journal file first. It is deleted once every file is written.
"""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

from ...files.read.files import Files, whole_file
from ...files.write.atomic import replace_file, writing
from ...model.diagnostics import failure

JOURNAL = ".infx-bump.json"
_VERSION = 1
_GIVE_UP = f"restore the files from version control, delete {JOURNAL}, and run the command again"


def write_files(root: Path, files: Files, before: Mapping[str, bytes], after: Mapping[str, bytes]) -> None:
    """Write the journal and then the files. Nothing is written if any file no longer holds `before`."""
    records = {
        file: {"before": sha256(before[file]).hexdigest(), "after": data.decode()}
        for file, data in after.items()
    }
    with writing(root / JOURNAL):
        for file in after:
            path = Path(os.path.realpath(root / file))
            if not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)):
                raise failure("output", f"{file} or its folder is read-only, so nothing was written")
            if files.read(file) != before[file]:
                raise failure(
                    "output", f"{file} changed while it was being edited", fix="run the command again"
                )
        replace_file(root / JOURNAL, json.dumps({"version": _VERSION, "files": records}).encode())
        _apply(root, files, records)


def is_unfinished(root: Path) -> bool:
    return os.path.lexists(root / JOURNAL)


def finish(root: Path, files: Files) -> list[str]:
    """Write what an interrupted run had left to write, and return the files of that run."""
    if not is_unfinished(root) and not any(root.glob(f".{JOURNAL}.infx-lock")):
        return []
    with writing(root / JOURNAL):
        if not is_unfinished(root):  # only the lock was left, and releasing it removes it
            return []
        try:
            journal = json.loads(files.read(JOURNAL) or b"")
            records = {
                file: {"before": str(record["before"]), "after": record["after"] + ""}
                for file, record in journal["files"].items()
            }
            is_known = journal["version"] == _VERSION
        except (ValueError, LookupError, TypeError, AttributeError):
            is_known = False
        if not is_known:
            raise failure(
                "bump", "the record of an interrupted run is damaged", whole_file(JOURNAL), fix=_GIVE_UP
            )
        _apply(root, files, records)
        return list(records)


def _apply(root: Path, files: Files, records: Mapping[str, Any]) -> None:
    """Write the journal's files that are still to be written, and delete the journal."""
    waiting = {}
    for file, record in records.items():
        current, after = files.read(file), record["after"].encode()  # `read` refuses what leads outside
        if current == after:
            continue
        if current is None or sha256(current).hexdigest() != record["before"]:
            message = "this file changed after an interrupted run had begun to edit the project"
            raise failure("bump", message, whole_file(file), fix=_GIVE_UP)
        waiting[file] = after
    for file, data in waiting.items():
        replace_file(Path(os.path.realpath(root / file)), data)
    (root / JOURNAL).unlink()
