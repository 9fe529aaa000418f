"""Which variables an engine reads while it is imported. Setting one of those later has no effect."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

_GPUS = "CUDA_VISIBLE_DEVICES"
"""Whatever this says at import, the engine finds the GPUs that the probe pretends to have."""


class ImportVariables:
    """Puts into the environment those of a worker's variables that are known to be read at import."""

    def __init__(self, variables: Mapping[str, str], known: Iterable[str]) -> None:
        self._read = set(known)
        self.given = self._among(variables)
        os.environ.update(self.given)

    @property
    def names(self) -> list[str]:
        return sorted(self._read)

    def suit(self, variables: Mapping[str, str]) -> bool:
        """Whether a worker with these variables would have imported the same engine."""
        return self._among(variables) == self.given

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Note each variable that the block looks up."""
        kind: Any = type(os.environ)
        look_up = kind.__getitem__

        def noting(environment: Any, name: str) -> Any:
            if isinstance(name, str):
                self._read.add(name)
            return look_up(environment, name)

        kind.__getitem__ = noting
        try:
            yield
        finally:
            kind.__getitem__ = look_up

    def _among(self, variables: Mapping[str, str]) -> dict[str, str]:
        return {name: value for name, value in variables.items() if name in self._read and name != _GPUS}
