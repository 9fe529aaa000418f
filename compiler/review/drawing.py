"""The dependency graph as a tree, DOT or Mermaid. An entry's points are drawn as one node."""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..compile.build import Progress, build_jobs, source_of
from ..compile.graph import Graph, Vertex
from ..compile.workspace import Workspace
from ..files.read.files import unreadable
from ..model.diagnostics import Diagnostic, errors_in, failure, plural, printable, suggest
from ..model.point import key_of

Edges = dict[Vertex, list[Vertex]]

_SHAPES = {"point": "box, style=bold", "fragment": "ellipse", "cluster": "box3d", "master": "folder"}


class Drawing(NamedTuple):
    point_ids: list[str]
    """The points that were asked about, those that do not compile too."""
    edges: Edges
    """What the ones that compile depend on."""
    errors: list[Diagnostic]
    file: str | None
    """The file that was asked about, from the project's root."""


def drawing_of(
    root: Path, workspace: Workspace, patterns: Sequence[str], file: str | None, progress: Progress
) -> Drawing:
    build = build_jobs(workspace, patterns, progress)
    videos = source_of(workspace).never_compiled(patterns)
    ids, path = list(dict.fromkeys(point.id for point in (*build.points, *videos))), None
    if file is not None:
        try:
            place = root / file if (root / file).exists() else Path(file).resolve()
            exists = place.exists()
        except OSError as error:
            raise unreadable(file, error) from None
        path = os.path.relpath(place, root)
        if not exists:
            raise failure("file", f"{file} does not exist", fix=suggest(file, workspace.graph.files))
        reached = workspace.graph.points_reached_by(path)
        ids = [id for id in ids if id in reached]
    compiled = {job.point.id for job in build.jobs}
    edges = _edges_under(workspace.graph, [id for id in ids if id in compiled])
    return Drawing(ids, edges, errors_in(build.diagnostics), path)


def _edges_under(graph: Graph, point_ids: Iterable[str]) -> Edges:
    ids = list(point_ids)
    counts = Counter(map(key_of, ids))
    edges: dict[Vertex, dict[Vertex, None]] = {}
    for id in ids:
        entry = Vertex("point", f"{key_of(id)} ({plural(counts[key_of(id)], 'job')})")
        lowers = graph.dependencies(Vertex("point", id))
        implied = {Vertex("recipe", lower.file) for lower in lowers if lower.kind == "variant"}
        edges.setdefault(entry, {}).update(dict.fromkeys(lower for lower in lowers if lower not in implied))
        for vertex in (layer for lower in lowers for layer in graph.stack(lower)):
            edges[vertex] = dict.fromkeys(graph.dependencies(vertex))
    return {vertex: sorted(lowers) for vertex, lowers in edges.items()}


def as_tree(edges: Edges) -> Iterator[str]:
    for entry in (vertex for vertex in edges if vertex.kind == "point"):
        yield printable(entry.name)
        seen: set[Vertex] = set()
        waiting = _children(edges, entry, "")
        while waiting:
            vertex, indent, is_last = waiting.pop()
            repeat = " (see above)" if vertex in seen and edges[vertex] else ""
            yield f"{indent}{'└── ' if is_last else '├── '}{printable(vertex.name)}{repeat}"
            if vertex not in seen:
                seen.add(vertex)
                waiting += _children(edges, vertex, indent + ("    " if is_last else "│   "))


def _children(edges: Edges, vertex: Vertex, indent: str) -> list[tuple[Vertex, str, bool]]:
    return [(child, indent, not index) for index, child in enumerate(reversed(edges[vertex]))]


def as_dot(edges: Edges) -> Iterator[str]:
    names = {vertex: f"n{number}" for number, vertex in enumerate(edges)}
    yield from ("digraph infx {", "  rankdir=LR;")
    for vertex, name in names.items():
        label = json.dumps(printable(vertex.name), ensure_ascii=False)
        yield f"  {name} [label={label}, shape={_SHAPES.get(vertex.kind, 'note')}];"
    yield from (f"  {names[upper]} -> {names[lower]};" for upper in edges for lower in edges[upper])
    yield "}"


def as_mermaid(edges: Edges) -> Iterator[str]:
    names = {vertex: f"n{number}" for number, vertex in enumerate(edges)}
    yield "flowchart LR"
    for vertex, name in names.items():
        label = re.sub(r"[^\w ./:()\[\]-]", lambda match: f"#{ord(match[0])};", printable(vertex.name))
        yield f'  {name}(["{label}"])' if vertex.kind == "fragment" else f'  {name}["{label}"]'
    yield from (f"  {names[upper]} --> {names[lower]}" for upper in edges for lower in edges[upper])
