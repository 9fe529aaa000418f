"""The least that each part of a model weighs, from its config.

Only matrices whose shape the config plainly gives are counted: no norm, bias, indexer, draft layer or vision
tower. Each has the checkpoint's narrowest format, unless the config names it as left out.
"""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ...checkpoints.record import Model, WeightPart, Weights
from .quantization import UNQUANTIZED_BITS, Format
from .sizes import Config, count_of, layer_kinds, list_in, mapping_in, size_in
from .spellings import SPELLINGS

_MODULE = re.compile(r"(?:(?:language_)?model\.)*(?:layers\.(\d{1,9}|\*)\.)?([a-z_.]+)")
"""A module that is left out, in one layer or in all. Any cleverer pattern is passed over."""


class _Matrix(NamedTuple):
    part: WeightPart
    module: str
    """Its name within a layer. Where it goes by several, this is a description, which no list leaves out."""
    parameters: int
    layers: int = 1


def weights_of(
    model: Model, config: Config, text: Config, sparse: int, stored: Format
) -> tuple[Weights, ...]:
    """`text` is the language model's part of `config`, and `sparse` counts its layers with routed experts."""
    if not model.bits or model.model_type in SPELLINGS.content.uncounted_types:
        return ()
    matrices = list(_vocabulary(config, text))
    if not _has_key(text, SPELLINGS.content.uneven_layers):
        matrices += _feed_forward(model, text, sparse)
        if not _has_key(text, SPELLINGS.content.uneven_attention):
            matrices += [*_attention(model, text), *_linear_attention(model, text)]
    left_out = _layers_left_out(stored, model.layers)
    parameters: dict[WeightPart, int] = defaultdict(int)
    bits: dict[WeightPart, float] = defaultdict(float)
    for matrix in matrices:
        owners = (matrix.module, matrix.module.partition(".")[0])
        wide = max(left_out.get(owner, 0) for owner in owners)
        if "kda" in model.attention and owners[1] == "self_attn":  # both kinds of attention go by this name
            wide = max(wide - (model.layers - matrix.layers), 0)
        wide = min(wide, matrix.layers)
        narrow_bits, wide_bits = _widths(matrix.part, stored)
        parameters[matrix.part] += matrix.parameters * matrix.layers
        bits[matrix.part] += matrix.parameters * (wide * wide_bits + (matrix.layers - wide) * narrow_bits)
    return tuple(
        Weights(part, count, math.floor(1000 * bits[part] / count) / 1000)
        for part, count in parameters.items()
        if count > 0
    )


def _widths(part: WeightPart, stored: Format) -> tuple[float, float]:
    """The bits of a parameter in this part, and of one that is left out of the quantization."""
    own = {"experts": stored.expert_bits, "head": stored.head_bits, "embedding": stored.embedding_bits}
    bits = own.get(part, stored.bits)
    narrow = bits + stored.scale_bits if bits == 4 else bits
    return narrow, UNQUANTIZED_BITS if part == "head" else max(narrow, stored.left_out_bits)


def _layers_left_out(stored: Format, count: int) -> dict[str, int]:
    """For each module, in how many layers it is not quantized."""
    layers: dict[str, set[str]] = defaultdict(set)
    names = (name.removeprefix("re:").strip(".*") for name in stored.left_out)
    for match in filter(None, map(_MODULE.fullmatch, names)):
        module = re.sub(r"^.*shared_experts?", "shared_experts", match[2])
        if match[1] and match[1] != "*" and int(match[1]) >= count:  # a draft layer
            continue
        layers["lm_head" if module == "head" else module].add(match[1] or "*")
    return {module: count if "*" in listed else len(listed) for module, listed in layers.items()}


def _has_key(text: Config, pattern: str) -> bool:
    """Whether such a key sets layers apart. A list of ones gives them all the usual kind."""
    stated = (value for key, value in text.items() if value and re.search(pattern, key))
    return any(not (isinstance(value, list) and value.count(1) == len(value)) for value in stated)


def _vocabulary(config: Config, text: Config) -> Iterator[_Matrix]:
    width = count_of(text.get("embedding_size")) or count_of(text.get("word_embed_proj_dim"))
    table = size_in(text, "vocabulary") * (width or size_in(text, "hidden"))
    yield _Matrix("embedding", "embed_tokens", table)
    ties = [part["tie_word_embeddings"] for part in (config, text) if "tie_word_embeddings" in part]
    if ties and all(tie is False for tie in ties):
        yield _Matrix("head", "lm_head", table)


def _feed_forward(model: Model, text: Config, sparse: int) -> Iterator[_Matrix]:
    hidden, matrices = size_in(text, "hidden"), 3 if _is_gated(model, text) else 2
    inputs = size_in(text, "expert-input") or hidden
    yield _Matrix("experts", "routed experts", model.experts * matrices * inputs * model.expert_width, sparse)
    yield _Matrix("shared", "shared_experts", matrices * hidden * model.shared_width, sparse)
    yield _Matrix("copied", "router", hidden * model.experts, sparse)
    kinds = layer_kinds(text)
    dense = sum(kind in ("-", "mlp") for kind in kinds) if kinds else max(model.layers - sparse, 0)
    width = model.dense_width
    if model.experts:  # `sparse` is a lower bound, so one of the other layers may have experts after all
        width = min(width, model.experts * model.expert_width)
    yield _Matrix("dense", "dense layer", matrices * hidden * width, dense)


