"""The comparisons that people ask for: with a git revision, with a generated folder, and of two folders."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from ..compile.build import Progress
from ..compile.launch.cost import Cost, cost_of
from ..compile.plain.discovery import candidate_files
from ..compile.workspace import Workspace
from ..files.git.revision import Revision, files_at
from ..files.read.files import YAML
from ..files.read.layout import CHANGELOG, SETTINGS
from ..model.diagnostics import Diagnostic, failure, fault, plural, raise_errors
from .changelog import Gate, check_changelog
from .diff import Diff, compare
from .job_scripts import scripts_folder
from .reruns import Rerun, point_reruns, skipped_reruns
from .sides import Side, compiled_side, excuse_unmatched, folder_side


@dataclass(frozen=True)
class Comparison:
    """What `Project.diff` returns. The properties and `as_json` are the public part."""

    diff: Diff
    gate: Gate | None = None
    """The changelog's verdict. Generated folders have no changelog."""
    reruns: list[Rerun] = field(default_factory=list)
    doubts: list[Diagnostic] = field(default_factory=list)
    """Why the base may not show what changed. Each fails the gate."""
    hints: list[Diagnostic] = field(default_factory=list)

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
    def to_rerun(self) -> list[str]:
        """The points whose results may differ: not those that only got another name, account or partition."""
        return [rerun.id for rerun in self.reruns if rerun.id]

    @property
    def costs(self) -> list[Cost]:
        """What the reruns ask of each cluster."""
        return cost_of(job for id in self.to_rerun if (job := self.diff.new.versions[id].job))

    @property
    def missing_from_changelog(self) -> list[str]:
        return list(self.gate.missing) if self.gate else []

    @property
    def errors(self) -> list[Diagnostic]:
        """The faults that keep points of the new side from being compared."""
        return self.diff.new.errors

    def as_json(self) -> dict[str, Any]:
        """What `infx diff --format json` prints."""
        return self.diff.as_json(self.missing_from_changelog, self.gate.faults if self.gate else []) | {
            "to-rerun": self.to_rerun,
            "notes": [note.message for note in (*self.doubts, *self.hints)],
            "cost": [cost.as_json() for cost in self.costs],
        }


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
        if _has_project(earlier, files, workspace):
            comparison = between_workspaces(root, earlier, workspace, patterns, progress)
            doubts, hints = _without_history(files.borrowed, comparison.diff.new, workspace)
        else:
            comparison = _all_added(compiled_side(workspace, patterns, progress))
            doubts, hints = [_no_project(revision, files)], []
        if left_out := files.left_out_today():
            doubts.append(_sparse(left_out))
        if "..." not in revision and not files.is_ancestor():
            hints.append(_not_an_ancestor(revision))
    assert comparison.gate is not None
    gate = comparison.gate._replace(faults=doubts + comparison.gate.faults)
    return replace(comparison, gate=gate, doubts=doubts, hints=hints)


def between_workspaces(
    root: Path, before: Workspace, after: Workspace, patterns: Sequence[str] = (), progress: Progress = iter
) -> Comparison:
    """Two revisions of the project at `root`."""
    new, old = compiled_side(after, patterns, progress), compiled_side(before, patterns)
    return between_sides(root, old, new, patterns)


def between_sides(root: Path, old: Side, new: Side, patterns: Sequence[str] = ()) -> Comparison:
    """As `between_workspaces`, for revisions that are compiled already."""
    before, after = old.workspace, new.workspace
    assert before is not None
    assert after is not None
    excuse_unmatched(old, new)
    diff = compare(old, new, root)
    reruns = [*point_reruns(diff), *skipped_reruns(diff, patterns)]
    return Comparison(diff, check_changelog(diff, reruns, before, after), reruns)


