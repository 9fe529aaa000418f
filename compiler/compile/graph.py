"""The dependency graph of points, recipes, shared fragments and clusters.

An edge runs from what depends to what it depends on. Only this module imports networkx, and it waits
until there is an order to decide or a question to answer: the import is a third of binding one point.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from ..model.diagnostics import CompileError, failure, see
from ..model.tree import Node

if TYPE_CHECKING:
    from networkx import DiGraph


class Vertex(NamedTuple):
    kind: Literal["point", "master", "variant", "recipe", "fragment", "cluster", "curve"]
    name: str
    """A point's id, a file's path, or `path:selector`."""

    @property
    def file(self) -> str:
        return self.name.partition(":")[0] if self.kind == "variant" else self.name


class Graph:
    """Records which parts of a project depend on which, to order layers and find what a file reaches."""

    def __init__(self) -> None:
        self._edges: dict[Vertex, dict[Vertex, Node | None]] = {}
        self._unindexed: list[tuple[Vertex, Vertex]] = []
        self._index: DiGraph[Vertex] | None = None
        self._mentions: dict[str, set[Vertex]] = {}
        self._stacks: dict[Vertex, list[Vertex]] = {}

    def link(self, upper: Vertex, lowers: Iterable[Vertex], named_by: Node | None = None) -> None:
        """Record that `upper` depends on, and lies over, each of `lowers`. `named_by` is the line that says
        so.
        """
        for lower in lowers:
            edges = self._edges.setdefault(upper, {})
            if lower not in edges:  # a point is linked again each time that it is bound
                self._unindexed.append((upper, lower))
            edges[lower] = named_by

    def mention(self, upper: Vertex, lower: Vertex) -> None:
        """Record that `upper` names a file, which may turn out to be missing or broken. It orders nothing."""
        self._mentions.setdefault(lower.file, set()).add(upper)

    def dependencies(self, vertex: Vertex) -> list[Vertex]:
        return list(self._edges.get(vertex, ()))

    def named_by(self, upper: Vertex, lower: Vertex) -> Node | None:
        """The line that makes an edge, if one does."""
        return self._edges.get(upper, {}).get(lower)

    def stack(self, top: Vertex) -> list[Vertex]:
        """`top` and all that it lies over, lowest first.

        Unrelated fragments are ordered by name, so the order in which a recipe lists them never matters.
        """
        if top not in self._stacks:
            lowers = self.dependencies(top)
            if any(lower.kind == "fragment" for lower in lowers) and any(map(self.dependencies, lowers)):
                self._stacks[top] = self._ordered(top)
            else:  # no two of them can have a layer in common, and networkx is slow to import
                self._stacks[top] = [*(each for lower in sorted(lowers) for each in self.stack(lower)), top]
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
        """The ids of the points that an edit to this file may change."""
        import networkx as nx

        graph = self._networkx()
        parts = [vertex for vertex in graph if vertex.kind != "point" and vertex.file == file]
        parts += [vertex for vertex in self._mentions.get(file, ()) if vertex in graph]
        dependents = (vertex for part in parts for vertex in nx.ancestors(graph, part))
        return {vertex.name for vertex in dependents if vertex.kind == "point"}

    @property
    def files(self) -> set[str]:
        """The files that something depends on."""
        return {lower.file for lowers in self._edges.values() for lower in lowers}

    def _networkx(self) -> DiGraph[Vertex]:
        """The graph as networkx holds it, brought up to date with the edges linked since the last call."""
        import networkx as nx

        if self._index is None:
            self._index = nx.DiGraph()
        self._index.add_edges_from(self._unindexed)
        self._unindexed.clear()
        return self._index

    def _ordered(self, top: Vertex) -> list[Vertex]:
        import networkx as nx

        graph = self._networkx()
        lowest_first = graph.subgraph({top} | nx.descendants(graph, top)).reverse()
        try:
            return list(nx.lexicographical_topological_sort(lowest_first))
        except nx.NetworkXUnfeasible:
            raise self._cycle([(upper, lower) for upper, lower, *_ in nx.find_cycle(graph, top)]) from None

    def _cycle(self, edges: list[tuple[Vertex, Vertex]]) -> CompileError:
        first = edges.index(min(edges))  # the same report from wherever the cycle is entered
        edges = edges[first:] + edges[:first]
        lines = [node for edge in edges if (node := self.named_by(*edge))]
        names = " -> ".join([edges[0][0].name, *(lower.name for _, lower in edges)])
        related = [see("then", line) for line in lines[1:]]
        message = f"fragments name each other in a cycle: {names}"
        return failure("fragment-cycle", message, lines[0], related=related, fix="remove one of these names")
