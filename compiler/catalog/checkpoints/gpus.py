"""What is known of a GPU from its type."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from ...data import DataFile


class Gpu(NamedTuple):
    name: str
    memory_mib: int
    generation: str
    """Such as `hopper`, `blackwell` or `cdna4`."""
    capability: int | None = None
    """CUDA's compute capability without its dot: 90 for 9.0. None for another vendor's GPU."""

    @property
    def gib(self) -> float:
        return self.memory_mib / 1024

    @property
    def cuda(self) -> bool:
        return self.capability is not None


_GPUS = DataFile("gpus", dict[str, Gpu])


@lru_cache(maxsize=256)
def known_gpu(label: str) -> Gpu | None:
    """The GPU in a type such as `GB200`, or in a name such as `cluster:gb200-east`."""
    names = {word for word in re.split(r"[^a-z0-9]+", label.lower()) if word in _GPUS.content}
    return _GPUS.content[names.pop()] if len(names) == 1 else None
