"""What the values of a condition mean. docs/reference/records.md describes them.

A setting that is not stated is None. What infx cannot tell is `UNKNOWN`, and so is any result that depends
on it, or on the default of a setting that is not stated. A record fires only on what is true.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any

from ..views.values import UNKNOWN

NUMBERS = (int, float)


def strict(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, with an unknown result where an argument is missing, unknown or of no use to it."""

    def apply(*arguments: Any) -> Any:
        if None in arguments or UNKNOWN in arguments:
            return UNKNOWN
        try:
            return function(*arguments)
        except (TypeError, ValueError, ArithmeticError):
            return UNKNOWN

    return apply


def _items(value: Any) -> list[Any]:
    """A flag that takes several values may be given one."""
    return value if isinstance(value, list) else [value]


def _numbers(values: Iterable[Any]) -> list[Any]:
    numbers = [item for value in values for item in _items(value)]
    if not all(type(number) in NUMBERS for number in numbers):
        raise TypeError("not a number")
    return numbers


FUNCTIONS: dict[str, tuple[Callable[..., Any], range]] = {
    "stated": (lambda value: value if value is UNKNOWN else value is not None, range(1, 2)),
    "certainly": (bool, range(1, 2)),
    "upper": (lambda value: value if value is None else strict(str.upper)(value), range(1, 2)),
    "count": (strict(lambda value: len(_items(value))), range(1, 2)),
    "min": (strict(lambda *values: min(_numbers(values))), range(1, 10)),
    "max": (strict(lambda *values: max(_numbers(values))), range(1, 10)),
    "gcd": (strict(math.gcd), range(2, 3)),
    "up_to": (strict(lambda values, top: [item for item in _items(values) if item <= top]), range(2, 3)),
}
"""Each function of values, and how many arguments it may have."""
