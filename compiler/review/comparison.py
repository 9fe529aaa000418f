"""The comparisons that people ask for: with a git revision, with a generated folder, and of two folders."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..compile import Progress
from ..diagnostics import Diagnostic, raise_errors
from ..workspace import Workspace
from .changelog import Gate, check_changelog
from .diff import Diff, compare
from .revision import files_at
from .sides import Side, compiled_side, excuse_unmatched, folder_side


@dataclass(frozen=True)
class Comparison:
    """What `Project.diff` returns. The properties and `as_json` are the public part."""

    diff: Diff
    gate: Gate | None = None
    """The changelog's verdict. Generated folders have no changelog."""

    @property
    def changed(self) -> list[str]:
        return list(self.diff.changed)

    @property
    def added(self) -> list[str]:
        return list(self.diff.added)

    @property
    def removed(self) -> list[str]:
        return list(self.diff.removed)

    @property
    def missing_from_changelog(self) -> list[str]:
        return list(self.gate.missing) if self.gate else []

    @property
    def errors(self) -> list[Diagnostic]:
        """The faults that keep points of the new side from being compared."""
        return self.diff.new.errors

    def as_json(self) -> dict[str, Any]:
        """What `infx diff --format json` prints."""
        return self.diff.as_json(self.missing_from_changelog, self.gate.faults if self.gate else [])


class Staleness(NamedTuple):
    diff: Diff
    same_fingerprints: bool

    @property
    def is_fresh(self) -> bool:
        return self.diff.is_empty and self.same_fingerprints


def against_revision(
    root: Path, workspace: Workspace, revision: str, patterns: Sequence[str], progress: Progress
) -> Comparison:
    with files_at(root, revision, workspace.files) as files:
        earlier = workspace.revised(files)
        new, old = compiled_side(workspace, patterns, progress), compiled_side(earlier, patterns)
        excuse_unmatched(old, new)
        diff = compare(old, new)
        return Comparison(diff, check_changelog(diff, earlier, workspace))


def between_folders(old_folder: Path, new_folder: Path, patterns: Sequence[str]) -> Comparison:
    old, reader = folder_side(old_folder, patterns)
    return Comparison(compare(old, folder_side(new_folder, patterns, reader)[0]))


def against_folder(
    workspace: Workspace, folder: Path, patterns: Sequence[str], progress: Progress
) -> Staleness:
    _ = workspace.masters
    new = compiled_side(workspace, patterns, progress)
    raise_errors(new.diagnostics)
    old = folder_side(folder, patterns)[0] if folder.exists() and any(folder.iterdir()) else Side()
    fingerprints = {id: version.job and version.job.fingerprint for id, version in new.versions.items()}
    return Staleness(compare(old, new), old.fingerprints == fingerprints)
