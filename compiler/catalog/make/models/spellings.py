"""How publishers spell things in their checkpoints. `data/model-config.yaml` says what each key means."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ....data import DataFile


class _WeightType(NamedTuple):
    bits: int
    format: str


class _Spellings(NamedTuple):
    nested: Sequence[str]
    sizes: Mapping[str, Sequence[str]]
    identity: Sequence[str]
    attention: Mapping[str, Sequence[str]]
    attention_layers: Sequence[str]
    uneven_attention: str
    uneven_layers: str
    uncounted_types: Sequence[str]
    gated: Sequence[str]
    gated_types: str
    expert_types: Mapping[str, str]
    format_keys: Sequence[str]
    bits_keys: Sequence[str]
    not_weights: str
    formats: Mapping[str, _WeightType]
    scale_groups: Mapping[str, int]
    plain_head: Sequence[str]
    spared_keys: Sequence[str]
    parts: Mapping[str, str]
    outside_parts: str
    not_language: str
    layer_tensors: str
    buffers: str
    outer_tensors: str
    output_tensors: str


SPELLINGS = DataFile("model-config", _Spellings)
