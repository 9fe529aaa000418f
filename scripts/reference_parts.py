"""For `regenerate.py`: the parts of the manual that are made from the schemas, the commands and the rules."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from importlib import import_module
from inspect import cleandoc
from pathlib import Path
from typing import Any

import click

from infx_recipes.check.rule import rules
from infx_recipes.cli import cli
from infx_recipes.compile.bind.ownership import ENV, TABLE
from infx_recipes.model.edition import editions
from infx_recipes.model.point import KINDS, Kinds

SCHEMAS = Path(__file__).resolve().parent.parent / "schemas"

Schema = dict[str, Any]

_TYPE_NAMES = {"string": "text", "boolean": "true or false", "object": "mapping", "array": "list"}
_ROW_KINDS = {"single-fixed": "SF", "single-agentic": "SA", "multi-fixed": "MF", "multi-agentic": "MA"}


def _prose(words: str) -> str:
    """The words as Markdown that shows them as they are, apart from what is in backquotes."""
    pieces = words.split("`")
    pieces[::2] = [re.sub(r"([*_<\[\]])", r"\\\1", piece) for piece in pieces[::2]]
    return "`".join(pieces)


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (heads, *rows)]
    return "\n".join([lines[0], "|---" * len(heads) + "|", *lines[1:]])


def _kinds(names: Kinds) -> str:
    return "all" if set(names) == set(KINDS) else " ".join(names) or "none"


# Schemas


def _at(reference: str, file: str = "") -> tuple[Schema, str]:
    """The part of a schema that a reference names, and the file that it is in."""
    name, _, pointer = reference.partition("#")
    file = name or file
    part = json.loads((SCHEMAS / file).read_bytes())
    for step in filter(None, pointer.split("/")):
        part = part[step]
    return _followed(part, file)


def _followed(part: Schema, file: str) -> tuple[Schema, str]:
    if "$ref" not in part:
        return part, file
    target, file = _at(part["$ref"], file)
    return target | {key: value for key, value in part.items() if key != "$ref"}, file


def _takes(part: Schema, file: str) -> str:
    if "const" in part:
        return f"`{json.dumps(part['const'])}`"
    if "x-expected" in part:
        return _prose(part["x-expected"])
    if "enum" in part:
        return ", ".join(f"`{value}`" for value in part["enum"] if not isinstance(value, bool))
    types = part.get("type", ["any"])
    names = [_TYPE_NAMES.get(name, name) for name in ([types] if isinstance(types, str) else types)]
    takes = " or ".join(name for name in names if name != "null")
    item = _followed(part.get("items", {}), file)[0]
    return f"list of {_takes(item, file)}" if "enum" in item else takes


def _means(part: Schema) -> str:
    about = part.get("description", "")
    if about and not about.endswith("."):  # a phrase, as an error about a missing key shows it
        about = f"{about[0].upper()}{about[1:]}."
    if "default" in part:
        about += f" Default: {json.dumps(part['default']).strip(chr(34))}."
    return _prose(about.strip())


def _keys(part: Schema, file: str, path: str, closed: Collection[str]) -> Iterator[tuple[str, str, str]]:
    """A row for each key below a part of a schema. What is below a key of `closed` is left out."""
    for name, written in part.get("properties", {}).items():
        child, home = _followed(written, file)
        key = f"{path}.{name}" if path else name
        mark = " (required)" if name in part.get("required", ()) else ""
        yield f"`{key}`{mark}", _takes(child, home), _means(child)
        if name not in closed:
            yield from _keys(child, home, key, closed)
    if isinstance(part.get("items"), dict):
        yield from _keys(*_followed(part["items"], file), f"{path}[]", closed)
    if isinstance(part.get("additionalProperties"), dict):
        yield from _keys(*_followed(part["additionalProperties"], file), f"{path}.NAME".lstrip("."), closed)


def key_table(schema: str, pointer: str = "", closed: Collection[str] = ()) -> str:
    """The keys of a schema. Neighbours that take and mean the same share a row."""
    rows: list[list[str]] = []
    for key, *rest in _keys(*_at(f"{schema}.schema.json#{pointer}"), "", closed):
        if rows and rows[-1][1:] == rest:
            rows[-1][0] += f", {key}"
        else:
            rows.append([key, *rest])
    return _table(["Key", "Takes", "Meaning"], rows)


def row_table() -> str:
    """The fields of the four kinds of row, each once."""
    kinds_of = defaultdict(list)
    for name, kind in _ROW_KINDS.items():
        for row in _keys(*_at(f"master.schema.json#/$defs/{name}"), "", ("prefill", "decode", "worker")):
            if row[2]:
                kinds_of[row].append(kind)
    rows = [(key, _kinds(tuple(kinds)), *rest) for (key, *rest), kinds in kinds_of.items()]
    return _table(["Key", "Rows", "Takes", "Meaning"], rows)


# Commands


def _options(command: click.Command) -> list[tuple[str, str]]:
    context = click.Context(command)
    options = [each for each in command.params if isinstance(each, click.Option) and not each.hidden]
    return [record for option in options if (record := option.get_help_record(context))]


def _option_table(options: Iterable[tuple[str, str]]) -> str:
    return _table(["Option", "Does"], [(f"`{name}`", _prose(about)) for name, about in options])


def command_sections() -> str:
    """Each command's help. The options that several commands share are listed once."""
    commands: dict[str, click.Command] = {}
    for name in cli.commands:
        command = getattr(import_module(f"infx_recipes.cli.{name}"), name)
        inner = command.commands if isinstance(command, click.Group) else {"": command}
        commands |= {f"{name} {word}".strip(): each for word, each in inner.items()}

    def common_to(*names: str) -> list[tuple[str, str]]:
        first, *others = [_options(commands[name]) for name in names]
        return [option for option in first if all(option in other for other in others)]

    project = common_to("check", "generate")
    selection = [option for option in common_to("matrix", "submit", "cancel") if option not in project]
    groups = {"Project options": project, "Selection options": selection}

    sections = []
    for name, command in commands.items():
        usage = " ".join(["infx", name, *command.collect_usage_pieces(click.Context(command))])
        options = _options(command)
        shared = {title: group for title, group in groups.items() if set(group) <= set(options)}
        own = [option for option in options if not any(option in group for group in shared.values())]
        links = [f"the [{title.lower()}](#{title.lower().replace(' ', '-')})" for title in shared]
        sections += [f"## {name}", f"`{usage}`", _prose(cleandoc(command.help or "").replace("\b\n", ""))]
        sections += [_option_table(own)] if own else []
        sections += [f"It also takes {' and '.join(links)}."] if links else []
    for title, group in groups.items():
        sections += [f"## {title}", _option_table(group)]
    return "\n\n".join(sections)


