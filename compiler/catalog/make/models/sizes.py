"""Reading one value of a `config.json`. A value of the wrong kind is no fact, and counts as not stated."""

from __future__ import annotations

from typing import Any

from .spellings import SPELLINGS

Config = dict[str, Any]
LARGEST_SIZE = 10**9


def count_of(value: Any) -> int:
    return value if type(value) is int and 0 < value < LARGEST_SIZE else 0


def size_in(config: Config, size: str) -> int:
    """A size under the first of its keys that has one."""
    counts = (count_of(config.get(key)) for key in SPELLINGS.content.sizes[size])
    return next(filter(None, counts), 0)


def mapping_in(config: Config, key: str) -> Config:
    value = config.get(key)
    return value if isinstance(value, dict) else {}


def list_in(config: Config, key: str) -> list[Any]:
    value = config.get(key)
    return value if isinstance(value, list) else []


def layer_kinds(text: Config) -> list[Any]:
    """For a hybrid model whose layers each hold one mixer or one feed-forward part, which each holds."""
    pattern = text.get("hybrid_override_pattern")
    return list(pattern) if isinstance(pattern, str) else list_in(text, "layers_block_type")
