"""The recipes that a shared edit did not reach, because a higher layer sets the same key."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ..compile.compose.conflicts import Layer
from ..compile.graph import Vertex
from ..model.tree import KeyPath, Node
from .changes import ValueChange, changes
from .edited_lines import BothSidesEdits, CausingLine
from .sides import Version


class Override(NamedTuple):
    """An edit of a shared layer, and a point that keeps a value of its own in spite of it."""

    cause: CausingLine
    change: ValueChange
    point: str
    winner: Node


def overrides(pairs: list[tuple[Version, Version]], edits: BothSidesEdits) -> Iterator[Override]:
    """For each edited layer, the points under which it lies but whose own value did not move."""
    users: dict[Vertex, list[tuple[Version, Version]]] = defaultdict(list)
    trees: dict[Vertex, tuple[Node, Node]] = {}
    for old, new in pairs:
        earlier = dict(_layers(old))
        for vertex, tree in _layers(new):
            if vertex in earlier:
                users[vertex].append((old, new))
                trees[vertex] = earlier[vertex], tree
    for vertex, (before, after) in trees.items():
        for change in changes(before, after):
            cause = edits.between(before.get(*change.path), after.get(*change.path))
            cause = cause or edits.nearest(vertex.file, after.nearest(*change.path).key_line)
            for old, new in users[vertex]:
                if cause and (winner := _winner_over(vertex, change.path, old, new)):
                    yield Override(cause, change, new.id, winner)


def _layers(version: Version) -> list[Layer]:
    return version.job.composition.layers if version.job else []


def _winner_over(vertex: Vertex, path: KeyPath, old: Version, new: Version) -> Node | None:
    if any(changes(old.recipe.get(*path), new.recipe.get(*path))):
        return None
    for layer in reversed(_layers(new)):
        if layer.vertex == vertex:
            break
        node = layer.tree.nearest(*path)
        if layer.tree.get(*path) or not node.is_map:
            return node
    return None
