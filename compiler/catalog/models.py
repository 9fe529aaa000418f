"""What is known of a model from its name, and of a GPU from its type."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from ..data import facts


class Model(NamedTuple):
    architecture: str
    attention: tuple[str, ...]
    experts: float
    """Parameters in the routed experts, in billions; 0 where not known."""
    bits: int
    """The narrowest that one of those parameters can be in this checkpoint."""


class Gpu(NamedTuple):
    name: str
    gib: float
    cuda: bool


@cache
def known_model(name: str) -> Model | None:
    last = name.lower().rstrip("/").rpartition("/")[2]
    for each in facts("models")["models"]:
        for base in each["names"]:
            if last == base or last.startswith(f"{base}-"):
                widths = _suffix_bits(last.removeprefix(base).split("-")[1:])
                if widths is not None:
                    bits = min([each.get("bits", 0), *widths])
                    return Model(
                        each["architecture"], tuple(each.get("attention", ())), each.get("experts", 0), bits
                    )
    return None


def _suffix_bits(suffixes: list[str]) -> list[int] | None:
    """The widths that the suffixes announce, or None if one of them may mean another model."""
    widths: list[int] = []
    for suffix in suffixes:
        found = [
            bits for pattern, bits in facts("models")["suffixes"].items() if re.fullmatch(pattern, suffix)
        ]
        if not found:
            return None
        widths += filter(None, found)
    return widths


@cache
def known_gpu(label: str) -> Gpu | None:
    """The GPU in a type such as `GB200`, or in a name such as `cluster:gb200-east`."""
    names = {word for word in re.split(r"[^a-z0-9]+", label.lower()) if word in facts("gpus")}
    if len(names) != 1:
        return None
    (name,) = names
    return Gpu(name, facts("gpus")[name]["memory-mib"] / 1024, facts("gpus")[name]["cuda"])
