"""What may be written at the cursor."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any, Literal, NamedTuple

import yaml

from ..catalog.flags.history import some, takes
from ..catalog.flags.table import Flag
from ..compile.compose.evaluate import expression_names
from ..compile.load.recipes import split_reference
from ..compile.resolve.runners import candidates
from ..files.read.layout import LANES, is_master
from ..model.diagnostics import CompileError, plural
from ..model.point import DCGM_TELEMETRY, NATIVE_TELEMETRY
from ..model.values import grouped, show
from .programs import Program, programs_at
from .references import recipe_folder, reference_kind
from .revision import EditorProject
from .session import Session
from .tokens import Cursor, cursor_at
from .uses import Use, split_block, uses_at

_OPEN_EXPRESSION = re.compile(r"\$\{\{(?:(?!\}\}).)*?(?<![\w.])((?:\w+\.)*)(\w*)$")
_MARKER = re.compile(r"@(?:(dram|fabric)\.)?([\w-]*)$")
_WORD = re.compile(r"[\w-]*")
_COLON = re.compile(r"""["']?[ \t]*:""")


class Suggestion(NamedTuple):
    label: str
    kind: Literal["key", "value", "file", "name"]
    detail: str = ""
    text: str = ""
    """What to write, where that is not just the label."""
    is_deprecated: bool = False
    match: str = ""
    """What the editor compares the typed text with, where that is not the label."""


class Completion(NamedTuple):
    suggestions: list[Suggestion]
    start: int
    end: int
    """The offsets of the text that a suggestion replaces."""


def complete(session: Session, file: str, offset: int) -> Completion | None:
    text, project = session.text(file), session.project
    cursor = cursor_at(text, offset)
    if cursor is None or (cursor.token.is_key and ":" in cursor.typed):  # a key's colon, before its space
        return None
    token = cursor.token
    kind = reference_kind(project, file, token)
    if kind == "fragment":
        return Completion(list(_fragments(project, file, cursor)), token.start, token.end)
    if kind == "runner":
        return Completion(list(_runner_labels(project)), token.start, token.end)
    if kind == "recipe":
        return _reference(project, recipe_folder(project, file, cursor.contents, token.path), cursor)
    if project.kind_of(file) not in ("recipe", "fragment"):
        return None

    uses = uses_at(session, file, cursor)
    if expression := _OPEN_EXPRESSION.search(cursor.typed):
        names = _expression_names(project, uses, expression[1].split(".")[:-1])
        return Completion(names, offset - len(expression[2]), _word_end(text, offset))
    if marker := _MARKER.match(cursor.typed):
        return Completion(
            list(_markers(project, uses, marker[1])), offset - len(marker[2]), _word_end(text, offset)
        )
    programs = programs_at(project.workspace.catalog, uses, split_block(token.path)[1])
    if token.is_key:
        # Only an engine that reads a file is given a mapping as it is. The others want JSON text.
        programs = [program for program in programs if not program.inside or program.reads_file]
        ending = "" if token.is_quoted or _COLON.match(text, token.end) else ": "
        return Completion(list(_keys(programs, cursor, ending)), token.start, token.end)
    if token.text.startswith("{") and text[token.start - 1] == "'":
        return _inside_json(programs, cursor)
    return Completion(list(_choices(programs, cursor)), token.start, token.end)


def _inside_json(programs: list[Program], outer: Cursor) -> Completion | None:
    """The keys and choices in a flag's JSON text."""
    text, start = outer.token.text, outer.token.start
    cursor = cursor_at(text, len(outer.typed))
    if cursor is None:
        return None
    token, path = cursor.token, split_block(cursor.token.path)[1]
    programs = [program._replace(inside=program.inside + path) for program in programs if program.inside]
    suggestions = []
    for suggestion in _keys(programs, cursor, "") if token.is_key else _choices(programs, cursor):
        is_bare = token.is_quoted or suggestion.label in ("true", "false") or suggestion.label.isdigit()
        suggestions.append(suggestion._replace(text="" if is_bare else json.dumps(suggestion.label)))
    return Completion(suggestions, start + token.start, start + token.end)


def _word_end(text: str, offset: int) -> int:
    rest = _WORD.match(text, offset)
    return rest.end() if rest else offset


def _written_beside(cursor: Cursor, depth: int | None = None) -> Mapping[Any, Any]:
    """The other entries of the mapping or list at the cursor's path, cut to `depth` steps."""
    holder: Any = cursor.contents
    for step in cursor.token.path[:depth]:
        holder = holder.get(step) if isinstance(holder, dict) else None
    return holder if isinstance(holder, dict) else {}


def _value(cursor: Cursor, label: str) -> str:
    """A text as a YAML value, which needs quotes if it would be read as a switch, as null, or as a list."""
    with suppress(yaml.YAMLError, ValueError):
        if cursor.token.is_quoted or [str(item) for item in yaml.safe_load(f"[{label}]")] == [label]:
            return label
    return json.dumps(label)


