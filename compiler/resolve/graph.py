"""The dependency graph of points, recipes, shared fragments and clusters.

An edge runs from what depends to what it depends on. Only this module imports networkx.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import networkx as nx

from ..diagnostics import failure, see
from ..model.tree import Node


class Vertex(NamedTuple):
    kind: Literal["point", "master", "variant", "recipe", "fragment", "cluster", "curve"]
    name: str
    """A point's id, a file's path, or `path:selector`."""

    @property
    def file(self) -> str:
        return self.name.partition(":")[0] if self.kind == "variant" else self.name


class Graph:
    def __init__(self) -> None:
        self._graph: nx.DiGraph[Vertex] = nx.DiGraph()
        self._stacks: dict[Vertex, list[Vertex]] = {}

    def link(self, upper: Vertex, lowers: Iterable[Vertex], named_by: Node | None = None) -> None:
        self._graph.add_node(upper)
        self._graph.add_edges_from((upper, lower, {"named_by": named_by}) for lower in lowers)

    def dependencies(self, vertex: Vertex) -> list[Vertex]:
        return list(self._graph.successors(vertex))

    def named_by(self, upper: Vertex, lower: Vertex) -> Node | None:
        """The line that makes an edge, if one does."""
        node: Node | None = self._graph.get_edge_data(upper, lower, {}).get("named_by")
        return node

    def stack(self, top: Vertex) -> list[Vertex]:
        """`top` and all that it lies over, lowest first. Names break ties; list order never does."""
        if top not in self._stacks:
            order = [top]
            if self._graph.out_degree(top):
                part = self._graph.subgraph({top} | nx.descendants(self._graph, top))
                self._refuse_cycle(part, top)
                order = list(nx.lexicographical_topological_sort(part.reverse()))
            self._stacks[top] = order
        return self._stacks[top]

    def tiers(self, tops: Sequence[Vertex]) -> list[list[Vertex]]:
        """The stack of each of `tops` in turn, with each vertex only at its lowest place."""
        applied: set[Vertex] = set()
        tiers = []
        for top in tops:
            tiers.append([vertex for vertex in self.stack(top) if vertex not in applied])
            applied.update(tiers[-1])
        return tiers

    def lies_over(self, upper: Vertex, lower: Vertex) -> bool:
        return upper != lower and lower in self.stack(upper)

    def points_reached_by(self, file: str) -> set[str]:
        reached: set[Vertex] = set()
        for vertex in self._graph:
            if vertex.kind != "point" and vertex.file == file:
                reached |= nx.ancestors(self._graph, vertex)
        return {vertex.name for vertex in reached if vertex.kind == "point"}

    @property
    def files(self) -> set[str]:
        return {vertex.file for vertex in self._graph if vertex.kind != "point"}

    def _refuse_cycle(self, part: nx.DiGraph[Vertex], top: Vertex) -> None:
        if nx.is_directed_acyclic_graph(part):
            return
        edges = [(upper, lower) for upper, lower, *_ in nx.find_cycle(self._graph, top)]
        first = edges.index(min(edges))  # the same report from wherever the cycle is entered
        edges = edges[first:] + edges[:first]
        lines = [node for edge in edges if (node := self.named_by(*edge))]
        names = " -> ".join([edges[0][0].name, *(lower.name for _, lower in edges)])
        related = [see("then", line) for line in lines[1:]]
        message = f"fragments name each other in a cycle: {names}"
        raise failure("fragment-cycle", message, lines[0], related=related, fix="remove one of these names")
