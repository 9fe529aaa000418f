"""Changes to the programs that start a job: its srtctl, and its setup scripts."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from hashlib import sha256
from typing import NamedTuple

from ..compile.job import Job
from ..compile.workspace import Workspace
from ..files.git.revision import Revision
from ..files.read.files import whole_file
from ..files.read.layout import INFERENCEX_CHECKOUT, SETTINGS
from ..model.diagnostics import CompileError, Diagnostic, collecting
from ..model.memo import Memo
from .causes import Caused
from .changes import ValueChange
from .edited_lines import BothSidesEdits, CausingLine
from .job_scripts import JobScripts, code_of, is_outside

_SOURCE = "src/srtctl"
_SOURCE_SUFFIXES = (".py", ".j2", ".sh")
_DIGITS = 12


class Compared(NamedTuple):
    changes: list[Caused]
    faults: list[Diagnostic]
    """Why something could not be compared."""


class ToolComparison:
    """Compares each program once, however many jobs it serves."""

    def __init__(self, old: Workspace, new: Workspace, edits: BothSidesEdits) -> None:
        self._old, self._new, self._edits = old, new, edits
        self._named = JobScripts(new, self._scripts_of_srtctl())
        self._scripts: Memo[str, Caused | None] = Memo()

    def of(self, job: Job) -> Compared:
        changes, faults = list(self._srtctl.changes), list(self._srtctl.faults)
        for path in self._named.by(job):
            with collecting(faults):
                changes += filter(None, [self._scripts.get(path, partial(self._script, path))])
        return Compared(changes, faults)

    def _scripts_of_srtctl(self) -> list[str]:
        """The `configs/` of a srtctl that the project holds. Those of a submodule move with its commit."""
        checkout, base = _checkout(self._new), self._old.files
        if self._new.is_plain:
            with suppress(CompileError):  # the jobs report it
                site = self._new.srtslurm
                root = site and site.read("srtctl_root")
                checkout = posixpath.normpath(root) if isinstance(root, str) else checkout
        if not checkout or not self._is_held(f"{checkout}/pyproject.toml"):
            return []
        is_submodule = isinstance(base, Revision) and base.submodule_commit(checkout)
        return [] if is_submodule else [posixpath.normpath(f"{checkout}/configs")]

    def _is_held(self, path: str) -> bool:
        """Whether a path leads to a place in the project, and not out of it through a link."""
        if not is_outside(path):
            with suppress(OSError, UnicodeEncodeError):
                self._new.files.read(path)
                return True
        return False

    @cached_property
    def _srtctl(self) -> Compared:
        compared = Compared([], [])
        with collecting(compared.faults):
            compared.changes.extend(self._other_command())
            compared.changes.extend(self._other_checkout())
        return compared

    def _other_command(self) -> Iterator[Caused]:
        old, new = (side.settings.get("srtctl", "command") for side in (self._old, self._new))
        before, after = (node.value if node else "srtctl" for node in (old, new))
        if before != after:
            yield ValueChange(("srtctl", "command"), old, new), self._edits.between(old, new)
        elif "/" in after and self._is_held(wrapper := posixpath.normpath(after)):
            yield from filter(None, [self._script(wrapper)])

    def _other_checkout(self) -> Iterator[Caused]:
        """A checkout that is first named, or no longer named, says nothing of which srtctl ran before."""
        old, new = _checkout(self._old), _checkout(self._new)
        base = self._old.files
        if old is None or new is None or not isinstance(base, Revision):
            return
        if is_outside(old) or is_outside(new):
            before, after = old, new
        else:
            before = base.submodule_commit(old)[:_DIGITS] or _source_digest(self._old, old)
            after = base.submodule_commit_today(new)[:_DIGITS] or _source_digest(self._new, new)
        if before and after and before != after:
            place = whole_file(new if old == new else SETTINGS)
            change = ValueChange(("srtctl", "checkout"), place.giving(before), place.giving(after))
            yield change, self._edits.nearest(SETTINGS) if old != new else CausingLine.at(place)

    def _script(self, path: str) -> Caused | None:
        before, after = (_script_digest(side, path) for side in (self._old, self._new))
        if before == after:
            return None
        place = whole_file(path)
        old, new = (place.giving(digest) if digest else None for digest in (before, after))
        return ValueChange(("script", path), old, new), self._edits.nearest(path) or CausingLine.at(place)


def _checkout(workspace: Workspace) -> str | None:
    named = workspace.settings.read("srtctl", "checkout")
    return posixpath.normpath(named) if named else workspace.layout.runners and INFERENCEX_CHECKOUT


def _source_digest(workspace: Workspace, checkout: str) -> str:
    """Of a copy of srt-slurm that the project holds as its own files. Empty if there is none."""
    folder = posixpath.normpath(f"{checkout}/{_SOURCE}")
    paths = workspace.files.names(folder, recursive=True, suffixes=_SOURCE_SUFFIXES)
    lines = [f"{path.removeprefix(folder)} {_script_digest(workspace, path)}" for path in paths]
    return _digest("\n".join(lines).encode(errors="replace")) if paths else ""


def _script_digest(workspace: Workspace, path: str) -> str | None:
    code = code_of(workspace, path)
    return None if code is None else _digest(code)


def _digest(data: bytes) -> str:
    return f"sha256:{sha256(data).hexdigest()[:_DIGITS]}"
