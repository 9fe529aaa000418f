"""Where a point's values came from."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..compile.bind.context import Binding
from ..compile.bind.notes import binder_notes
from ..compile.build import build_jobs
from ..compile.compose.evaluate import has_substitutions
from ..compile.job import Job
from ..compile.plain.points import PlainPoint
from ..files.write.text import Emitter
from ..model.diagnostics import Diagnostic, closest, failure, locate, plural, position, printable, series
from ..model.recipe import Role
from ..model.secrets import hidden
from ..model.tree import KeyPath, Node
from ..model.values import dotted, parse_path, show
from .origins import deleting_null, layer_of, named_at

_TYPES = {"NoneType": "null", "str": "string", "dict": "mapping", "bool": "boolean", "int": "integer"}
_EVALUATED = ("expression", "master", "cluster")
_COMMENT_COLUMN = 56


@dataclass(frozen=True)
class Explanation:
    """What `Project.explain` returns. Printing it gives `text`."""

    text: str
    diagnostics: list[Diagnostic]
    """Faults that did not keep the point from compiling, such as a pinned key."""

    def __str__(self) -> str:
        return self.text


def annotated(tree: Node, path: KeyPath = ()) -> str:
    """The recipe, or its part at `path`, as YAML with each value's origin in a comment."""
    return "\n".join(_annotated_lines(tree, path, Emitter(), ""))


def _annotated_lines(tree: Node, path: KeyPath, emitter: Emitter, indent: str) -> Iterator[str]:
    for key, node in tree.entries.items():
        if node.entries and (heading := emitter.heading(key)):
            yield indent + heading
            yield from _annotated_lines(node, (*path, key), emitter, indent + "  ")
            continue
        first, *rest = emitter.entry(key, hidden((*path, key), node.plain)).splitlines()
        yield f"{indent + first:<{_COMMENT_COLUMN}}  # {printable(_where(node))}  {printable(node.layer)}"
        yield from (indent + line for line in rest)


def explain(job: Job, text: str) -> str:
    """One value: the winning line, what it replaced, what decided it and what srtctl does with it."""
    path = parse_path(text) or (text,)
    path = _up_to_json(job.tree, path)
    node = job.point.fields.get(*path[1:]) if path[0] == "matrix" else job.loaded.get(*path)
    if node is None:
        return _deleted(job, path)
    if node.entries:
        return annotated(node, path)
    kind = type(node.value).__name__
    lines = [f"{show(hidden(path, node.plain), 10**9)} ({_TYPES.get(kind, kind)})"]
    lines += _history(job, path, list(node.history()), "wins")
    lines += _sweep_notes(job, path)
    lines += ["", *_binder_notes(job, path), *_flag_notes(job, path)]
    closing = _selected_by(job)
    if node.layer != "binder":
        sharing = sum(_gives(other, node) for other in build_jobs(job.workspace).jobs)
        closing += f" Editing the winner changes {plural(sharing, 'job')}."
    return "\n".join(map(printable, [*lines, closing]))


def _selected_by(job: Job) -> str:
    variant = job.composition.variant.name
    if job.row is None:
        return f"The job is from {job.composition.reference}."
    row = f"The row at {_where(job.row.reference)}"
    return f"{row} runs {variant}." if variant else f"{row} names the recipe."


def _up_to_json(tree: Node, path: KeyPath) -> KeyPath:
    """A path into a JSON-valued flag has the flag's origin."""
    flag = tree.nearest(*path)
    if type(flag.value) is not str or not flag.value.lstrip().startswith(("{", "[")):
        return path
    return next(path[:depth] for depth in range(len(path) + 1) if tree.get(*path[:depth]) is flag)


def _where(node: Node) -> str:
    return position(*locate(node))


def _gives(job: Job, winner: Node) -> bool:
    place = locate(winner)
    trees = (job.loaded, job.point.fields) if job.row else (job.loaded,)
    return any(
        node.line == winner.line and locate(node) == place for tree in trees for _, node in tree.walk()
    )


def _history(job: Job, path: KeyPath, nodes: Sequence[Node], verb: str) -> list[str]:
    rows: list[tuple[str, ...]] = []
    for node in nodes:
        how = node.layer
        if node.layer == "fragment" and (vertex := layer_of(job, node)):
            how = f"fragment, brought in at {_where(named_at(job, vertex))}"
        is_evaluated = len(rows) == 1 and has_substitutions(str(node.value)) and nodes[0].layer in _EVALUATED
        label = "from" if is_evaluated else "replaces" if rows else verb
        rows.append((label, show(hidden(path, node.plain), 60), _where(node), how))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _deleted(job: Job, path: KeyPath) -> str:
    """Explain a path that the job lacks: what took it away, or else which path may have been meant."""
    null = deleting_null(job, path)
    lower = [
        node
        for layer in reversed(job.composition.layers)
        if (node := layer.tree.get(*path)) and node is not null
    ]
    if lower:
        cause = null or job.tree.nearest(*path)
        nodes, verb = (lower, "dropped") if cause.is_map else ([cause, *lower], "wins")
        lines = _history(job, path, nodes, verb)
        return "\n".join(map(printable, ["(unset)", *lines, *_binder_notes(job, path)]))
    known = [dotted(steps) for steps, _ in job.tree.walk() if steps]
    near = [name for name in known if name.endswith(f".{dotted(path)}")] or closest(dotted(path), known, 3)
    fix = f"did you mean {series(near, 'or')}?" if near else "leave the path out to see the whole recipe"
    raise failure("point", f"the recipe has no {dotted(path)}", fix=fix)


def _sweep_notes(job: Job, path: KeyPath) -> Iterator[str]:
    """The values of a sweep that fill the placeholders of what is written at `path`."""
    written = job.composition.tree.get(*path)
    if written and isinstance(job.point, PlainPoint):
        for name, value in job.point.sweep.items():
            if f"{{{name}}}" in str(written.plain):
                shown = show(hidden(path, value.plain), 60)
                yield f"  the sweep fills {{{name}}} with {shown}, from {_where(value)}"


def _binder_notes(job: Job, path: KeyPath) -> Iterator[str]:
    if job.row:
        yield from binder_notes(Binding(job.row, job.clusters, job.recipe), path)


def _flag_notes(job: Job, path: KeyPath) -> Iterator[str]:
    for role in job.recipe.roles.values():
        if path[: len(role.paths["args"])] == role.paths["args"] and len(path) > len(role.paths["args"]):
            yield _passed(role, path[len(role.paths["args"])])


def _passed(role: Role, key: object) -> str:
    style, value, flag = role.engine.passing, hidden([key], role.args[key].plain), f"--{role.flag_name(key)}"
    if style.file:
        return f"srtctl passes no flag: it writes the role's arguments to {style.file}."
    if role.flag_name(key) in style.consumed:
        return "srtctl uses this key itself, and does not pass it on as written."
    if value is False or value is None:
        return f"srtctl passes nothing for {show(value)}, so this cannot turn off a default {flag}."
    items = [] if value is True else list(map(str, value)) if isinstance(value, list) else [str(value)]
    repeats = isinstance(value, list) and style.repeats
    words = [word for item in items for word in (flag, item)] if repeats else [flag, *items]
    return f"srtctl passes: {shlex.join(words)}"
