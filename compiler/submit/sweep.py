"""What a user asks to run."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:  # every user of the library loads this module, and few need that one
    from ..compile.vary import Variation


@dataclass(frozen=True, kw_only=True)
class Sweep:
    """A selection of jobs. A job must pass every filter, and match one value of each. The default is all."""

    config_keys: Sequence[str] = ()
    paths: Sequence[str] = ()
    """Files, `file:selector` or folders, from the project's root: only the jobs that they reach."""
    points: Sequence[str] = ()
    """Ids, parts that only one id has, or globs."""
    base: str | None = None
    """A git revision: only the jobs that need a run since, as `diff` says."""
    cluster: str | None = None
    """Only the points that can run on this cluster, bound for it."""
    runners: Sequence[str] = ()
    frameworks: Sequence[str] = ()
    precisions: Sequence[str] = ()
    model_prefixes: Sequence[str] = ()
    scenarios: Sequence[str] = ()
    lengths: Sequence[str] = ()
    """Input and output lengths, as `8k1k` or `8192/1024`."""
    multinode: bool | None = None
    concurrencies: Sequence[int] = ()
    min_conc: int | None = None
    max_conc: int | None = None
    evals: Literal["default", "only", "all"] | None = None
    trim_conc: bool = False
    smoke: bool = False
    shard: tuple[int, int] | None = None
    """Part I of N, with I from 1."""
    vary: Sequence[str] = ()
    """Each is `PATH=A,B,C`. Every selected job becomes one for each combination of the values."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name not in ("base", "cluster", "evals") and isinstance(value, str):
                raise ValueError(f"{name} cannot be a string; did you mean [{value!r}]?")
        if self.evals not in (None, "default", "only", "all"):
            raise ValueError(f"evals must be default, only or all, not {self.evals}")
        if self.smoke and (self.evals or self.trim_conc):
            raise ValueError("a smoke run chooses its own evals and concurrencies")
        if self.shard and not 1 <= self.shard[0] <= self.shard[1]:
            raise ValueError("a shard is I/N, with I from 1 to N")
        if self.min_conc and self.max_conc and self.min_conc > self.max_conc:
            raise ValueError("the lowest concurrency is above the highest")
        for text in self.lengths:
            parse_lengths(text)
        if self.vary:
            _ = self.variations

    @property
    def variations(self) -> list[Variation]:
        from ..compile.vary import variations

        return variations(self.vary)

    @property
    def is_everything(self) -> bool:
        """Whether it selects every point, as it is."""
        return self.multinode is None and self.base is None and not any(vars(self).values())

    @property
    def bounds_concurrency(self) -> bool:
        return bool(self.concurrencies or self.min_conc or self.max_conc)

    @property
    def needs_project(self) -> bool:
        """Whether it does more than filter jobs by what a run keeps of them."""
        return self.base is not None or any((self.paths, self.evals, self.trim_conc, self.smoke, self.shard))

    def admits(self, concurrency: int) -> bool:
        is_listed = not self.concurrencies or concurrency in self.concurrencies
        return is_listed and (self.min_conc or 0) <= concurrency <= (self.max_conc or concurrency)


def parse_lengths(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,9})(k/?|/)([0-9]{1,9})(k?)", text.lower())
    if match is None:
        raise ValueError(f"write lengths as 8k1k or 8192/1024, not {text}")
    return int(match[1]) * (1024 if "k" in match[2] else 1), int(match[3]) * (1024 if match[4] else 1)
