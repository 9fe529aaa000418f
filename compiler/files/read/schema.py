"""Checking a located tree against a JSON Schema, usually one of `schemas/`.

A schema may use these keywords of our own:

- `x-expected`: a noun phrase for what a value should be.
- `x-hints`, beside a closed mapping's `properties`: a fix for each key that people write there by mistake.
- `x-choices`, beside a `pattern`: the words that it takes, to suggest from.
- `x-finite`: a number may not be YAML's `.inf` or `.nan`.
- `x-patterns`, beside `additionalProperties`: as `patternProperties`, but safe for keys that are not text.
- `x-branches`: `anyOf`, but the value's kind picks the branch, so that an error lies inside the value.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from functools import cache, cached_property
from pkgutil import get_data
from typing import TYPE_CHECKING, Any

from ...model.blank import sketch
from ...model.diagnostics import Diagnostic
from ...model.tree import KeyPath, Node
from .misfits import Misfit, misfits_from
from .quick import QuickTests, Schema, branches_for

if TYPE_CHECKING:
    from jsonschema import ValidationError

_REMEMBERED_CHARACTERS = 500_000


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
    return json.loads(get_data("infx_recipes.schemas", f"{name}.schema.json") or b"")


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


class Validator:
    """Validates trees against one schema. Only what fails a quick test goes to jsonschema.

    Rows repeat each other, so it also remembers, up to a bound, the values that jsonschema passed.
    It knows the schema's parts by `id`, which is safe because it keeps the schema alive.
    """

    def __init__(self, root: Schema) -> None:
        self.root = root
        self._quick = QuickTests()
        self._passed: set[tuple[int, str]] = set()
        self._passed_characters = 0

    def misfits(self, tree: Node, *, brief: bool = False) -> list[Misfit]:
        if self._quick.of(self.root)(sketch(tree)):  # so a sweep of engine arguments is judged once
            return []
        plain = tree.plain  # reading a sweep's blank ends the attempt here, before jsonschema is imported
        return misfits_from(self._thorough.iter_errors(plain), tree, brief=brief)

    @cached_property
    def _thorough(self) -> Any:
        from jsonschema import Draft202012Validator, validators

        keywords = {
            "properties": self._properties,
            "additionalProperties": self._additional,
            "x-branches": self._branches,
            "x-finite": _finite,
        }
        return validators.extend(Draft202012Validator, keywords)(self.root)  # type: ignore[no-untyped-call]

    def _descend(self, validator: Any, value: Any, part: Any, key: Any) -> list[ValidationError]:
        if self._quick.of(part)(value):
            return []
        text = repr(value)
        if (id(part), text) in self._passed:
            return []
        errors = list(validator.descend(value, part))
        if not errors:
            self._remember(part, text)
        for error in errors:
            error.path.appendleft(key)
        return errors

    def _remember(self, part: Any, text: str) -> None:
        if self._passed_characters > _REMEMBERED_CHARACTERS:
            self._passed.clear()
            self._passed_characters = 0
        self._passed.add((id(part), text))
        self._passed_characters += len(text) + 100  # a short text costs its entry too

    def _properties(self, validator: Any, parts: Schema, value: Any, _: Schema) -> Iterator[ValidationError]:
        if type(value) is dict:
            for key, child in value.items():
                if key in parts:
                    yield from self._descend(validator, child, parts[key], key)

    def _additional(self, validator: Any, part: Any, value: Any, parent: Schema) -> Iterator[ValidationError]:
        from jsonschema import ValidationError

        if type(value) is not dict:
            return
        known, patterns = parent.get("properties", ()), parent.get("x-patterns", {})
        for key, child in value.items():
            if key in known:
                continue
            own = next((patterns[pattern] for pattern in patterns if re.search(pattern, str(key))), part)
            if own is False or type(key) is not str:
                yield ValidationError("unknown key", path=[key])
            elif own is not True:
                yield from self._descend(validator, child, own, key)

    def _branches(self, validator: Any, _: Any, value: Any, parent: Schema) -> Iterator[ValidationError]:
        attempts = [list(validator.descend(value, branch)) for branch in branches_for(parent, value)]
        yield from min(attempts, key=len, default=[])


def _finite(validator: Any, _: Any, value: Any, parent: Schema) -> Iterator[ValidationError]:
    from jsonschema import ValidationError

    if type(value) is float and not math.isfinite(value):
        yield ValidationError("not finite")


class SchemaChecker:
    """Validates trees against the schemas of `schemas/`, which it knows by `reference`."""

    def __init__(self) -> None:
        self._validators: dict[str, Validator] = {}

    def misfits(self, reference: str, tree: Node, *, brief: bool = False) -> list[Misfit]:
        """What the schema refuses. With `brief`, messages name a value from its nearest list item down."""
        if reference not in self._validators:
            self._validators[reference] = Validator(schema(reference))
        return self._validators[reference].misfits(tree, brief=brief)

    def check(self, reference: str, tree: Node, *, brief: bool = False) -> list[Diagnostic]:
        return [misfit.diagnostic for misfit in self.misfits(reference, tree, brief=brief)]