def _all_added(new: Side) -> Comparison:
    """With no old project, nothing tells new changelog entries from old ones, so none of them counts."""
    diff = compare(Side(), new)
    reruns = list(point_reruns(diff))
    return Comparison(diff, Gate(list(dict.fromkeys(rerun.key for rerun in reruns)), [], [], ""), reruns)


def _has_project(earlier: Workspace, files: Revision, today: Workspace) -> bool:
    """Whether the base has the project in today's folder."""
    if files.has_masters():
        return True
    if today.is_plain:
        return bool(candidate_files(earlier))
    has_named_master = any(map(earlier.has_file, earlier.master_paths))
    return has_named_master and bool(files.names(earlier.layout.fragments) or candidate_files(earlier))


def _no_project(revision: str, files: Revision) -> Diagnostic:
    message = f"{revision} has no project in {files.folder}, so every recipe counts as added"
    return fault("git", message, fix="add or move a project in a change of its own, and merge that first")


def _without_history(
    paths: list[str], side: Side, today: Workspace
) -> tuple[list[Diagnostic], list[Diagnostic]]:
    """The doubts and the hints about files that git does not keep. One that no job reads is of no interest.

    A plain project's own recipes and `srtslurm.yaml` are often private, so they get only a hint.
    """
    shared = {CHANGELOG, SETTINGS, *today.master_paths, today.runners_path or today.layout.runners}
    private = {today.srtslurm_path}
    for job in (version.job for version in side.versions.values() if version.job):
        (shared if job.row else private).add(job.composition.recipe.file)
        shared.update(fragment.file for fragment in job.composition.fragments)
        shared.update(file for cluster in job.clusters for file in cluster.sources)
        if job.row:
            shared.update([job.row.fields.source.file, *today.curves.files])
    scripts = (path for path in paths if path.startswith(f"{scripts_folder(today)}/"))
    (private if today.is_plain else shared).update(path for path in scripts if not path.endswith(YAML))
    doubts = [_no_history(path) for path in paths if path in shared]
    unseen = [path for path in paths if path in private]
    return doubts, [replace(_no_history(_some(unseen)), severity="note")] if unseen else []


def _some(paths: list[str]) -> str:
    return paths[0] + (f" and {plural(len(paths) - 1, 'other file')}" if paths[1:] else "")


def _sparse(paths: list[str]) -> Diagnostic:
    message = f"this sparse checkout lacks {_some(paths)}, so the comparison is not of the whole project"
    return fault("git", message, fix="check out the project's whole folder: git sparse-checkout add FOLDER")


def _no_history(path: str) -> Diagnostic:
    message = (
        f"git keeps no history of {path}, so today's file stands on both sides and edits to it are not seen"
    )
    return fault("git", message, fix="commit it to the project's repository")


def _not_an_ancestor(revision: str) -> Diagnostic:
    message = (
        f"{revision} is not an ancestor of HEAD, so its newer commits show here in reverse;"
        f" for this branch's own changes, use --base {revision}..."
    )
    return fault("git", message, severity="note")


def between_folders(old_folder: Path, new_folder: Path, patterns: Sequence[str]) -> Comparison:
    old, reader = folder_side(old_folder, patterns)
    diff = compare(old, folder_side(new_folder, patterns, reader)[0])
    return Comparison(diff, reruns=list(point_reruns(diff)))


def against_folder(
    workspace: Workspace, folder: Path, patterns: Sequence[str], progress: Progress
) -> Staleness:
    new = compiled_side(workspace, patterns, progress)
    raise_errors(new.diagnostics)
    old = Side() if _is_absent_or_empty(folder) else folder_side(folder, patterns)[0]
    fingerprints = {id: version.job and version.job.fingerprint for id, version in new.versions.items()}
    return Staleness(compare(old, new), old.fingerprints == fingerprints)


def _is_absent_or_empty(folder: Path) -> bool:
    try:
        return not any(folder.iterdir())
    except FileNotFoundError:
        return True
    except OSError as error:
        raise failure("output", f"cannot read {folder}: {error.strerror}") from None
