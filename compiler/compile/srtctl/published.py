"""Reading a JSON Schema that srtctl publishes, into the form of infx's own.

Three things change. A `$ref` inside the file is replaced by its target, and any other is left open, so
nothing is ever fetched. A union becomes `x-branches`. And a number or a boolean may be written as text, since
srtctl's loader converts it although its schema does not say so.
"""

from __future__ import annotations

import re
from typing import Any
from urllib.parse import unquote

from ...files.read.quick import PYTHON_TYPES, Schema, branches_for, type_names
from ...files.read.schema import schema
from ...model.tree import KeyPath, Node
from ...model.values import show

_CONVERTED = {"integer": "int", "number": "float", "boolean": "bool"}
"""The definition in `common.schema.json` of each type that the loader converts text to."""
_NOUNS = {"object": "a mapping", "array": "a list", "string": "a string", "null": "null"}
_LIMITS = {
    "minimum": "of at least",
    "maximum": "of at most",
    "exclusiveMinimum": "above",
    "exclusiveMaximum": "below",
}
BOUNDS = (*_LIMITS, "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")
_KINDS: dict[str, Any] = dict.fromkeys(BOUNDS, (int, float)) | {
    "$ref": str,
    "type": (str, list),
    "enum": list,
    "required": list,
    "pattern": str,
    "properties": dict,
    "patternProperties": dict,
    "allOf": list,
    "anyOf": list,
    "oneOf": list,
}


class SchemaError(ValueError):
    """The file is JSON, but no JSON Schema."""


class Translation:
    """One published schema. `root` describes a single complete recipe or cluster file."""

    def __init__(self, document: Any) -> None:
        self._document = document
        self._targets: dict[str, Schema] = {}
        self.unfollowed: list[str] = []
        """The references that lead outside the file."""
        if not isinstance(document, dict):
            raise SchemaError("it is not a JSON object")
        self.root = self._part(_without_bundles(document))

    def _part(self, source: Any) -> Schema:
        if isinstance(source, bool):
            return {} if source else {"not": {}, "x-expected": "absent"}
        _check(source)
        parts = [self._target(source["$ref"])] if "$ref" in source else []
        parts += map(self._part, source.get("allOf", ()))
        for keyword in ("anyOf", "oneOf"):
            if source.get(keyword):
                parts.append(_union([self._part(branch) for branch in source[keyword]]))
        parts = [part for part in (*parts, self._own(source)) if part]
        whole = {"allOf": parts} if len(parts) > 1 else parts[0] if parts else {}
        about = source.get("description")
        return whole | {"description": about.partition("\n")[0]} if isinstance(about, str) else whole

    def _own(self, source: Schema) -> Schema:
        """What a part says itself, apart from its references and unions."""
        own = {key: source[key] for key in (*BOUNDS, "enum", "required", "pattern") if key in source}
        if "const" in source:
            own["enum"] = [source["const"]]
        for keyword in ("items", "not", "if", "then", "else"):
            if keyword in source and "prefixItems" not in source:
                own[keyword] = self._part(source[keyword])
        if "properties" in source:
            own["properties"] = {key: self._part(part) for key, part in source["properties"].items()}
        if patterns := source.get("patternProperties"):
            own["x-patterns"] = {pattern: self._part(part) for pattern, part in patterns.items()}
        if patterns or "additionalProperties" in source:
            others = source.get("additionalProperties", True)
            own["additionalProperties"] = others if isinstance(others, bool) else self._part(others)
        names = _listed(source.get("type", []))
        if "enum" in own or not names:
            return own
        return _union([_typed(own, name) for name in names])

    def _target(self, reference: str) -> Schema:
        if reference not in self._targets:
            self._targets[reference] = {}  # a part that holds itself is open from there down
            if reference == "#" or reference.startswith("#/"):
                self._targets[reference] = self._part(self._pointed_at(reference))
            else:
                self.unfollowed.append(reference)
        return self._targets[reference]

    def _pointed_at(self, reference: str) -> Any:
        part = self._document
        for step in unquote(reference).split("/")[1:]:
            try:
                part = part[
                    int(step) if isinstance(part, list) else step.replace("~1", "/").replace("~0", "~")
                ]
            except (LookupError, TypeError, ValueError):
                raise SchemaError(f"its $ref {show(reference)} leads nowhere") from None
        return part


