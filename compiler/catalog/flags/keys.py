"""What a config class would make of a mapping: a vLLM JSON flag's, or TensorRT-LLM's whole file."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

from ...model.diagnostics import did_you_mean, suggest
from ...model.values import show
from .parser import Objection, passed_bound
from .table import Flag, Table

_NOUNS = {"int": "an integer", "float": "a number", "bool": "true or false"}
_TRUTH_WORDS = {"true", "false", "t", "f", "yes", "no", "y", "n", "on", "off", "0", "1", "0.0", "1.0"}


def file_objections(table: Table, key: str, value: Any) -> list[Objection]:
    """The objections to one top-level key of an engine's file."""
    if key not in table.flags:
        return [Objection("unknown", f"{key} is not a key of {table.title}")]
    return list(_value(table, table.flags[key], value, key, ()))


def json_objections(table: Table, flag: Flag, key: str, value: Any) -> list[Objection]:
    """The objections to a flag's JSON text, or to the one part that a key such as `a-config.b` sets.

    Text that is no JSON, and dashes in a dotted key, have rules of their own.
    """
    name, *parts = key.removesuffix("+").split(".")
    if "configs" not in flag or "=" in key:
        return []
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            value = None if value[-1:] in "kKmMgGtT" else value  # vLLM expands a size such as 8k
    for part in reversed(parts):
        value = {part.replace("-", "_"): value}
    if isinstance(value, dict) and flag.get("type") == "folded":
        value = {str(inner).replace("-", "_"): inner_value for inner, inner_value in value.items()}
    return list(_mapping(table, flag["configs"], value, name, ())) if isinstance(value, dict) else []


def _value(table: Table, key: Flag, value: Any, name: str, path: tuple[Any, ...]) -> Iterator[Objection]:
    """The objections to one value. `path` leads to it from the argument, and messages call it `name`."""
    if "deprecated" in key:
        yield Objection("deprecated", f"{name} is deprecated in {table.title}", path=path)
    if isinstance(value, dict) and "configs" in key:
        yield from _mapping(table, key["configs"], value, name, path)
    elif value is None:
        return
    elif not _is_choice(key, value):
        message = f"{name} does not take {show(value)} in {table.title}"
        yield Objection("value", message, path=path, suggestion=partial(suggest, value, key["choices"]))
    elif not _has_type(key.get("type", ""), value):
        message = f"{name} takes {_NOUNS[key['type']]} in {table.title}, not {show(value)}"
        yield Objection("value", message, path=path)
    elif bound := passed_bound(key, value):
        yield Objection("value", f"{name} must be {bound} in {table.title}, not {show(value)}", path=path)


def _mapping(
    table: Table, classes: list[str], mapping: dict[Any, Any], name: str, path: tuple[Any, ...]
) -> Iterator[Objection]:
    """The objections of the class that fits best, among those that the mapping's tag allows."""
    candidates = [table.configs[class_name] for class_name in classes]
    for tag, value in mapping.items():
        tags = [keys.get(tag, {}).get("choices", ()) for keys in candidates]
        if len(candidates) > 1 and all(tags):
            chosen = [keys for keys in candidates if _is_choice(keys[tag], value)]
            if not chosen:
                choices: Flag = {"choices": sorted({choice for allowed in tags for choice in allowed})}
                yield from _value(table, choices, value, f"{name}.{tag}", (*path, tag))
                return
            candidates = chosen
    attempts = [list(_keys(table, keys, mapping, name, path)) for keys in candidates]
    yield from min(
        attempts, key=lambda objections: sum(objection.stops for objection in objections), default=[]
    )


def _keys(
    table: Table, keys: dict[str, Flag], mapping: dict[Any, Any], name: str, path: tuple[Any, ...]
) -> Iterator[Objection]:
    for key, value in mapping.items():
        if key in keys:
            yield from _value(table, keys[key], value, f"{name}.{key}", (*path, key))
        else:
            message = f"{key} is not a key of {name} in {table.title}"
            nearest = partial(did_you_mean, key, keys, cutoff=0.75)
            yield Objection("key", message, path=(*path, key), suggestion=nearest)


def _is_choice(key: Flag, value: Any) -> bool:
    if "choices" not in key:
        return True
    if key.get("type") == "upper":  # a number is looked up by value, which the table does not hold
        return not isinstance(value, str) or value.upper() in map(str.upper, key["choices"])
    return str(value) in key["choices"]


def _has_type(name: str, value: Any) -> bool:
    """Whether pydantic takes a value as this type. It converts what it safely can, such as "8" to 8."""
    if name == "bool":
        return str(value).lower() in _TRUTH_WORDS
    if name not in _NOUNS or isinstance(value, int):
        return True
    try:
        return float(value).is_integer() or name == "float"
    except (TypeError, ValueError):
        return False
