"""Quick tests of a value against the simple parts of a JSON Schema.

jsonschema takes milliseconds for a recipe, and a sweep has thousands. A quick test only ever says that a
value surely fits. Everything else, and every keyword that is not handled here, is left to jsonschema.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from typing import Any

Schema = dict[str, Any]
Test = Callable[[Any], bool]

PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "object": (dict,),
    "array": (list,),
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "null": (type(None),),
}
_SCALARS = (str, int, float, bool, type(None))
_REMARKS = {"title", "description", "default", "x-expected", "x-hints", "x-choices"}
_HANDLED = _REMARKS | {"type", "enum", "const", "pattern", "minLength", "minimum", "maximum"}
_HANDLED |= {"properties", "additionalProperties", "required", "items", "minItems", "x-branches", "x-finite"}
_HANDLED |= {"allOf", "if", "then", "exclusiveMinimum"}


def python_types(part: Schema) -> set[type]:
    """The types of the values that a part's `type` takes."""
    names = part.get("type", PYTHON_TYPES)
    return {kind for name in ([names] if isinstance(names, str) else names) for kind in PYTHON_TYPES[name]}


def branches_for(part: Schema, value: Any) -> list[Schema]:
    """The `x-branches` that are meant for a value: by its kind, and for a mapping by its `type` key."""
    branches = [branch for branch in part["x-branches"] if type(value) in python_types(branch)]
    if type(value) is dict and "type" in value and len(branches) > 1:
        named = [branch for branch in branches if value["type"] in type_names(branch)]
        # A name that no branch has goes to the one that lists the most, and is refused there.
        return named[:1] or [branch for branch in branches if not type_names(branch)] or branches[-1:]
    return branches


def type_names(branch: Schema) -> list[Any]:
    """The values that a mapping's `type` key may have; none if it is free."""
    names: list[Any] = branch.get("properties", {}).get("type", {}).get("enum", [])
    return names


def _always(value: Any) -> bool:
    return True


def _never(value: Any) -> bool:
    return False


class QuickTests:
    """The test of each part of one schema, made when it is first needed. The schema must outlive it."""

    def __init__(self) -> None:
        self._tests: dict[int, Test] = {}

    def of(self, part: Schema | bool) -> Test:
        if id(part) not in self._tests:
            self._tests[id(part)] = self._make(part)
        return self._tests[id(part)]

    def _make(self, part: Schema | bool) -> Test:
        if isinstance(part, bool):
            return _always if part else _never
        if not part.keys() <= _HANDLED:
            return _never
        if part.keys() <= _REMARKS:
            return _always
        by_type = {kind: self._for_type(part, kind) for kind in python_types(part)}

        def fits(value: Any) -> bool:
            test = by_type.get(type(value), _never)
            return test is _always or test(value)

        return fits

    def _for_type(self, part: Schema, kind: type) -> Test:
        """Make the test of `part` for the values of one Python type."""
        tests: list[Test] = []
        listings = [part["enum"]] if "enum" in part else []
        if "const" in part:
            listings.append([part["const"]])
        for listed in listings:
            own = {choice for choice in listed if type(choice) is kind and kind in _SCALARS}
            tests.append(own.__contains__ if own else _never)
        if kind is str:
            tests += _text_tests(part)
        elif kind in (int, float):
            tests += _number_tests(part)
            if kind is float and "x-finite" in part:
                tests.append(math.isfinite)
        elif kind is list:
            tests.append(self._list_test(part))
        elif kind is dict:
            tests.append(self._mapping_test(part))
        if "x-branches" in part:
            tests.append(lambda value: any(self.of(branch)(value) for branch in branches_for(part, value)))
        tests += map(self.of, part.get("allOf", ()))
        if "if" in part:
            consequence = self.of(part.get("then", True))
            tests.append(lambda value: _surely_fails(part["if"], value) or consequence(value))
        if len(tests) > 1:
            return lambda value: all(test(value) for test in tests)
        return tests[0] if tests else _always

    def _list_test(self, part: Schema) -> Test:
        least, item = part.get("minItems", 0), part.get("items", True)
        return lambda items: len(items) >= least and all(map(self.of(item), items))

    def _mapping_test(self, part: Schema) -> Test:
        parts, others = part.get("properties", {}), part.get("additionalProperties", True)
        required = set(part.get("required", ()))
        tests: dict[str, Test] = {}
        other_test = self.of(others)
        latest: object = None  # the points of a sweep come in a row, and share most of their mappings

        def fits(mapping: dict[Any, Any]) -> bool:
            nonlocal latest
            if mapping is latest:
                return True
            for key, value in mapping.items():
                if key in parts:
                    test = tests.get(key) or tests.setdefault(key, self.of(parts[key]))
                    if not test(value):
                        return False
                elif type(key) is not str or not (other_test is _always or other_test(value)):
                    return False
            if required <= mapping.keys():
                latest = mapping
            return mapping is latest

        return fits


def _surely_fails(condition: Schema, value: Any) -> bool:
    """Whether a mapping has a text or a boolean that the condition's `enum` for that key does not list."""
    if type(value) is not dict:
        return False
    for key, part in condition.get("properties", {}).items():
        if "enum" in part and type(value.get(key)) in (str, bool) and value[key] not in part["enum"]:
            return True
    return False


def _text_tests(part: Schema) -> list[Test]:
    tests: list[Test] = []
    if "pattern" in part:
        tests.append(lambda text: re.search(part["pattern"], text) is not None)
    if "minLength" in part:
        tests.append(lambda text: len(text) >= part["minLength"])
    return tests


def _number_tests(part: Schema) -> list[Test]:
    tests: list[Test] = []
    if "minimum" in part:
        tests.append(lambda number: number >= part["minimum"])
    if "exclusiveMinimum" in part:
        tests.append(lambda number: number > part["exclusiveMinimum"])
    if "maximum" in part:
        tests.append(lambda number: number <= part["maximum"])
    return tests
