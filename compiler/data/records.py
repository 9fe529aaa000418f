"""From plain YAML values to typed records, so that a misspelt key or a wrong type is an error.

A record is a `NamedTuple` or a dataclass. Its keys are its fields, with `-` for `_`, and without the last `_`
of a field such as `from_`. A `name` that is required and not stated is the key that the record stands under.
This is small enough for the launcher to import, which a library for the purpose is not.
"""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, TypeVar, Union, cast, get_args, get_origin, get_type_hints

T = TypeVar("T")
_Path = tuple[object, ...]


class ShapeError(TypeError):
    """The data does not have the shape of its type. The message begins with the path to the fault."""

    def __init__(self, path: _Path, problem: str) -> None:
        super().__init__(f"{'.'.join(map(str, path))}: {problem}")


def read_as(kind: type[T], data: object, name: str) -> T:
    """The data as a value of `kind`: a record, a container, a union, a `Literal`, a scalar or `Any`.

    Any other class, such as `Version`, is made from text. `name` says where the data is from.
    """
    return cast(T, _convert(kind, data, (name,)))


def _convert(kind: Any, data: Any, path: _Path) -> Any:
    if kind is Any or type(data) is kind:
        return data
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return _one_of(parts, data, path)
    if origin is Literal:
        if data not in parts:
            raise ShapeError(path, f"{data!r} is none of {', '.join(map(str, parts))}")
        return data
    if origin in (dict, Mapping):
        return {
            _convert(parts[0], key, path): _convert(parts[1], value, (*path, key))
            for key, value in _expect(dict, data, path).items()
        }
    if origin in (list, Sequence, frozenset):
        items = [_convert(parts[0], item, (*path, at)) for at, item in enumerate(_expect(list, data, path))]
        return frozenset(items) if origin is frozenset else items
    if is_dataclass(kind) or hasattr(kind, "_fields"):
        return _record(kind, _expect(dict, data, path), path)
    if kind is float and type(data) is int:
        return data
    if kind in (str, int, float, bool, NoneType):
        return _expect(kind, data, path)
    return kind(_expect(str, data, path))


def _expect(kind: type[T], data: object, path: _Path) -> T:
    if type(data) is not kind:
        raise ShapeError(path, f"expected {kind.__name__}, not {data!r}")
    return data


def _one_of(kinds: Sequence[Any], data: object, path: _Path) -> Any:
    """The data as the first kind that it fits. If it fits none, the first kind's fault is raised."""
    faults = []
    for kind in kinds:
        try:
            return _convert(kind, data, path)
        except ShapeError as fault:
            faults.append(fault)
    raise faults[0]


class _RecordField(NamedTuple):
    name: str
    kind: Any
    is_required: bool


@cache
def _fields_by_key(record: type) -> dict[str, _RecordField]:
    kinds = get_type_hints(record)
    return {
        name.removesuffix("_").replace("_", "-"): _RecordField(
            name, kinds[name], field.default is field.empty
        )
        for name, field in inspect.signature(record).parameters.items()
    }


def _record(record: Any, data: dict[Any, Any], path: _Path) -> Any:
    fields = _fields_by_key(record)
    if "name" in fields and fields["name"].is_required:
        data = {"name": str(path[-1]).rpartition("/")[2], **data}
    for key in data:
        if key not in fields:
            raise ShapeError((*path, key), f"unknown key; the keys here are {', '.join(fields)}")
    for key, field in fields.items():
        if field.is_required and key not in data:
            raise ShapeError((*path, key), "missing")
    return record(**{fields[key].name: _convert(fields[key].kind, data[key], (*path, key)) for key in data})
