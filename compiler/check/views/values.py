"""A flag's or a variable's value, as the engine reads it."""

from __future__ import annotations

import json
import re
from functools import lru_cache
from typing import Any

from ...model.values import as_size


class _Unknown:
    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        return "unknown"


UNKNOWN = _Unknown()
"""What infx cannot tell. A setting that is not stated is None."""

_NUMBER = re.compile(r"[-+]?\d{1,18}(\.\d{1,18})?")
_WORDS = {"true": True, "false": False}


def from_text(text: str) -> Any:
    """A flag's or a variable's text as the number or truth value that it spells, if it spells one."""
    if number := _NUMBER.fullmatch(text):
        return float(text) if number[1] else int(text)
    return _WORDS.get(text.lower(), text)


@lru_cache(maxsize=4096)
def from_flag(text: str) -> Any:
    """As `from_text`. A flag may also give a size such as `8k`."""
    size = as_size(text)
    return from_text(text) if size is None else size


@lru_cache(maxsize=1024)
def from_json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return UNKNOWN
