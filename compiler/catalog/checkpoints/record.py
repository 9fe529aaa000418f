"""A model's record: the few facts about a checkpoint that the checks need, and their file."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple
from urllib.parse import quote

import yaml

VERSION = 1
LARGEST = 10**15
"""The largest number that the schema takes."""
FOLDER = "catalog/models"
"""Where a project keeps its records."""
_TRAITS = frozenset(["weights", "quant-method", "window", "features", "draft-block"])
"""The keys that the earliest records lack."""


WeightPart = Literal["experts", "shared", "dense", "attention", "kv", "copied", "embedding", "head"]
"""The groups of matrices that an engine divides in one way. `schemas/model.schema.json` describes them."""


class Weights(NamedTuple):
    """What one part of a model has, at the least."""

    part: WeightPart
    parameters: int
    bits: float
    """For each parameter, with its share of the scales."""

    @property
    def gib(self) -> float:
        return self.parameters * self.bits / 8 / 2**30


class Model(NamedTuple):
    """A size of 0 means that the model has no such part, or that it is not known. Neither is checked.

    `schemas/model.schema.json` says what each field means.
    """

    name: str
    architecture: str = ""
    model_type: str = ""
    layers: int = 0
    attention: tuple[str, ...] = ()
    heads: int = 0
    kv_heads: int = 0
    linear_heads: int = 0
    linear_key_heads: int = 0
    dense_width: int = 0
    experts: int = 0
    expert_width: int = 0
    shared_width: int = 0
    positions: int = 0
    rope_type: str = ""
    rope_factor: float = 0
    rope_original: int = 0
    quantization: str = ""
    block: int = 0
    blocked: tuple[str, ...] = ()
    bits: int = 0
    weights: tuple[Weights, ...] = ()
    tensor_bytes: int = 0
    quant_method: str = ""
    window: int = 0
    features: tuple[str, ...] = ()
    draft_block: int = 0
    has_only_sizes: bool = False
    """Whether its file has none of `_TRAITS`, so that their absence says nothing. This is not stored."""

    def narrowed(self, bits: float) -> Model:
        """The model with every matrix as narrow as `bits`, or as its narrowest. An embedding is no matrix."""
        bits = min([bits, *(weights.bits for weights in self.weights)])
        parts = (part if part.part == "embedding" else part._replace(bits=bits) for part in self.weights)
        return self._replace(bits=min(self.bits, int(bits)), weights=tuple(parts), tensor_bytes=0)


def file_name(name: str) -> str:
    """The file for a model's record. Like the Hub, it ignores case."""
    stem = quote(name.lower().strip("/").replace("/", "--"), safe="")
    return f"{stem.lstrip('.')}.yaml"


def encode(model: Model) -> bytes:
    fields: dict[str, Any] = {
        field.replace("_", "-"): list(value) if isinstance(value, tuple) else value
        for field, value in model._asdict().items()
        if value and field not in ("weights", "has_only_sizes")
    }
    text = yaml.safe_dump({"version": VERSION} | fields, sort_keys=False, default_flow_style=False)
    if model.weights:
        text += "weights:\n"
    for part, parameters, bits in model.weights:
        text += f"  {part}: {{parameters: {parameters}, bits: {bits:g}}}\n"
    return f"# Made by infx catalog model.\n{text}".encode()


def decode(stored: Mapping[str, Any]) -> Model:
    """The record in a file's contents, which must follow the schema."""
    fields: dict[str, Any] = {
        key.replace("-", "_"): tuple(value) if isinstance(value, list) else value
        for key, value in stored.items()
        if key not in ("version", "weights", "parameters")
    }
    parts = stored.get("weights", {})
    if not parts and stored.get("parameters") and stored.get("bits"):  # one count, in place of the parts
        parts = {"experts" if stored.get("experts") else "dense": stored}
    weights = (Weights(part, size["parameters"], size["bits"]) for part, size in parts.items())
    return Model(**fields, weights=tuple(weights), has_only_sizes=_TRAITS.isdisjoint(stored))
