"""Which jobs a path reaches: a recipe, `file:selector`, a folder, or any other file of the project."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..files.read.files import YAML, whole_file
from ..model.diagnostics import Diagnostic, collate, collecting, did_you_mean, errors_in, failure
from .build import source_of
from .source import Build, NamedPath, Progress
from .workspace import Workspace


def build_reached(
    workspace: Workspace, paths: Sequence[str], patterns: Sequence[str] = (), progress: Progress = iter
) -> Build:
    """Compile the points that the paths reach, among those of the matching entries.

    Paths are from the project's root. For a recipe or a master, no other recipe is read.
    """
    faults: list[Diagnostic] = []
    targets = []
    for path in dict.fromkeys(paths):
        with collecting(faults):
            targets.append(target_of(workspace, path))
    source = source_of(workspace)
    build, empty_targets = source.reached_by(targets, patterns, progress)
    faults += build.diagnostics
    is_nothing_checked = not (build.points or errors_in(faults))
    for remark in map(source.reaches_nothing, empty_targets):
        faults.append(replace(remark, severity="error") if is_nothing_checked else remark)
    return build._replace(diagnostics=collate(faults))


def target_of(workspace: Workspace, text: str) -> NamedPath:
    """Raises if there is no such file, folder or variant."""
    path = "" if text == "." else text
    if not path or workspace.is_folder(path):
        return NamedPath(path, is_folder=True)
    if workspace.has_file(path):
        return NamedPath(path, is_folder=False)
    file, _, selector = path.rpartition(":")
    if file and workspace.has_file(file):
        variants = workspace.recipes.load(file).variants(selector, whole_file(file))
        return NamedPath(file, is_folder=False, variants=frozenset(str(variant.name) for variant in variants))
    neighbours = workspace.files.names((file or path).rpartition("/")[0])
    fix = did_you_mean(file or path, neighbours, cutoff=0.75)
    if not fix and not (file or path).endswith(YAML):
        fix = "to select by name, use --config-key; matrix, submit and cancel also take --point JOB"
    raise failure("path", f"there is no file or folder {file or path}", fix=fix)
