"""What is known of a GPU from its type."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from ...data import facts


class Gpu(NamedTuple):
    name: str
    gib: float
    cuda: bool
    generation: str
    """Such as `hopper`, `blackwell` or `cdna4`."""
    capability: int | None
    """CUDA's compute capability without its dot: 90 for 9.0. None for another vendor's GPU."""


@lru_cache(maxsize=256)
def known_gpu(label: str) -> Gpu | None:
    """The GPU in a type such as `GB200`, or in a name such as `cluster:gb200-east`."""
    names = {word for word in re.split(r"[^a-z0-9]+", label.lower()) if word in facts("gpus")}
    if len(names) != 1:
        return None
    (name,) = names
    gpu = facts("gpus")[name]
    capability = gpu.get("capability")
    return Gpu(name, gpu["memory-mib"] / 1024, capability is not None, gpu["generation"], capability)