# Rules and bound keys


def rule_sections(*, is_preflight: bool) -> str:
    return "\n\n".join(
        f"### {rule.name}\n\n{_prose(rule.reason)}\n\nFix: {_prose(rule.fix)}\n\n```yaml\n{rule.example}\n```"
        for rule in rules().values()
        if rule.is_preflight == is_preflight
    )


def bound_key_table() -> str:
    rows = []
    for owned in TABLE:
        if owned.bound_for:
            key = f"env `{owned.path[-1]}`" if owned.path[:-1] == ENV else f"`{'.'.join(owned.path)}`"
            edition = " ".join(str(number) for number, each in editions().items() if each.has(owned))
            rows.append((key, edition, _kinds(owned.bound_for), owned.about, _kinds(owned.owned_for)))
    return _table(["Key", "Edition", "Bound for", "Value", "Refused for"], rows)


def reserved_variable_table() -> str:
    names = defaultdict(list)
    for owned in TABLE:
        if not owned.bound_for:
            since = f" (since edition {owned.since})" if owned.since > 1 else ""
            names[owned.owned_for].append(f"`{owned.path[-1]}`{since}")
    return _table(
        ["Refused for", "Names"], [(_kinds(kinds), ", ".join(each)) for kinds, each in names.items()]
    )


PARTS: dict[str, Callable[[], str]] = {
    "bound-keys": bound_key_table,
    "reserved-variables": reserved_variable_table,
    "commands": command_sections,
    "preflight-rules": lambda: rule_sections(is_preflight=True),
    "compile-rules": lambda: rule_sections(is_preflight=False),
    "settings": lambda: key_table("settings", closed=["when", "signatures", "footprints"]),
    "signature": lambda: key_table("signatures", "/additionalProperties"),
    "footprint": lambda: key_table("footprints", "/items"),
    "entry": lambda: key_table("master", "/$defs/entry", closed=["router"]),
    "scenarios": lambda: key_table("master", "/$defs/single-node", closed=["search-space"]),
    "row": row_table,
    "workers": lambda: key_table("master", "/$defs/role"),
    "cluster": lambda: key_table("cluster", closed=["when", "slurm"]),
    "slurm": lambda: key_table("cluster", "/$defs/slurm", ["srt-slurm", "framework-dirs", "helper-dirs"]),
    "srt-slurm": lambda: key_table("cluster", "/$defs/srt-slurm"),
    "when": lambda: key_table("settings", "/properties/bind/items/properties/when"),
    "changelog-entry": lambda: key_table("changelog", "/items"),
    "refusal": lambda: key_table("refusals", "/$defs/record", closed=["model", "prefill"]),
    "model": lambda: key_table("model", closed=["weights"]),
    "run-record": lambda: key_table("run-record", closed=["footprint", "load"]),
}
"""What goes between the lines `<!-- NAME: generated by make docs -->` and `<!-- end -->` of a page."""