def _fragments(project: EditorProject, file: str, cursor: Cursor) -> Iterator[Suggestion]:
    """Those that a recipe may name, and does not yet."""
    layout = project.workspace.layout
    brought_by_rows = () if project.workspace.is_plain else (*LANES.values(), NATIVE_TELEMETRY)
    is_item = type(cursor.token.path[-1]) is int
    taken = [DCGM_TELEMETRY, *brought_by_rows, *(_written_beside(cursor, -1).values() if is_item else ())]
    for path in project.workspace.files.names(layout.fragments, recursive=True, suffixes=(".yaml",)):
        name = path.removeprefix(f"{layout.fragments}/").removesuffix(".yaml")
        if path != file and name not in taken and project.kind_of(path) == "fragment":
            value = _value(cursor, name)
            yield Suggestion(
                name,
                "file",
                path,
                value if is_item else f"- {value}" if cursor.token.is_key else f"[{value}]",
            )


def _runner_labels(project: EditorProject) -> Iterator[Suggestion]:
    clusters = project.workspace.clusters
    for label in clusters.labels:
        yield Suggestion(label, "value", some([cluster.id for cluster in clusters.reach(label)]))


def _reference(project: EditorProject, folder: str, cursor: Cursor) -> Completion:
    """The recipes of an entry's folder, and after the colon the selectors of one."""
    token, name = cursor.token, split_reference(cursor.token.text)[0]
    if ":" not in cursor.typed:
        paths = [
            path for path in project.workspace.files.names(folder, recursive=True) if not is_master(path)
        ]
        recipes = [Suggestion(path.removeprefix(f"{folder}/"), "file") for path in paths]
        return Completion(recipes, token.start, token.start + len(name))
    recipe = project.workspace.recipes.load(f"{folder}/{name}")
    selectors = [  # the whole value is replaced, since a zip item's brackets need quotes around it
        Suggestion(selector, "value", text=_value(cursor, f"{name}:{selector}"), match=f"{name}:{selector}")
        for selector in (["base", *recipe.selectors] if recipe.is_bundle else ())
    ]
    return Completion(selectors, token.start, token.end)


def _shared_by_images(
    programs: list[Program], names_of: Callable[[Program], Collection[str]]
) -> dict[str, Program]:
    """The names that every image of one engine takes, each with a program that has it."""
    return {
        name: images[0]
        for images in grouped(programs, lambda program: program.name).values()
        for name in sorted(set.intersection(*(set(names_of(image)) for image in images)))
    }


def _keys(programs: list[Program], cursor: Cursor, ending: str) -> Iterator[Suggestion]:
    flags = {program: program.keys(program.inside) for program in programs if not program.is_variable}
    names = _shared_by_images(
        programs, lambda program: flags[program] if program in flags else program.variables()
    )
    written = {str(key).replace("_", "-") for key in _written_beside(cursor)}
    for name, program in names.items():
        if name.replace("_", "-") in written:
            continue
        flag = flags.get(program, {}).get(name, {})
        folds = program in flags and not program.inside and program.spelling("_") == "-"
        label = name.replace("-", "_") if folds and "_" in cursor.typed else name
        is_workers = any(name in table.flags for table in program.worker_tables)
        title = (program.worker_tables if is_workers else program.tables)[-1].title
        yield Suggestion(
            label, "key", "; ".join([title, *_facts(flag)]), label + ending, "deprecated" in flag
        )


def _facts(flag: Flag) -> Iterator[str]:
    if flag.get("deprecated"):
        yield f"use {flag['deprecated']}"
    if flag.get("choices"):
        yield some(list(filter(None, flag["choices"])))
    elif "values" in flag:
        yield f"takes {takes(flag['values'])}"


def _choices(programs: list[Program], cursor: Cursor) -> Iterator[Suggestion]:
    flags = {program: program.described(program.inside) for program in programs if program.inside}
    for choice in _shared_by_images(list(flags), lambda program: flags[program].get("choices", ())):
        if choice:
            yield Suggestion(choice, "value", text=_value(cursor, choice))
    if any(flag.get("values") == "0" or flag.get("type") == "bool" for flag in flags.values()):
        yield from (Suggestion(word, "value") for word in ("true", "false"))


def _expression_names(project: EditorProject, uses: list[Use], path: list[str]) -> list[Suggestion]:
    """The names under a dotted path, with the values that the rows give them."""
    rows = [use.row for use in uses if use.row]
    is_used = bool(rows)
    if not is_used and not project.workspace.is_plain:  # any row shows which names there are
        rows = project.workspace.resolver.select(()).points[:1]
    values: dict[str, list[Any]] = defaultdict(list)
    for row in rows:
        scope: Any = None
        with suppress(CompileError):
            scope = expression_names(row, candidates(row, project.workspace.clusters))
        for step in path:
            scope = scope.get(step) if isinstance(scope, dict) else None
        for name, value in scope.items() if isinstance(scope, dict) else ():
            values[name].append(value)
    return [
        Suggestion(name, "name", _summary(own, len(rows)) if is_used else "") for name, own in values.items()
    ]


def _summary(values: list[Any], rows: int) -> str:
    shown = some(list(dict.fromkeys(show(value, 40) for value in values if not isinstance(value, dict))), 4)
    return (
        shown
        if len(values) == rows
        else f"{shown} (undefined for {plural(rows - len(values), 'job')})".strip()
    )


def _markers(project: EditorProject, uses: list[Use], subject: str | None) -> Iterator[Suggestion]:
    """The rest of `@dram.total-gb` and its like."""
    for scope in [subject] if subject else ["dram", "fabric"]:
        for name in _expression_names(project, uses, [scope]):
            field = name.label.replace("_", "-")
            yield name._replace(label=field if subject else f"{scope}.{field}")
