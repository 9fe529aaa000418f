"""Which source line is behind a change, and which recipes an edit did not reach."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ..compiled import Compiled
from ..compose.conflicts import Layer
from ..diagnostics import locate, position
from ..load.layout import TELEMETRY
from ..load.recipes import OVERRIDE, ZIP
from ..model.tree import KeyPath, Node
from ..model.values import same
from ..pipeline import Pipeline
from ..resolve.graph import Vertex
from .changes import Change, changes
from .sides import Side, Version


class Cause(NamedTuple):
    file: str
    line: int
    column: int
    deleted: bool = False
    """The line is of the old revision, and the change comes from its going."""

    def __str__(self) -> str:
        return position(self.file, self.line, self.column) + (" (deleted)" if self.deleted else "")

    @classmethod
    def at(cls, node: Node, *, deleted: bool = False) -> Cause:
        return cls(*locate(node), deleted)


class Override(NamedTuple):
    """An edit of a shared layer, and a point that keeps a value of its own in spite of it."""

    cause: Cause
    change: Change
    point: str
    winner: Node


def cause_of(change: Change, old: Version, new: Version, sides: tuple[Side, Side]) -> Cause | None:
    """None where the new side is a generated folder, which has no sources."""
    if new.compiled is None:
        return None
    before, after = old.recipe.get(*change.path), new.recipe.get(*change.path)
    if before is None and after is None:  # a matrix field
        before, after = old.about.get(*change.path), new.about.get(*change.path)
        return Cause.at(after) if after else _gone(before, old)
    after = after or deleting_null(new.compiled, change.path)
    if old.compiled is None:
        return Cause.at(after) if after else None

    if line := _switch(after, new.compiled, old.compiled, (sides[1], sides[0])):
        return Cause.at(line)
    if not _is_new(after, before) and (line := _switch(before, old.compiled, new.compiled, sides)):
        is_rows = line is old.matrix["srt-recipe"]
        return Cause.at(new.matrix["srt-recipe"]) if is_rows else Cause.at(line, deleted=True)
    if before is None and (null := deleting_null(old.compiled, change.path)):
        return (
            Cause.at(null, deleted=True) if after and after.layer != null.layer else Cause.at(after or null)
        )
    return Cause.at(after) if after and _is_new(after, before) else _gone(before, old)


def _gone(node: Node | None, old: Version) -> Cause | None:
    return Cause.at(node, deleted=True) if node and old.compiled else None


def _is_new(after: Node | None, before: Node | None) -> bool:
    """False if `after` was there all along, hidden under `before`."""
    if after is None:
        return False
    hidden = list(before.history())[1:] if before else []
    return not any(
        (each.source.file, each.layer) == (after.source.file, after.layer) and same(each.plain, after.plain)
        for each in hidden
    )


def _switch(node: Node | None, one: Compiled, other: Compiled, sides: tuple[Side, Side]) -> Node | None:
    """The line that brings in `node`'s layer, if only `one` has that layer and its file is unedited."""
    vertex = layer_of(one, node) if node else None
    if node is None or vertex is None or any(vertex == layer.vertex for layer in other.composition.layers):
        return None
    pipeline = sides[0].pipeline
    return named_at(one, vertex, pipeline) if pipeline and sides[1].has_file(node.source) else None


def layer_of(compiled: Compiled, node: Node) -> Vertex | None:
    """The layer in which a value is written, unless it came from the row or the cluster."""
    is_variant = node.layer.startswith((OVERRIDE, ZIP))
    layers = (layer.vertex for layer in compiled.composition.layers)
    return next(
        (v for v in layers if v.file == node.source.file and (v.kind == "variant") == is_variant), None
    )


def named_at(compiled: Compiled, vertex: Vertex, pipeline: Pipeline) -> Node:
    """The line that brings a layer into a point's recipe."""
    fields = compiled.point.fields
    if vertex.name == pipeline.layout.fragment(TELEMETRY):
        return fields["power"]
    naming = (pipeline.graph.named_by(upper, vertex) for upper, _ in reversed(compiled.composition.layers))
    return next(filter(None, naming), fields["srt-recipe"])


def deleting_null(compiled: Compiled, path: KeyPath) -> Node | None:
    """The null of the point's variant that deletes `path`."""
    block = compiled.composition.variant.block
    node = block.nearest(*path) if block else None
    return node if node and node.value is None else None


def overrides(pairs: list[tuple[Version, Version]]) -> Iterator[Override]:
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
            edited = after.get(*change.path)
            cause = Cause.at(edited) if edited else Cause.at(before.nearest(*change.path), deleted=True)
            for old, new in users[vertex]:
                if winner := _winner_over(vertex, change.path, old, new):
                    yield Override(cause, change, new.id, winner)


def _layers(version: Version) -> list[Layer]:
    return version.compiled.composition.layers if version.compiled else []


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
