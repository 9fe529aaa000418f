"""`check --fix`: deleting the pins that only repeat what the row gives.

The edits are tried in memory first. A file is written only if every job that reads it stays the same, and
it keeps all its comments.
"""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml.error import YAMLError

from ...compile.bind.pins import Pin
from ...compile.job import Job
from ...compile.workspace import Workspace
from ...files.read.files import Edited, Folder
from ...files.read.layout import is_master
from ...files.read.parse import Document
from ...files.write.atomic import replace_file, writing
from ...files.write.comments import comments_in
from ...files.write.edit import delete_keys
from ...files.write.outline import Place, encoded_like
from ...model.diagnostics import failure
from ...model.tree import KeyPath, Node, drop
from ...model.values import same
from .redundant import Uses, files_of, recipe_path, redundant_pins, uses_of

_KEPT_EMPTY = (("identity", "model"), ("identity", "container"))
"""Their presence is what asks the binder to fill them."""


class PinFix(NamedTuple):
    """One file's bytes, with its pins and without them."""

    before: bytes
    after: bytes
    pins: int
    """How many it deletes."""


def plan_fixes(workspace: Workspace, patterns: Sequence[str], among: Sequence[str] = ()) -> dict[str, PinFix]:
    """The new contents of the files that the selected entries read.

    With `among`, only these entries are compiled, and a file that another may read is left alone.
    """
    if workspace.is_plain:  # nothing is owned, so nothing is a pin
        return {}
    uses = {view: uses_of(view, among) for view in _with_all_masters(workspace)}
    selected = set(workspace.masters.select(patterns)[0])
    selected_jobs = [job for job in uses[workspace].jobs.values() if job.point.config_key in selected]
    wanted = {file for job in selected_jobs for file in files_of(job)}
    redundant = redundant_pins(list(uses.values()))
    pins = {file: redundant[file] for file in redundant if file in wanted}

    documents = {document.file: document for document in workspace.reader.documents}
    fixes = {file: fix for file in pins if (fix := _without_pins(workspace, documents[file], pins[file]))}
    # Leaving one file as it is may change what the edit of another does, so try again until all are safe.
    while refused := _harmful(fixes, pins, uses, among) or _unequal_under_links(fixes, uses):
        fixes = {file: fix for file, fix in fixes.items() if file not in refused}
    return fixes


def write_fixes(root: Path, fixes: dict[str, PinFix]) -> None:
    """Replace each file as a whole, unless someone has saved it since the fixes were planned."""
    for file, fix in fixes.items():
        path = Path(os.path.realpath(root / file))
        with writing(path):
            if path.read_bytes() not in (fix.before, fix.after):
                raise failure(
                    "output", f"{file} changed while it was being fixed", fix="run infx check --fix again"
                )
            replace_file(path, fix.after)


def _with_all_masters(workspace: Workspace) -> list[Workspace]:
    """The workspace, and one for the project's masters that `--config-file` left out, if there are any."""
    masters = filter(is_master, workspace.files.names(workspace.layout.masters))
    left_out = [path for path in masters if path not in workspace.masters.paths]
    if not left_out:
        return [workspace]
    return [workspace, Workspace(workspace.files, left_out, workspace.runners_path, workspace)]


def _without_pins(workspace: Workspace, document: Document, pins: list[Pin]) -> PinFix | None:
    """The file without these pins, and without the mappings that held nothing else."""
    places = {_place(pin.node) for pin in pins}
    count = len(places)
    for pin in pins:
        places.update(_emptied_parents(document.root, pin, places))
    before, text = workspace.files.read(document.file) or b"", document.root.source.text
    if before.decode("utf-8-sig", "replace") != text:  # it has been saved since it was parsed
        return None
    try:
        edited = delete_keys(text, places)
        if sorted(comments_in(edited)) != sorted(comments_in(text)):
            return None
    except YAMLError:  # ruamel.yaml refuses a little of what PyYAML reads
        return None
    return PinFix(before, encoded_like(before, edited), count)


def _place(node: Node) -> Place:
    return node.key_line, node.key_column


def _emptied_parents(root: Node, pin: Pin, places: set[Place]) -> Iterator[Place]:
    """The keys above a pin, from the inside out, whose mappings hold nothing but what is to be deleted."""
    path = recipe_path(pin)
    for levels_up in range(1, len(path)):
        parent = root.nearest(*pin.path[:-levels_up])
        if path[:-levels_up] in _KEPT_EMPTY or not parent.key_line or not parent.is_map:
            return
        if any(_place(child) not in places for child in parent.entries.values()):
            return
        yield _place(parent)


def _harmful(
    fixes: dict[str, PinFix], pins: dict[str, list[Pin]], uses: dict[Workspace, Uses], among: Sequence[str]
) -> set[str]:
    """The edited files of each job that the edits would break or change, as through an anchor."""
    harmful: set[str] = set()
    for workspace, before in uses.items() if fixes else ():
        edited = Edited(workspace.files, {file: fix.after for file, fix in fixes.items()})
        after = uses_of(workspace.revised(edited), among)
        for name, job in before.jobs.items():
            deleted = [recipe_path(pin) for file in files_of(job) for pin in pins.get(file, ())]
            if not _is_same_but_for(deleted, job, after.jobs.get(name)):
                harmful.update(files_of(job))
    return harmful & fixes.keys()


def _is_same_but_for(deleted: list[KeyPath], before: Job, after: Job | None) -> bool:
    return after is not None and same(_without(before.tree, deleted), _without(after.tree, deleted))


def _without(tree: Node, paths: Sequence[KeyPath]) -> Any:
    """The plain tree without these keys, and without the mappings that they leave empty."""
    for path in paths:
        tree = drop(tree, path)
        for depth in reversed(range(1, len(path))):
            if tree.read(*path[:depth]) == {}:
                tree = drop(tree, path[:depth])
    return tree.plain


def _unequal_under_links(fixes: dict[str, PinFix], uses: dict[Workspace, Uses]) -> set[str]:
    """The files that a link gives a second name, under which they may not be edited in the same way."""
    names: dict[str, set[str]] = defaultdict(set)
    for workspace, used in uses.items():
        if isinstance(workspace.files, Folder):
            for file in {*used.unjudged, *(file for job in used.jobs.values() for file in files_of(job))}:
                if "\0" not in file:
                    names[os.path.realpath(workspace.files.root / file)].add(file)
    unequal = [files for files in names.values() if len({fixes.get(file) for file in files}) > 1]
    return {file for files in unequal for file in files} & fixes.keys()
