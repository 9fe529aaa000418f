"""How a value's layer came to be in a point's recipe."""

from __future__ import annotations

from ..compile.graph import Vertex
from ..compile.job import Job
from ..compile.load.selectors import OVERRIDE, ZIP
from ..model.tree import KeyPath, Node


def layer_of(job: Job, node: Node) -> Vertex | None:
    """The layer in which a value is written, unless it came from the row or the cluster."""
    is_variant = node.layer.startswith((OVERRIDE, ZIP))
    for vertex, _ in job.composition.layers:
        if vertex.file == node.source.file and (vertex.kind == "variant") == is_variant:
            return vertex
    return None


def named_at(job: Job, vertex: Vertex) -> Node:
    """The line that brings a layer into a point's recipe."""
    fields, workspace = job.point.fields, job.workspace
    telemetry = job.row.telemetry if job.row else None
    if telemetry and vertex.name == workspace.layout.fragment(telemetry.value):
        return telemetry
    naming = (workspace.graph.named_by(upper, vertex) for upper, _ in reversed(job.composition.layers))
    return next(filter(None, naming), fields["srt-recipe"])


def deleting_null(job: Job, path: KeyPath) -> Node | None:
    """The null of the point's variant that deletes `path`."""
    block = job.composition.variant.block
    node = block.nearest(*path) if block else None
    return node if node and node.value is None else None
