"""`check --fix`: deleting the pins that only repeat what the row gives."""

from __future__ import annotations

import codecs
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml.error import YAMLError

from ..bind.ownership import ENV, Owned
from ..bind.pins import Pin
from ..compile import Build, build_jobs
from ..diagnostics import failure
from ..emit.atomic import replace_file, writing
from ..emit.edit import delete_keys
from ..emit.outline import Place
from ..job import Job
from ..load.files import Edited
from ..load.parse import Document
from ..load.recipes import split_reference
from ..model.image import same_image
from ..model.tree import KeyPath, Node, drop
from ..model.values import as_text, same
from ..row_job import pins_of
from ..workspace import Workspace

_KEPT_EMPTY = (("identity", "model"), ("identity", "container"))
"""Their presence is what asks the binder to fill them."""


class Fix(NamedTuple):
    before: bytes
    after: bytes
    pins: int


def plan_fixes(workspace: Workspace, patterns: Sequence[str]) -> dict[str, Fix]:
    """The new contents of each file. A file is edited only if no bound recipe changes by it."""
    build = build_jobs(workspace)  # an unselected entry may share the file
    selected = set(workspace.masters.select(patterns)[0])
    wanted = {file for each in build.jobs if each.point.config_key in selected for file in _files(each)}
    documents = {document.file: document for document in workspace.reader.documents}
    redundant = {file: pins for file, pins in _redundant(workspace, build).items() if file in wanted}
    fixes = {
        file: fix for file, pins in redundant.items() if (fix := _edit(workspace, documents[file], pins))
    }
    while fixes:
        after = workspace.revised(Edited(workspace.files, {file: fix.after for file, fix in fixes.items()}))
        results = {each.point.id: each for each in build_jobs(after).jobs}
        harmed = [
            each for each in build.jobs if not _is_unchanged(each, results.get(each.point.id), redundant)
        ]
        suspects = fixes.keys() & {file for each in harmed for file in _files(each)}
        if not suspects:
            break
        fixes = {file: fix for file, fix in fixes.items() if file not in suspects}
    return fixes


def write_fixes(root: Path, fixes: dict[str, Fix]) -> None:
    for file, fix in fixes.items():
        path = Path(os.path.realpath(root / file))
        with writing(path):
            if path.read_bytes() not in (fix.before, fix.after):
                raise failure(
                    "output", f"{file} changed while it was being fixed", fix="run infx check --fix again"
                )
            replace_file(path, fix.after)


def _files(job: Job) -> list[str]:
    return [job.composition.recipe.file, *(each.file for each in job.composition.fragments)]


def _redundant(workspace: Workspace, build: Build) -> dict[str, list[Pin]]:
    """By file, the pins that equal the bound value for every point that they reach."""
    verdicts: dict[Pin, dict[bool, list[bool]]] = defaultdict(lambda: {True: [], False: []})
    for job in build.jobs:
        composition = job.composition
        for pin in pins_of(workspace, job.row, composition.recipe, composition.fragments) if job.row else ():
            node, applies = pin.node, pin.path[0] not in composition.recipe.blocks
            block = composition.variant.block
            if block and pin.path[0] == composition.variant.key:
                node, applies = block.get(*pin.owned.path) or node, True
            verdicts[pin][applies].append(_equals(node.plain, _row_value(job, pin.owned), pin.owned))

    done = {each.point.id for each in build.jobs}
    unjudged = {
        split_reference(point.read("srt-recipe"))[0] for point in build.points if point.id not in done
    }
    found = defaultdict(list)
    for pin, verdict in verdicts.items():
        file = pin.node.source.file
        is_judged = not unjudged if pin.node.layer == "fragment" else file not in unjudged
        if is_judged and all(
            verdict[True] or verdict[False]
        ):  # an unselected variant is held to all the file's rows
            found[file].append(pin)
    return found


def _row_value(job: Job, owned: Owned) -> Any:
    """What the binder writes over the pin, or else what the job is given in its place."""
    bound = job.recipe.tree.get(*owned.path)
    if bound and bound is not job.template.get(*owned.path):
        return bound.plain
    if owned.path[:-1] == ENV:
        return job.point.environment().get(owned.path[-1])
    if owned.field == "conc":
        return job.row and job.row.concurrencies
    return job.point.read(owned.field) if owned.path[0] == "benchmark" else None


def _equals(pinned: Any, wanted: Any, owned: Owned) -> bool:
    if isinstance(wanted, list):  # concurrencies may be a list, one number, or numbers joined by x
        pinned = pinned if isinstance(pinned, list) else str(pinned).split("x")
        return sorted(map(str, pinned)) == sorted(map(str, wanted))
    if wanted is None:
        return False
    if owned.field == "image" and isinstance(pinned, str):
        return same_image(pinned, wanted)
    return bool(as_text(pinned) == wanted) if owned.path[:-1] == ENV else same(pinned, wanted)


def _edit(workspace: Workspace, document: Document, pins: list[Pin]) -> Fix | None:
    places = {_place(pin.node) for pin in pins}
    count = len(places)
    for pin in pins:
        places.update(_emptied_parents(document.root, pin, places))
    before = workspace.files.read(document.file) or b""
    if before.decode("utf-8-sig", "replace") != document.root.source.text:
        return None
    try:
        text = delete_keys(document.root.source.text, places)
    except YAMLError:  # ruamel.yaml refuses a little of what PyYAML reads
        return None
    return Fix(before, text.encode("utf-8-sig" if before.startswith(codecs.BOM_UTF8) else "utf-8"), count)


def _place(node: Node) -> Place:
    return node.key_line, node.key_column


def _emptied_parents(root: Node, pin: Pin, places: set[Place]) -> Iterator[Place]:
    for up in range(1, len(pin.owned.path)):
        parent = root.nearest(*pin.path[:-up])
        if pin.owned.path[:-up] in _KEPT_EMPTY or not parent.key_line or not parent.is_map:
            return
        if any(_place(child) not in places for child in parent.entries.values()):
            return
        yield _place(parent)


def _is_unchanged(before: Job, after: Job | None, deleted: dict[str, list[Pin]]) -> bool:
    paths = [pin.owned.path for file in _files(before) for pin in deleted.get(file, ())]
    return after is not None and same(_without(before.recipe.tree, paths), _without(after.recipe.tree, paths))


def _without(tree: Node, paths: Sequence[KeyPath]) -> Any:
    for path in paths:
        for depth in range(len(path), 0, -1):
            if depth == len(path) or tree.read(*path[:depth]) == {}:
                tree = drop(tree, path[:depth])
    return tree.plain
