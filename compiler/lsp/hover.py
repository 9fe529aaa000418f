"""What a key does: the jobs that it reaches, its place among the layers, its values and its history."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..catalog.flags.history import history, parsers, some
from ..catalog.flags.programs import DYNAMO, program_named
from ..catalog.flags.store import Catalog
from ..compile.compose.evaluate import has_substitutions
from ..compile.compose.layers import Composition
from ..compile.job import Job
from ..compile.load.recipes import FRAGMENTS
from ..compile.load.selectors import ZIP
from ..files.write.documents import code_span
from ..model.diagnostics import locate, plural
from ..model.point import Point, key_of
from ..model.secrets import hidden
from ..model.tree import KeyPath, Node
from ..model.values import grouped, show
from ..rewrite.bump.places import KeySite
from .programs import programs_at
from .revision import Reach
from .session import Session
from .tokens import Token, cursor_at
from .uses import Use, jobs_over, split_block, uses_at

_MOST_LINES = 12


class Hover(NamedTuple):
    markdown: str
    token: Token


class _Taken(NamedTuple):
    """One job's use of the key."""

    job: Job
    layer: int
    path: KeyPath
    """From the top of the recipe. An anchor can bring one key to several paths."""


def hover(session: Session, file: str, offset: int) -> Hover | None:
    """For the key at an offset, or the key of the value there."""
    cursor = cursor_at(session.text(file), offset)
    if cursor is None or not cursor.token.text:
        return None
    token, project = cursor.token, session.project
    path = (*token.path, token.text) if token.is_key else token.path
    while path and type(path[-1]) is int:
        path = path[:-1]
    root, kind = project.tree(file), project.kind_of(file)
    node = root.get(*path) if root and path else None
    paragraphs = []
    if kind == "master" and node:
        paragraphs.append(_reach_of(_points_under(session, path, node)))
    elif kind == "cluster" and node:
        paragraphs.append(_reach_of(_points_on(session.reach(file), node)))
    elif kind in ("recipe", "fragment") and path:
        takings = _takings(jobs_over(session.reach(file), file, None), KeySite.of(node)) if node else []
        if node:
            paragraphs += _about_layers(session.reach(file), file, path, node, takings)
        uses = defaultdict(list)
        for job, _, own_path in takings:
            uses[split_block(own_path)[1]].append(Use(job.recipe, job.image, job.row))
        for keys, own in (uses or {split_block(path)[1]: uses_at(session, file, cursor)}).items():
            paragraphs += _histories(project.workspace.catalog, own, keys)
    return Hover("\n\n".join(dict.fromkeys(paragraphs)), token) if paragraphs else None


def _escaped(text: str) -> str:
    """An engine's own words, so that Markdown shows them as they are."""
    return re.sub(r"[\\`*\[\]<>&]|(?<!\w)_|_(?!\w)", r"\\\g<0>", text)


def _bullets(heading: str, lines: Iterable[str]) -> Iterator[str]:
    items = list(lines)
    if len(items) > _MOST_LINES:
        items[_MOST_LINES:] = [f"and {len(items) - _MOST_LINES} more"]
    if items:
        yield "\n".join([f"**{heading}**", *(f"- {item}" for item in items)])


def _reach_of(points: Iterable[Point]) -> str:
    ids = list(dict.fromkeys(point.id for point in points))
    if len(ids) == 1:
        return f"Reaches 1 job: {code_span(ids[0])}"
    keys = [code_span(key) for key in dict.fromkeys(map(key_of, ids))]
    return f"Reaches {plural(len(ids), 'job')} of {some(keys, 3)}" if ids else "Reaches no job"


def _points_under(session: Session, path: KeyPath, node: Node) -> list[Point]:
    """The points of the row, scenario or entry that has this key of a master."""
    workspace = session.project.workspace
    depth = max((index + 1 for index, step in enumerate(path[:6]) if type(step) is int), default=1)
    holder = workspace.masters.entries.get(path[0], node).nearest(*path[1:depth])
    places = {
        (part.line, part.column) for _, part in (node if len(path) == 3 else holder).walk() if part.is_map
    }
    rows = workspace.resolver.select([str(path[0])]).points
    return [row for row in rows if (row.fields.line, row.fields.column) in places]


def _points_on(reach: Reach, node: Node) -> list[Point]:
    """The points on the cluster that has this key. In `runners.yaml`, a key of no one cluster reaches all."""
    clusters = {cluster.id: cluster for job in reach.jobs for cluster in job.clusters}
    owners = {id for id, cluster in clusters.items() if _paths_to(cluster.record, KeySite.of(node))}
    jobs = [job for job in reach.jobs if any(cluster.id in owners for cluster in job.clusters)]
    return [job.point for job in jobs] if owners else list(reach.points)


def _paths_to(tree: Node, site: KeySite) -> list[KeyPath]:
    return [path for path, node in tree.walk() if node.key_line == site.line and KeySite.of(node) == site]


