"""Finding values that only the order of two unrelated fragments would decide."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import Any, NamedTuple

from ...model.diagnostics import Diagnostic, fault, see
from ...model.tree import KeyPath, Node
from ...model.values import dotted, same, show
from ..graph import Graph, Vertex


class Layer(NamedTuple):
    """What one fragment, recipe or variant says, at the root or at some path."""

    vertex: Vertex
    tree: Node


def conflicts(tiers: list[list[Layer]], graph: Graph) -> list[Diagnostic]:
    """Report each value that two fragments of one tier give differently, with nothing to settle it.

    A tier's last layer, and all later tiers, lie over the rest of the tier. So only a tier of three or more
    layers can hold a conflict.
    """
    faults: list[Diagnostic] = []
    for index, tier in enumerate(tiers):
        if len(tier) > 2:
            higher = [layer for later in tiers[index + 1 :] for layer in later]
            faults += _conflicts_at((), tier, [layer.tree for layer in higher], graph)
    return faults


def _conflicts_at(
    path: KeyPath, setters: list[Layer], higher: list[Node], graph: Graph
) -> Iterator[Diagnostic]:
    """The conflicts at or below `path`.

    `setters` are the layers of the tier that have a value there, and `higher` are the values of later tiers.
    """
    if not all(node.is_map for node in higher):
        return  # replaced whole, whatever the order
    leaves = [layer for layer in setters if not layer.tree.is_map]
    surviving = [
        layer for layer in setters if not any(graph.lies_over(leaf.vertex, layer.vertex) for leaf in leaves)
    ]
    if leaves:  # mappings alone merge, so they can clash only further down
        for one, other in combinations(surviving, 2):
            if _clash(one, other, surviving, bool(higher), graph):
                yield _conflict(path, one, other)
                return

    children: dict[Any, list[Layer]] = defaultdict(list)
    for layer in surviving:
        for key, node in layer.tree.entries.items():
            children[key].append(Layer(layer.vertex, node))
    for key, child_setters in children.items():
        if len(child_setters) > 1:
            higher_children = [node[key] for node in higher if key in node.entries]
            yield from _conflicts_at((*path, key), child_setters, higher_children, graph)


def _clash(one: Layer, other: Layer, surviving: list[Layer], overlaid: bool, graph: Graph) -> bool:
    """Whether the order of two layers matters here. `other` is never under `one`."""
    if graph.lies_over(other.vertex, one.vertex) or (one.tree.is_map and other.tree.is_map):
        return False
    if one.tree.is_map or other.tree.is_map:
        return True  # one order keeps the mapping's keys and the other loses them
    covered = overlaid or any(
        graph.lies_over(layer.vertex, one.vertex) and graph.lies_over(layer.vertex, other.vertex)
        for layer in surviving
    )
    return not covered and not same(one.tree.plain, other.tree.plain)


def _conflict(path: KeyPath, one: Layer, other: Layer) -> Diagnostic:
    values = f"{show(one.tree.plain, 40)} and {show(other.tree.plain, 40)}"
    return fault(
        "fragment-conflict",
        f"two fragments give {dotted(path)} different values: {values}",
        one.tree,
        related=[see("other", other.tree)],
        fix="set it in the recipe, or have the fragment that should win name the other",
    )
