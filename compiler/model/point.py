"""A point: one job of the benchmark matrix."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import prod
from typing import Any, Literal, get_args

from .tree import Node
from .values import owned_copy

Kind = Literal["SF", "MF", "SA", "MA"]
"""Single- or multi-node, then fixed-sequence or AgentX."""
KINDS: tuple[Kind, ...] = get_args(Kind)

AGENTIC = "agentic-coding"
FIXED = "fixed-seq-len"


@dataclass(frozen=True)
class Point:
    """One job. `id`, `config_key`, `matrix` and `environment()` are the public part."""

    id: str
    config_key: str
    kind: Kind = field(repr=False)
    fields: Node = field(repr=False, compare=False)
    """The matrix fields with their origins. The mapping itself stands at the row."""
    job: Mapping[str, Node] = field(repr=False, compare=False, default_factory=dict)
    """Variables that only a launched job has, such as EVAL_ONLY."""

    @property
    def matrix(self) -> dict[str, Any]:
        """The point's matrix fields, as a copy that the caller owns."""
        fields: dict[str, Any] = owned_copy(self.fields.plain)
        return fields

    def environment(self) -> dict[str, str]:
        """The variables that the workflow gives this point's job."""
        from .variables import environment

        return environment(self)

    def read(self, *path: str, default: Any = None) -> Any:
        return self.fields.read(*path, default=default)

    @property
    def multinode(self) -> bool:
        return self.kind[0] == "M"

    @property
    def agentic(self) -> bool:
        return self.kind[1] == "A"

    @property
    def scenario(self) -> str:
        return AGENTIC if self.agentic else FIXED

    @property
    def power(self) -> bool:
        return bool(self.read("power"))

    @property
    def concurrencies(self) -> list[int]:
        conc = self.read("conc")
        return list(conc) if isinstance(conc, list) else [conc]

    @property
    def settings(self) -> dict[str, Node]:
        """The `additional-settings` by name; the last of a name wins."""
        found = {}
        for role in ("prefill", "decode"):
            for item in self.fields.items_at(role, "additional-settings"):
                name, _, value = item.value.partition("=")
                found[name] = item.giving(value)
        return found


def key_of(point_id: str) -> str:
    """The config key that a point's id starts with."""
    return point_id.partition("/")[0]


def kind_of(*, multinode: bool, agentic: bool) -> Kind:
    if multinode:
        return "MA" if agentic else "MF"
    return "SA" if agentic else "SF"


def width(worker: Mapping[str, Any]) -> int:
    """The GPUs that a row counts for one worker, or for a single-node point."""
    return prod(int(worker.get(size, 1)) for size in ("tp", "pp", "pcp-size", "dwdp-size"))
