"""Checking a located tree against a JSON Schema of `schemas/`.

A schema may add `x-expected`, a noun phrase for what a value should be, and, beside a closed
mapping's `properties`, `x-hints`: a fix for each key that people write there by mistake.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from ..diagnostics import Diagnostic, closest, fault, suggest
from ..model.tree import KeyPath, Node
from ..model.values import dotted, show

if TYPE_CHECKING:
    from jsonschema import ValidationError

Schema = dict[str, Any]

_NOUNS = {
    "object": "a mapping",
    "array": "a list",
    "string": "a string",
    "integer": "an integer",
    "number": "a number",
    "boolean": "true or false",
    "null": "null",
}
_BOUNDS = {
    "minimum": "at least {}",
    "maximum": "at most {}",
    "exclusiveMinimum": "above {}",
    "exclusiveMaximum": "below {}",
    "minLength": "non-empty",
    "minItems": "non-empty",
    "minProperties": "non-empty",
    "uniqueItems": "free of repeats",
    "pattern": "text that matches {}",
}


@cache
def schema(reference: str) -> Schema:
    """The schema `name`, or the part `name#/$defs/x`, with every `$ref` replaced by its target."""
    name, _, pointer = reference.partition("#")
    part = _file(name)
    for step in pointer.split("/")[1:]:
        part = part[step]
    inlined: Schema = _inline(part, name)
    return inlined


@cache
def _file(name: str) -> Any:
    return json.loads(files("infx_recipes.schemas").joinpath(f"{name}.schema.json").read_bytes())


def _inline(part: Any, name: str) -> Any:
    if isinstance(part, list):
        return [_inline(item, name) for item in part]
    if not isinstance(part, dict):
        return part
    own = {key: _inline(value, name) for key, value in part.items() if key not in ("$defs", "$schema", "$id")}
    if "$ref" not in own:
        return own
    file, _, pointer = own.pop("$ref").partition("#")
    target = schema(f"{file.removesuffix('.schema.json') or name}#{pointer}")
    return target | own if own.keys() - {"description", "default"} else target


def wants_string(reference: str, path: KeyPath) -> bool:
    """Whether the schema takes no scalar but a string at `path`."""
    part: Any = schema(reference)
    for step in path:
        if type(step) is int and "items" in part:
            part = part["items"]
        else:
            part = part.get("properties", {}).get(step) or part.get("additionalProperties")
        if not isinstance(part, dict):
            return False
    return part.get("type") in ("string", ["string", "null"])


def allow_key(path: KeyPath) -> str:
    """A path as `allow-keys` spells it, without list indexes."""
    return ".".join(str(step) for step in path if type(step) is not int)


def is_allowed(path: KeyPath, allowed: Collection[str]) -> bool:
    """Whether `allow-keys` admits a key. `*` matches anything."""
    name = allow_key(path)
    return any(fnmatchcase(name, pattern) for pattern in allowed)


class Checker:
    """Validates trees. Recipes repeat each other, so it skips a value that it has seen pass."""

    def __init__(self) -> None:
        from jsonschema import Draft202012Validator, validators

        self._passed: set[tuple[int, str]] = set()
        keywords = {"properties": self._properties, "additionalProperties": self._additional}
        self._class = validators.extend(Draft202012Validator, keywords)  # type: ignore[no-untyped-call]
        self._validators: dict[str, Any] = {}

    def check(
        self, reference: str, tree: Node, *, allowed: Collection[str] = (), brief: bool = False
    ) -> list[Diagnostic]:
        """The faults of `tree`. With `brief`, messages name a value from its nearest list item down."""
        if reference not in self._validators:
            self._validators[reference] = self._class(schema(reference))
        found: dict[tuple[KeyPath, Any], Diagnostic] = {}
        for error in self._validators[reference].iter_errors(tree.plain):
            path = tuple(error.absolute_path)
            if error.validator == "additionalProperties" and is_allowed(path, allowed):
                continue
            items = [at for at, step in enumerate(path[:-1]) if brief and type(step) is int]
            shown = path[items[-1] + 1 :] if items else path
            for subject, diagnostic in _explain(error, tree.nearest(*path), shown):
                found.setdefault((path, subject), diagnostic)
        return list(found.values())

    def _descend(self, validator: Any, value: Any, part: Any, key: Any) -> list[ValidationError]:
        seen = (id(part), repr(value))  # an id is safe only because schemas live as long as the process
        if seen in self._passed:
            return []
        errors = list(validator.descend(value, part))
        if not errors:
            self._passed.add(seen)
        for error in errors:
            error.path.appendleft(key)
        return errors

    def _properties(self, validator: Any, parts: Schema, value: Any, _: Schema) -> Iterator[ValidationError]:
        if type(value) is dict:
            for key, child in value.items():
                if key in parts:
                    yield from self._descend(validator, child, parts[key], key)

    def _additional(self, validator: Any, part: Any, value: Any, parent: Schema) -> Iterator[ValidationError]:
        from jsonschema import ValidationError

        if type(value) is not dict:
            return
        known = parent.get("properties", ())
        for key, child in value.items():
            if key in known:
                continue
            if part is False or type(key) is not str:
                yield ValidationError("unknown key", path=[key])
            elif part is not True:
                yield from self._descend(validator, child, part, key)


def _explain(error: Any, node: Node, path: KeyPath) -> Iterator[tuple[Any, Diagnostic]]:
    """Diagnostics for one error, each with its subject, so that a value is faulted only once."""
    name = dotted(path) or "this"
    known = error.schema.get("properties", {}) if isinstance(error.schema, dict) else {}
    if error.validator == "additionalProperties":
        yield None, _unknown_key(error, node, path)
    elif error.validator == "required":
        misspelt = {near for key in node.entries if key not in known for near in closest(key, known)}
        for key in error.validator_value:
            if key not in node.entries and key not in misspelt:
                about = known.get(key, {}).get("description")
                fix = f"add {key}: {about}" if about else ""
                yield key, fault("schema", f"{dotted((*path, key))} is missing", node, fix=fix)
    else:
        message = f"{name} must be {_expected(error)}, not {_actual(node)}"
        yield None, fault("schema", message, node, fix=_value_fix(error, node))


def _unknown_key(error: Any, node: Node, path: KeyPath) -> Diagnostic:
    key, parent = path[-1], dotted(path[:-1])
    inside = f" in {parent}" if parent else ""
    if type(key) is not str:
        message = f"a key{inside} is not text: YAML 1.1 reads it as {show(key)}"
        return fault("schema", message, node, key=True, fix="put the key in quotes")
    fix = error.schema.get("x-hints", {}).get(key) or suggest(key, error.schema.get("properties", ()))
    return fault("schema", f"unknown key {key}{inside}", node, key=True, fix=fix)


def _types(error: Any) -> list[str]:
    wanted = error.schema.get("type", []) if isinstance(error.schema, dict) else []
    return [wanted] if isinstance(wanted, str) else list(wanted)


def _expected(error: Any) -> str:
    if not isinstance(error.schema, dict):
        return "absent"
    if "x-expected" in error.schema:
        return str(error.schema["x-expected"])
    if error.validator == "type":
        return " or ".join(_NOUNS[each] for each in _types(error))
    if error.validator == "enum":
        return "one of " + ", ".join(map(show, error.validator_value))
    if error.validator == "const":
        return show(error.validator_value)
    return _BOUNDS.get(error.validator, "something else").format(error.validator_value)


def _actual(node: Node) -> str:
    if node.value is None:
        return "empty (null)"
    if node.value and (node.is_map or node.is_list):
        return "a mapping" if node.is_map else "a list"
    shown = show(node.value)
    if node.text and type(node.value) is not str and node.text != shown:
        return f"{shown}, which is how YAML 1.1 reads {node.text}"
    return shown


def _value_fix(error: Any, node: Node) -> str:
    if error.validator == "type" and "string" in _types(error) and node.text and node.value is not None:
        return f'put it in quotes: "{node.text}"'
    if error.validator == "enum" and type(node.value) is str and closest(node.value, error.validator_value):
        return suggest(node.value, error.validator_value)
    return ""
