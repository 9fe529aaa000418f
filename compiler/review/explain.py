"""Where a point's values came from."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence

from ..bind.binding import Binding
from ..bind.ownership import OWNED
from ..compiled import Compiled
from ..compose.evaluate import has_substitutions
from ..diagnostics import closest, failure, locate, plural, position, printable, see
from ..emit.text import Emitter
from ..model.recipe import Role
from ..model.tree import KeyPath, Node
from ..model.values import dotted, parse_path, show
from ..pipeline import Pipeline
from .provenance import deleting_null, layer_of, named_at

_TYPES = {"NoneType": "null", "str": "string", "dict": "mapping", "bool": "boolean", "int": "integer"}
_EVALUATED = ("expression", "master", "cluster")
_COMMENT_COLUMN = 56


def annotated(tree: Node) -> str:
    """The recipe, or a part of it, as YAML with each value's origin in a comment."""
    return "\n".join(_annotated_lines(tree, Emitter(), ""))


def _annotated_lines(tree: Node, emitter: Emitter, indent: str) -> Iterator[str]:
    for key, node in tree.entries.items():
        if node.entries and (heading := emitter.heading(key)):
            yield indent + heading
            yield from _annotated_lines(node, emitter, indent + "  ")
            continue
        first, *rest = emitter.entry(key, node.plain).splitlines()
        yield f"{indent + first:<{_COMMENT_COLUMN}}  # {printable(_where(node))}  {printable(node.layer)}"
        yield from (indent + line for line in rest)


def explain(pipeline: Pipeline, compiled: Compiled, text: str) -> str:
    """One value: the winning line, what it replaced, what decided it and what srtctl does with it."""
    path = parse_path(text) or (text,)
    path = _up_to_json(compiled.recipe.tree, path)
    node = compiled.point.fields.get(*path[1:]) if path[0] == "matrix" else compiled.recipe.tree.get(*path)
    if node is None:
        return _deleted(pipeline, compiled, path)
    if node.entries:
        return annotated(node)
    kind = type(node.value).__name__
    lines = [f"{show(node.plain, 10**9)} ({_TYPES.get(kind, kind)})"]
    lines += _history(pipeline, compiled, list(node.history()), "wins")
    lines += ["", *_binder_notes(compiled, path), *_flag_notes(compiled, path)]
    variant = compiled.composition.variant.name
    row = f"The row at {_where(compiled.point.fields['srt-recipe'])} " + (
        f"runs {variant}." if variant else "names the recipe."
    )
    if node.layer != "binder":
        sharing = sum(_gives(other, node) for other in pipeline.build().compiled)
        row += f" Editing the winner changes {plural(sharing, 'recipe')}."
    return "\n".join(map(printable, [*lines, row]))


def _up_to_json(tree: Node, path: KeyPath) -> KeyPath:
    """A path into a JSON-valued flag has the flag's origin."""
    flag = tree.nearest(*path)
    if type(flag.value) is not str or not flag.value.lstrip().startswith(("{", "[")):
        return path
    return next(path[:depth] for depth in range(len(path) + 1) if tree.get(*path[:depth]) is flag)


def _where(node: Node) -> str:
    return position(*locate(node))


def _gives(compiled: Compiled, winner: Node) -> bool:
    place = locate(winner)
    trees = (compiled.recipe.tree, compiled.point.fields)
    return any(
        node.line == winner.line and locate(node) == place for tree in trees for _, node in tree.walk()
    )


def _history(pipeline: Pipeline, compiled: Compiled, nodes: Sequence[Node], verb: str) -> list[str]:
    rows: list[tuple[str, ...]] = []
    for node in nodes:
        how = node.layer
        if node.layer == "fragment" and (vertex := layer_of(compiled, node)):
            how = f"fragment, brought in at {_where(named_at(compiled, vertex, pipeline))}"
        is_evaluated = len(rows) == 1 and has_substitutions(str(node.value)) and nodes[0].layer in _EVALUATED
        label = "from" if is_evaluated else "replaces" if rows else verb
        rows.append((label, show(node.plain, 60), _where(node), how))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _deleted(pipeline: Pipeline, compiled: Compiled, path: KeyPath) -> str:
    null = deleting_null(compiled, path)
    lower = [
        node
        for layer in reversed(compiled.composition.layers)
        if (node := layer.tree.get(*path)) and node is not null
    ]
    if lower:
        cause = null or compiled.recipe.tree.nearest(*path)
        lines = _history(
            pipeline,
            compiled,
            [cause, *lower] if not cause.is_map else lower,
            "wins" if not cause.is_map else "dropped",
        )
        return "\n".join(map(printable, ["(unset)", *lines]))
    known = [dotted(each) for each, _ in compiled.recipe.tree.walk() if each]
    near = [each for each in known if each.endswith(f".{dotted(path)}")] or closest(dotted(path), known, 3)
    fix = f"did you mean {' or '.join(near)}?" if near else "leave the path out to see the whole recipe"
    raise failure("point", f"the recipe has no {dotted(path)}", fix=fix)


def _binder_notes(compiled: Compiled, path: KeyPath) -> Iterator[str]:
    owned = next(
        (each for each in OWNED if each.path == path and compiled.point.kind in each.bound_for), None
    )
    if owned:
        yield f"The binder owns this key, and writes {owned.about.replace('`', '')}."
        if owned.field == "power" and (
            rule := Binding(compiled.point, compiled.cluster, compiled.recipe).power_rule()
        ):
            yield f"The power rule at {_where(rule)} matches: {see('', rule).text}"


def _flag_notes(compiled: Compiled, path: KeyPath) -> Iterator[str]:
    for role in compiled.recipe.roles.values():
        if path[: len(role.paths["args"])] == role.paths["args"] and len(path) > len(role.paths["args"]):
            yield _passed(role, path[len(role.paths["args"])])


def _passed(role: Role, key: object) -> str:
    style, value, flag = role.facts.get("passes", {}), role.args[key].plain, f"--{role.flag_name(key)}"
    if "file" in style:
        return f"srtctl passes no flag: it writes the role's arguments to {style['file']}."
    if role.flag_name(key) in style.get("consumed", ()):
        return "srtctl uses this key itself, and does not pass it on as written."
    if value is False or value is None:
        return f"srtctl passes nothing for {show(value)}, so this cannot turn off a default {flag}."
    items = [] if value is True else list(map(str, value)) if isinstance(value, list) else [str(value)]
    repeats = isinstance(value, list) and style.get("repeats")
    words = [word for item in items for word in (flag, item)] if repeats else [flag, *items]
    return f"srtctl passes: {shlex.join(words)}"