def _without_bundles(document: Schema) -> Any:
    """A recipe schema begins by telling a bundle from a recipe. A bundle is expanded before it is judged."""
    condition = document.get("if")
    if isinstance(condition, dict) and condition.get("required") == ["base"] and "else" in document:
        return document["else"]
    return document


def _listed(names: Any) -> list[Any]:
    return [names] if isinstance(names, str) else list(names)


def _check(source: Any) -> None:
    if not isinstance(source, dict):
        raise SchemaError(f"{show(source)} stands where a schema should")
    for keyword in source.keys() & _KINDS.keys():
        if not isinstance(source[keyword], _KINDS[keyword]):
            raise SchemaError(f"{keyword} cannot be {show(source[keyword])}")
    if not all(isinstance(name, str) and name in PYTHON_TYPES for name in _listed(source.get("type", []))):
        raise SchemaError(f"type cannot be {show(source['type'])}")
    if not all(isinstance(key, str) for key in source.get("required", ())):
        raise SchemaError(f"required cannot be {show(source['required'])}")
    for pattern in (source.get("pattern", ""), *source.get("patternProperties", ())):
        try:
            re.compile(pattern)
        except (re.error, OverflowError) as error:
            raise SchemaError(f"its pattern {show(pattern)} is no regular expression: {error}") from None


def _typed(own: Schema, name: str) -> Schema:
    """A part of one JSON type. `title` keeps that type's name, where `type` takes text as well."""
    if name not in _CONVERTED:
        return own | {"type": name, "title": name}
    converted = schema(f"common#/$defs/{_CONVERTED[name]}")
    if bounds := {key: own[key] for key in own.keys() & BOUNDS}:
        limits = [f"{_LIMITS[key]} {value}" for key, value in sorted(bounds.items()) if key in _LIMITS]
        bounds["x-expected"] = f"{converted['x-expected']} {' and '.join(limits)}".strip()
    return converted | bounds | {"title": name}


def _union(parts: list[Schema]) -> Schema:
    branches = [_with_type(branch) for part in parts for branch in part.get("x-branches", [part])]
    if len(branches) == 1:
        return parts[0]
    mappings = [branch for branch in branches if "object" in _listed(branch.get("type", ["object"]))]
    if len(mappings) > 1 and all(map(type_names, mappings)):
        names = [name for branch in mappings for name in type_names(branch)]
        branches.append({"type": "object", "required": ["type"], "properties": {"type": {"enum": names}}})
    union: Schema = {"x-branches": branches}
    if all("type" in branch for branch in branches):
        union["type"] = sorted({name for branch in branches for name in _listed(branch["type"])})
        union["x-expected"] = " or ".join(dict.fromkeys(map(_noun, branches)))
    return union


def _with_type(branch: Schema) -> Schema:
    """A list of values has the types of its values."""
    if "type" in branch or "enum" not in branch:
        return branch
    kinds = set(map(type, branch["enum"]))
    return branch | {"type": [name for name, own in PYTHON_TYPES.items() if kinds.intersection(own)]}


def _noun(branch: Schema) -> str:
    if "enum" in branch:
        return "one of " + ", ".join(map(show, branch["enum"]))
    return str(branch.get("x-expected") or _NOUNS.get(str(branch["type"]), "a mapping"))


def parts_at(root: Schema, tree: Node, path: KeyPath) -> list[Schema]:
    """The parts of a translated schema that describe the value at `path`. None do where it is open."""
    parts, node = _applying(root, tree.plain), tree
    for step in path:
        node = node[step]
        below = [_below(part, step) for part in parts]
        parts = [inner for part in below if isinstance(part, dict) for inner in _applying(part, node.plain)]
    return parts


def _applying(part: Schema, value: Any) -> list[Schema]:
    inner = branches_for(part, value) if "x-branches" in part else part.get("allOf", [])
    return [part, *(deeper for one in inner for deeper in _applying(one, value))]


def _below(part: Schema, step: Any) -> Any:
    if type(step) is int:
        return part.get("items")
    return part.get("properties", {}).get(step, part.get("additionalProperties"))