def _about_layers(reach: Reach, file: str, path: KeyPath, node: Node, takings: list[_Taken]) -> Iterator[str]:
    block, inside = split_block(path)
    is_whole_block = inside in ((), (FRAGMENTS,), ("schema",))
    jobs = jobs_over(reach, file, block) if is_whole_block else [taken.job for taken in takings]
    failed = len({point.id for point in reach.failed})
    unknown = f", and perhaps {plural(failed, 'job')} that an error keeps from compiling" if failed else ""
    yield _reach_of(job.point for job in jobs) + unknown
    if not node.is_map:
        yield from _bullets("Overrides", _counted(path, map(_lower, takings)))
        yield from _bullets("Overridden by", _counted(path, (_higher(taken, node) for taken in takings)))
    winning = [taken for taken in takings if not _higher(taken, node)] if _varies(node) else []
    if any(job.tree.read(*own_path) != node.plain for job, _, own_path in winning):
        yield from _bullets("Values", _values(winning))


def _takings(jobs: list[Job], site: KeySite) -> list[_Taken]:
    places: dict[Composition, list[tuple[int, KeyPath]]] = {}
    for job in jobs:
        if job.composition not in places:
            layers = enumerate(job.composition.layers)
            places[job.composition] = [
                (index, path)
                for index, layer in layers
                if layer.vertex.file == site.file
                for path in _paths_to(layer.tree, site) or _zipped_paths(job, index, site)
            ]
    return [_Taken(job, *place) for job in jobs for place in places[job.composition]]


def _zipped_paths(job: Job, layer: int, site: KeySite) -> list[KeyPath]:
    """A zip variant holds only its own item of each list, and an item has no key. Its group has the key."""
    composition = job.composition
    is_zipped = composition.variant.is_zip and layer == len(composition.layers) - 1
    return _paths_to(composition.recipe.blocks[composition.variant.key], site) if is_zipped else []


def _lower(taken: _Taken) -> Node | None:
    below = taken.job.composition.layers[: taken.layer]
    return next(filter(None, (layer.tree.get(*taken.path) for layer in reversed(below))), None)


def _higher(taken: _Taken, own: Node) -> Node | None:
    """What the job has in place of the key's value: that of a higher layer, a null above it, or the row's."""
    job, path = taken.job, taken.path
    for layer in reversed(job.composition.layers[taken.layer + 1 :]):
        node = layer.tree.nearest(*path)
        if node is layer.tree.get(*path) or not node.is_map:
            return node
    written, bound = job.composition.tree.get(*path), job.tree.get(*path)
    is_replaced = bound and written and not _varies(own) and bound.source is not written.source
    return bound if is_replaced else None


def _varies(node: Node) -> bool:
    """Whether the value may differ between jobs, as an expression, a placeholder or a zipped list does."""
    text = "" if node.is_map else repr(node.plain)
    is_zipped = node.is_list and node.layer.startswith(ZIP)
    return has_substitutions(text) or is_zipped or bool(re.search(r"\{\w+\}", text))


def _counted(path: KeyPath, nodes: Iterable[Node | None]) -> Iterator[str]:
    counts = Counter((show(hidden(path, node.plain), 60), *locate(node)[:2]) for node in nodes if node)
    for (value, file, line), count in counts.items():
        yield f"{code_span(value)} at {code_span(f'{file}:{line}')}, in {plural(count, 'job')}"


def _values(takings: Iterable[_Taken]) -> Iterator[str]:
    names = defaultdict(list)
    for job, _, path in takings:
        value = show(hidden(path, job.tree.read(*path)), 60)
        names[value].append(code_span(job.point.id.rpartition("/")[2]))
    return (f"{code_span(value)} for {some(own, 2)}" for value, own in names.items())


def _histories(catalog: Catalog, uses: list[Use], path: KeyPath) -> Iterator[str]:
    """How each release treats the flag or variable at a path from the top of the recipe."""
    programs = programs_at(catalog, uses, path[:-1]) if path else []
    for name, own in grouped(programs, lambda program: program.name).items():
        first, *inner = (*own[0].inside, path[-1])
        key = first if own[0].is_variable else ".".join([own[0].spelling(first), *inner])
        title, releases = program_named(name).title, catalog.releases(name)
        builds = [table for program in own for table in program.tables]
        if any(key in table.flags for program in own for table in program.worker_tables):
            title, releases = f"Dynamo's {title} worker", parsers(catalog.releases(DYNAMO))[f"{name} worker"]
            builds = [table for program in own for table in program.worker_tables]
        runs = history([*releases, *dict.fromkeys(table for table in builds if table.image)], key)
        if own[0].is_variable and all(status == "unknown" for _, status in runs):
            continue  # it is another library's
        judged_by = some([code_span(table.image or table.release) for table in dict.fromkeys(builds)], 4)
        lines = [f"{code_span(span)}: {_escaped(status)}" for span, status in runs]
        yield from _bullets(f"{title}, here {judged_by}", lines[-_MOST_LINES:])