def _is_gated(model: Model, text: Config) -> bool:
    known = SPELLINGS.content
    activation = text.get("mlp_hidden_act") or text.get("hidden_act") or text.get("hidden_activation")
    if activation is None and "n_routed_experts" in text:  # DeepSeek's kind of config defaults to silu
        return True
    return activation in known.gated or bool(re.match(known.gated_types, model.model_type))


def _attention_layers(model: Model, text: Config) -> int:
    if kinds := layer_kinds(text) or list_in(text, "layer_types"):
        return sum(kind in SPELLINGS.content.attention_layers for kind in kinds[: model.layers])
    if interval := count_of(text.get("full_attention_interval")):
        return model.layers // interval
    if {"kda", "linear", "mamba"}.isdisjoint(model.attention):
        return model.layers
    return len(list_in(mapping_in(text, "linear_attn_config"), "full_attn_layers"))


def _attention(model: Model, text: Config) -> Iterator[_Matrix]:
    layers = _attention_layers(model, text)
    if "compressed" in model.attention:
        shapes = _compressed_attention(model, text)
    elif count_of(text.get("kv_lora_rank")):
        shapes = _latent_attention(model, text)
    else:
        shapes = _plain_attention(model, text)
    return (matrix._replace(layers=layers) for matrix in shapes)


def _plain_attention(model: Model, text: Config) -> Iterator[_Matrix]:
    hidden = size_in(text, "hidden")
    key = size_in(text, "head-width") or hidden // max(model.heads, 1)
    value = min(count_of(text.get("v_head_dim")) or key, key)
    gates = 2 if text.get("attn_output_gate") is True else 1
    yield _Matrix("attention", "self_attn.q_proj", hidden * model.heads * key * gates)
    yield _Matrix("attention", "self_attn.o_proj", hidden * model.heads * value)
    yield _Matrix("kv", "self_attn.k_proj", hidden * model.kv_heads * key)
    yield _Matrix("kv", "self_attn.v_proj", hidden * model.kv_heads * value)


def _latent_attention(model: Model, text: Config) -> Iterator[_Matrix]:
    hidden, heads = size_in(text, "hidden"), model.heads
    keys = ("q_lora_rank", "kv_lora_rank", "qk_nope_head_dim", "qk_rope_head_dim", "v_head_dim")
    query, latent, key, rope, value = (count_of(text.get(name)) for name in keys)
    yield _Matrix("copied", "self_attn.q_a_proj", hidden * query)
    yield _Matrix("copied", "self_attn.kv_a_proj_with_mqa", hidden * (latent + rope))
    yield _Matrix("attention", "self_attn.q_b_proj", (query or hidden) * heads * (key + rope))
    yield _Matrix("attention", "self_attn.kv_b_proj", latent * heads * (key + value))
    yield _Matrix("attention", "self_attn.o_proj", heads * value * hidden)


def _compressed_attention(model: Model, text: Config) -> Iterator[_Matrix]:
    hidden, width = size_in(text, "hidden"), size_in(text, "head-width")
    query, output, groups = (count_of(text.get(name)) for name in ("q_lora_rank", "o_lora_rank", "o_groups"))
    yield _Matrix("copied", "attn.wq_a", hidden * query)
    yield _Matrix("attention", "attn.wq_b", query * model.heads * width)
    yield _Matrix("attention", "attn.wo_a", model.heads * width * output)
    yield _Matrix("attention", "attn.wo_b", groups * output * hidden)


def _linear_attention(model: Model, text: Config) -> Iterator[_Matrix]:
    """The projections in and out of the layers that keep a state in place of a KV cache."""
    columns = size_in(text, "hidden") * model.linear_heads
    if "kda" in model.attention:
        kda = mapping_in(text, "linear_attn_config")
        size = 4 * columns * count_of(kda.get("head_dim"))
        yield _Matrix("attention", "self_attn.projections", size, len(list_in(kda, "kda_layers")))
    elif "linear" in model.attention:
        keys = model.linear_key_heads * count_of(text.get("linear_key_head_dim"))
        size = 2 * size_in(text, "hidden") * keys + 3 * columns * count_of(text.get("linear_value_head_dim"))
        yield _Matrix(
            "attention", "linear_attn", size, list_in(text, "layer_types").count("linear_attention")
        )
    elif "mamba" in model.attention:
        layers = sum(kind in ("M", "mamba") for kind in layer_kinds(text))
        yield _Matrix("attention", "mamba mixer", 3 * columns * count_of(text.get("mamba_head_dim")), layers)
