"""The keys of TensorRT-LLM's YAML file, from the JSON Schema that later trees generate for it."""

from __future__ import annotations

import json
from typing import Any

from ...flags.table import Flag
from .syntax import Package

PATH = "schemas/trtllm-serve-config.schema.json"
_TYPES = {"integer": "int", "number": "float", "boolean": "bool"}
_BOUNDS = {"exclusiveMinimum": "gt", "minimum": "ge", "exclusiveMaximum": "lt", "maximum": "le"}
_ANY_KEY = ""
"""Stands for a mapping that is no closed class."""


def read(package: Package) -> dict[str, Any]:
    try:
        schema = json.loads(package.files[PATH])
        reader = _SchemaReader(package, schema.get("$defs", {}))
        return {"flags": reader.keys(schema), "configs": reader.classes()}
    except (ValueError, TypeError, AttributeError, KeyError, OverflowError) as error:
        raise package.unreadable(f"this is not a JSON Schema that infx can read: {error}", PATH) from None


class _SchemaReader:
    def __init__(self, package: Package, definitions: dict[str, Any]) -> None:
        self._package = package
        self._definitions = definitions

    def classes(self) -> dict[str, dict[str, Flag]]:
        return {name: self.keys(schema) for name, schema in self._definitions.items() if _is_closed(schema)}

    def keys(self, schema: dict[str, Any]) -> dict[str, Flag]:
        return {name: self._key(described) for name, described in schema["properties"].items()}

    def _key(self, schema: Any) -> Flag:
        members = [(name, member) for name, member in self._members(schema) if member.get("type") != "null"]
        key = _scalar([member for _, member in members])
        mappings = [
            name if _is_closed(member) else _ANY_KEY
            for name, member in members
            if member.get("type", "object") == "object" and not _choices(member)
        ]
        if mappings and all(mappings):
            key["configs"] = list(dict.fromkeys(mappings))
        if isinstance(schema, dict) and schema.get("status") == "deprecated":
            key["deprecated"] = ""
        return key

    def _members(self, schema: Any, name: str = "") -> list[tuple[str, dict[str, Any]]]:
        """The alternatives of a schema, each with its name if it is one of the definitions."""
        self._package.spend(10, PATH)
        if not isinstance(schema, dict):
            return [("", {})]
        if "$ref" in schema:
            name = schema["$ref"].rpartition("/")[2]
            return self._members(self._definitions[name], name)
        alternatives = schema.get("anyOf") or schema.get("oneOf")
        if alternatives and "properties" not in schema:
            return [member for alternative in alternatives for member in self._members(alternative)]
        return [(name, schema)]


def _is_closed(schema: dict[str, Any]) -> bool:
    return schema.get("additionalProperties") is False and "properties" in schema


def _choices(schema: dict[str, Any]) -> list[Any]:
    return [schema["const"]] if "const" in schema else list(schema.get("enum", ()))


def _scalar(members: list[dict[str, Any]]) -> Flag:
    if members and all(map(_choices, members)):
        return {"choices": sorted({str(choice) for member in members for choice in _choices(member)})}
    if len(members) != 1 or str(members[0].get("type")) not in _TYPES:
        return {}
    (member,) = members
    bounds = {word: float(member[keyword]) for keyword, word in _BOUNDS.items() if keyword in member}
    key: Flag = {"type": _TYPES[member["type"]]}
    return key | {"bounds": bounds} if bounds else key
