"""How each engine divides a model among its GPUs. `data/sharding.yaml` says what each key means."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from ...data import DataFile


class ExpertSplit(NamedTuple):
    redundant: str
    even: str = "true"


class LayerSplit(NamedTuple):
    partition: str
    fill: bool = False


class ContextLimit(NamedTuple):
    tokens: str
    allow: str
    allowed_on_amd: bool = False


class Sharding(NamedTuple):
    overrides: str = ""
    other_model: Sequence[str] = ()
    unknown: Sequence[str] = ()
    heads: Sequence[Literal["heads", "kv-heads", "linear-heads", "spare-ranks"]] = ()
    experts: ExpertSplit | None = None
    blocks: Mapping[Literal["experts", "shared", "dense"], str] = {}
    layers: LayerSplit | None = None
    context: ContextLimit | None = None


SHARDING = DataFile("sharding", dict[str, Sharding])
