"""A point: one job of the benchmark matrix."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from math import prod
from typing import Any, Literal, get_args

from .edition import Edition, first_edition
from .tree import Node
from .values import as_bool, owned_copy

Kind = Literal["SF", "MF", "SA", "MA"]
"""The kind of a point: S or M for single- or multi-node, then F or A for fixed-sequence or AgentX."""
Kinds = tuple[Kind, ...]
KINDS: Kinds = get_args(Kind)
SINGLE_NODE: Kinds = ("SF", "SA")
MULTI_NODE: Kinds = ("MF", "MA")
FIXED_LENGTH: Kinds = ("SF", "MF")
AGENTX: Kinds = ("SA", "MA")

AGENTIC = "agentic-coding"
FIXED = "fixed-seq-len"
DCGM_TELEMETRY = "telemetry-dcgm"
NATIVE_TELEMETRY = "telemetry-native"
"""The shared fragments that turn telemetry on: with srtctl's DCGM exporter, or with the cluster's own."""


@dataclass(frozen=True)
class Point:
    """What identifies one job. `id`, `config_key`, `matrix` and `environment()` are the public part.

    Points are equal when their ids are, even across an edit, so no cache may be keyed by one.
    """

    id: str
    config_key: str
    fields: Node = field(repr=False, compare=False)
    """The matrix fields with their origins."""

    @property
    def matrix(self) -> dict[str, Any]:
        """The point's matrix fields, as a copy that the caller owns."""
        fields: dict[str, Any] = owned_copy(self.fields.plain)
        return fields

    def environment(self) -> dict[str, str]:
        """The variables that the workflow gives this point's job. Without a row there are none."""
        return {}

    def read(self, *path: str, default: Any = None) -> Any:
        return self.fields.read(*path, default=default)

    @property
    def reference(self) -> Node:
        """The point's recipe, as `path[:selector]` from the project's root."""
        return self.fields["srt-recipe"]


@dataclass(frozen=True)
class RowPoint(Point):
    """A point that a master row describes, or the variables that the workflow made of one.

    The position of `fields` is that of the row, so an error about the whole point can use it.
    """

    kind: Kind = field(repr=False)
    variables: Mapping[str, Node] = field(repr=False, compare=False, default_factory=dict)
    """Variables that only a launched job has, such as EVAL_ONLY."""
    edition: Edition = field(repr=False, compare=False, default_factory=first_edition)
    telemetry: Node | None = field(repr=False, compare=False, default=None)
    """The name of the telemetry fragment under its recipe. It is decided once the cluster is known."""

    def environment(self) -> dict[str, str]:
        from .variables import environment

        return environment(self)

    @property
    def from_master(self) -> bool:
        """False for a point that was built from a job's variables."""
        return self.fields.layer == "master"

    @property
    def image(self) -> Node:
        return self.fields["image"]

    @property
    def model(self) -> Node:
        return self.fields["model"]

    @property
    def runner(self) -> Node | None:
        """The runner label. A job's variables may leave it out."""
        return self.fields.get("runner")

    @property
    def framework(self) -> str:
        return str(self.read("framework"))

    @property
    def speculates(self) -> bool:
        return bool(self.read("spec-decoding") != "none")

    @property
    def is_eval(self) -> bool:
        """Whether the job measures accuracy alone."""
        return "EVAL_ONLY" in self.variables and bool(as_bool(self.variables["EVAL_ONLY"].value))

    @property
    def multinode(self) -> bool:
        return self.kind in MULTI_NODE

    @property
    def agentic(self) -> bool:
        return self.kind in AGENTX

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
        return dict(additional_settings(self.fields))


def additional_settings(row: Node) -> Iterator[tuple[str, Node]]:
    """The name and value of each `NAME=value` of a row's workers, in the order that they are exported."""
    for role in ("worker", "prefill", "decode"):
        for item in row.items_at(role, "additional-settings"):
            name, _, value = str(item.value).partition("=")
            yield name, item.giving(value)


def key_of(point_id: str) -> str:
    """The config key that a point's id starts with. A plain recipe's key is a path, with slashes."""
    return point_id.rpartition("/")[0] or point_id


def kind_of(*, multinode: bool, agentic: bool) -> Kind:
    if multinode:
        return "MA" if agentic else "MF"
    return "SA" if agentic else "SF"


def width(worker: Mapping[str, Any]) -> int:
    """The GPUs that a row counts for one worker, or for a single-node point."""
    if "gpus-per-worker" in worker:
        return int(worker["gpus-per-worker"])
    return prod(int(worker.get(size, 1)) for size in ("tp", "pp", "pcp-size", "dwdp-size"))
