"""Plain values: comparing, coercing and showing them, and dotted paths into them."""

import json
import math
import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache
from hashlib import sha256
from typing import Any, TypeVar

from .tree import KeyPath

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)

_TRUE = {"true", "t", "yes", "y", "on", "1"}
_FALSE = {"false", "f", "no", "n", "off", "0"}
_STEP = re.compile(r"""(?:"([^"]*)"|'([^']*)'|([^.\[\]"']+))((?:\[\d{1,9}\])*)(?:\.(?!$)|$)""")
_INTEGER = re.compile(r"\s*[-+]?[0-9][0-9_]{0,30}\s*")
_SIZE = re.compile(r"\s*([0-9]{1,18}(?:\.[0-9]{1,18})?)([kmgtKMGT])\s*")


def canonical(value: Any) -> str:
    """Text that is equal for equal values. Key order is free; `1`, `1.0`, `"1"` and `true` all differ."""
    if type(value) is dict:
        entries = [  # most children are text, for which a call would cost more than the test
            f"{key!a}:{child!a}" if type(child) is str else f"{key!a}:{canonical(child)}"
            for key, child in value.items()
        ]
        return "{" + ",".join(sorted(entries)) + "}"
    if type(value) is list:
        return "[" + ",".join([canonical(child) for child in value]) + "]"
    return ascii(value)


def digest(value: Any) -> str:
    """A short name for a value, which does not show it. Projects store these, so it must not change."""
    return sha256(canonical(value).encode()).hexdigest()[:16]


def same(left: Any, right: Any) -> bool:
    return left is right or canonical(left) == canonical(right)


def owned_copy(value: Any) -> Any:
    """A deep copy in which no two paths share an object, unlike that of `copy.deepcopy`."""
    if type(value) is dict:
        return {key: owned_copy(child) for key, child in value.items()}
    if type(value) is list:
        return [owned_copy(child) for child in value]
    return value


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def concurrency_items(stated: Any) -> list[Any]:
    """The items of a list, or of text such as `4x8`, `4,8` or `4 8`, as the various clients take them."""
    return stated if isinstance(stated, list) else re.split(r"[x,\s]+", str(stated))


def as_int(value: Any) -> int | None:
    """An integer as srtctl reads one: `"8"` and `8.7` are 8. None for anything else, booleans included."""
    if type(value) is int:
        return value
    if type(value) is float and math.isfinite(value):
        return int(value)
    return _integer_in(value) if type(value) is str else None


@lru_cache(maxsize=1024)  # a sweep makes every size text
def _integer_in(text: str) -> int | None:
    return int(text.replace("_", "")) if _INTEGER.fullmatch(text) else None


def as_size(text: str) -> int | None:
    """A number with a unit, as the engines read it: `8k` is 8000 and `8K` is 8192. None for other text."""
    size = _SIZE.fullmatch(text)
    if size is None:
        return None
    number, unit = size.groups()
    base = 1000 if unit.islower() else 1024
    return int(float(number) * base ** ("kmgt".index(unit.lower()) + 1))


def as_bool(value: Any) -> bool | None:
    """A boolean as srtctl and the workflow spell one. None for anything else."""
    word = str(value).lower()
    if word in _TRUE:
        return True
    return False if word in _FALSE else None


def as_text(value: Any) -> str:
    """A scalar as an environment variable holds it."""
    return str(value).lower() if type(value) is bool else str(value)


def show(value: Any, limit: int = 80) -> str:
    """A value for a message, on one line, with strings quoted."""
    try:
        text = json.dumps(value, ensure_ascii=False, default=str)
    except TypeError:  # a date as a mapping key
        text = repr(value)
    return text if len(text) <= limit else text[: limit - 3] + "..."


def dotted(path: Sequence[Any]) -> str:
    """`roles.agg.args.tp`, `services[0].name`, `args."a.b"`: srtctl's `--set` notation."""
    text = ""
    for step in path:
        if type(step) is int:
            text += f"[{step}]"
        else:
            name = as_text(step)
            text += f'."{name}"' if re.search(r"[.\[\]]|^$", name) else f".{name}"
    return text.removeprefix(".")


def parse_path(text: str) -> KeyPath | None:
    """The inverse of `dotted`, or None if `text` is not a path."""
    path: list[Any] = []
    position = 0
    while position < len(text):
        match = _STEP.match(text, position)
        if match is None:
            return None
        path.append(match[1] or match[2] or match[3] or "")
        path.extend(int(index) for index in re.findall(r"\d+", match[4]))
        position = match.end()
    return tuple(path) or None
