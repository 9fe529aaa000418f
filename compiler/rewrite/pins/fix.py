"""`check --fix`: deleting the pins that only repeat what the row gives.

The edits are tried in memory first. A file is written only if every job that reads it stays the same, and
it keeps all its comments.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from yaml import YAMLError

from ...compile.bind.pins import Pin
from ...compile.job import Job
from ...compile.workspace import Workspace
from ...files.read.layout import is_master
from ...files.read.parse import Document
from ...files.write.comments import comments_in
from ...files.write.edit import delete_keys
from ...files.write.outline import Place
from ...model.tree import KeyPath, Node, drop
from ..change import Change
from ..uses import Uses, files_of
from .redundant import recipe_path, redundant_pins

_KEPT_EMPTY = (("identity", "model"), ("identity", "container"))
"""Their presence is what asks the binder to fill them."""


class PinFix(NamedTuple):
    change: Change
    deleted: dict[str, set[Place]]
    """The pins that go from each file."""


def plan_pin_fix(
    workspace: Workspace, patterns: Sequence[str], among: Sequence[str] = (), only: str | None = None
) -> PinFix:
    """Delete the pins of the files that the selected entries read, or of `only` one of those.

    With `among`, only these entries are compiled. No other may read the file.
    """
    change = Change(workspace)
    workspace = change.before
    if workspace.is_plain:  # nothing is owned, so nothing is a pin
        return PinFix(change, {})
    every_use = [Uses(view, among) for view in _with_all_masters(workspace)]
    selected = set(workspace.masters.select(patterns)[0])
    selected_jobs = [job for job in every_use[0].jobs.values() if job.point.config_key in selected]
    wanted = {file for job in selected_jobs for file in files_of(job) if only in (None, file)}
    pins = {file: own for file, own in redundant_pins(every_use).items() if file in wanted}

    for document in workspace.reader.documents:
        if document.file in pins:
            _delete_pins(change, document, pins[document.file])
    # Leaving one file as it is may change what the edit of another does, so try again until all are safe.
    while refused := _unequal_under_links(change, every_use) or _harmful(change, pins, every_use):
        change.revert(refused)
    edited = change.contents
    return PinFix(change, {file: {_place(pin.node) for pin in pins[file]} for file in pins if file in edited})


def _with_all_masters(workspace: Workspace) -> list[Workspace]:
    """The workspace, and one for the project's masters that `--config-file` left out, if there are any.

    They are kept apart because a named master may be a copy of one, with the same keys.
    """
    masters = filter(is_master, workspace.files.names(workspace.layout.masters))
    left_out = [path for path in masters if path not in workspace.masters.paths]
    if not left_out:
        return [workspace]
    return [workspace, Workspace(workspace.files, left_out, workspace.runners_path, workspace)]


def _delete_pins(change: Change, document: Document, pins: list[Pin]) -> None:
    """Draft the file without these pins, and without the mappings that held nothing else."""
    places = {_place(pin.node) for pin in pins}
    for pin in pins:
        places.update(_emptied_parents(document.root, pin, places))
    text = change.text(document.file)
    with suppress(YAMLError):
        edited = delete_keys(text, places)
        if sorted(comments_in(edited)) == sorted(comments_in(text)):
            change.replace(document.file, edited)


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


def _harmful(change: Change, pins: dict[str, list[Pin]], every_use: list[Uses]) -> set[str]:
    """The edited files of each job that the edits would break or change, as through an anchor."""
    edited = change.contents
    paths = {file: list(dict.fromkeys(map(recipe_path, pins[file]))) for file in edited}

    def without_pins(job: Job, tree: Node) -> Node:
        return _without(tree, [path for file in files_of(job) for path in paths.get(file, ())])

    harmful: set[str] = set()
    for before in every_use if edited else ():
        after = Uses(change.after(before.workspace), before.among)
        harmful.update(file for job, _ in before.differences(after, without_pins) for file in files_of(job))
    return harmful & edited.keys()


def _without(tree: Node, paths: Sequence[KeyPath]) -> Node:
    """The tree without these keys, and without the mappings that they leave empty."""
    for path in paths:
        tree = drop(tree, path)
        for depth in reversed(range(1, len(path))):
            if tree.read(*path[:depth]) == {}:
                tree = drop(tree, path[:depth])
    return tree


def _unequal_under_links(change: Change, every_use: list[Uses]) -> set[str]:
    """The files that a link gives a second name, under which they may not be edited in the same way."""
    names: dict[str, set[str]] = defaultdict(set)
    for uses in every_use:
        for file in {*uses.unjudged_recipes, *(file for job in uses.jobs.values() for file in files_of(job))}:
            names[change.real_path(file)].add(file)
    edited = change.contents
    unequal = [files for files in names.values() if len({edited.get(file) for file in files}) > 1]
    return {file for files in unequal for file in files} & edited.keys()
