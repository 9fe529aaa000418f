"""How a value's layer came to be in a point's recipe."""

from __future__ import annotations

from ..compiled import Compiled
from ..load.layout import TELEMETRY
from ..load.recipes import OVERRIDE, ZIP
from ..model.tree import KeyPath, Node
from ..pipeline import Pipeline
from ..resolve.graph import Vertex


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
