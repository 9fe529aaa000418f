"""Deriving a model's record from its `config.json`. What the config does not plainly state is left out."""

from __future__ import annotations

import math
from typing import Any

from ...checkpoints.record import Model
from .quantization import Format, read_format
from .spellings import SPELLINGS

Config = dict[str, Any]
_LARGEST_SIZE = 10**9
_FEATURE_SIZES = ("window", "draft-layers", "draft-block")
_HARMLESS = ("positions", *_FEATURE_SIZES)
"""The sizes that an override may change without changing the shape of the weights."""


def derive(name: str, config: Config, quantization_file: Config | None = None) -> Model:
    """A model's record. `quantization_file` is a file such as ModelOpt's `hf_quant_config.json`."""
    text = language_config(config)
    architectures = _list(config, "architectures") or _list(text, "architectures")
    architecture = str(architectures[0]) if architectures else ""
    layers = _size(text, "layers") or len(_list(text, "layers_block_type"))
    experts = _size(text, "experts") if _size(text, "experts") > 1 else 0
    sparse_layers = _sparse_layers(text, layers) if experts else 0
    expert_width = (_size(text, "expert-width") or _size(text, "width")) if experts else 0
    attention = _attention(text)
    is_latent = not {"mla", "dsa", "compressed"}.isdisjoint(attention)
    model = Model(
        name=name,
        architecture=architecture,
        model_type=str(config.get("model_type") or ""),
        layers=layers,
        attention=attention,
        heads=_size(text, "heads"),
        kv_heads=0 if is_latent else _size(text, "kv-heads"),
        linear_heads=_size(text, "linear-heads")
        or _count(_mapping(text, "linear_attn_config").get("num_heads")),
        dense_width=_dense_width(text, experts, layers - sparse_layers),
        experts=experts,
        expert_width=expert_width,
        shared_width=(_size(text, "shared-width") or _size(text, "shared-experts") * expert_width)
        if experts
        else 0,
        positions=_positions(text),
        window=_window(text),
        features=_features(config, text),
        draft_block=_size(text, "draft-block"),
    )
    parameters = _expert_parameters(text, model, sparse_layers) if experts else _dense_parameters(text, model)
    stored = read_format(config, text, quantization_file or {})
    return _with_format(_with_rope(model, text)._replace(parameters=parameters), stored, text)


def overridden(model: Model, changes: Config) -> Model | None:
    """The model after an engine has replaced these keys of its config, or None if that cannot be told."""
    known = SPELLINGS.content
    sizes = {key for size, keys in known.sizes.items() if size not in _HARMLESS for key in keys}
    if not changes.keys().isdisjoint({*sizes, *known.nested, *known.identity}):
        return None
    if not changes.keys().isdisjoint(key for size in _FEATURE_SIZES for key in known.sizes[size]):
        model = model._replace(window=0, features=(), draft_block=0)
    if model.positions:
        model = model._replace(positions=max(model.positions, _positions(changes)))
    return _with_rope(model, changes) if _rope(changes) else model


def language_config(config: Config) -> Config:
    """The language model's part of a config. A multimodal model nests it."""
    nested = (_mapping(config, key) for key in SPELLINGS.content.nested)
    return next(filter(None, nested), config)


def _count(value: Any) -> int:
    return value if type(value) is int and 0 < value < _LARGEST_SIZE else 0


def _size(config: Config, size: str) -> int:
    """A size under the first of its keys that has one."""
    counts = (_count(config.get(key)) for key in SPELLINGS.content.sizes[size])
    return next(filter(None, counts), 0)


def _mapping(config: Config, key: str) -> Config:
    value = config.get(key)
    return value if isinstance(value, dict) else {}


def _list(config: Config, key: str) -> list[Any]:
    value = config.get(key)
    return value if isinstance(value, list) else []


def _attention(text: Config) -> tuple[str, ...]:
    kinds = [kind for kind, key in SPELLINGS.content.attention.items() if text.get(key)]
    # Compressed attention has a sparse indexer too, and sparse attention is built on the latent kind.
    for kind, included in (("compressed", ("dsa", "mla")), ("dsa", ("mla",))):
        if kind in kinds:
            kinds = [other for other in kinds if other not in included]
    return tuple(kinds)


def _window(text: Config) -> int:
    """The sliding window, if some layer has one. Many configs state a size that they do not use."""
    kinds = _list(text, "layer_types")
    is_unused = text.get("use_sliding_window") is False or (kinds and "sliding_attention" not in kinds)
    return 0 if is_unused else _size(text, "window")


def _features(config: Config, text: Config) -> tuple[str, ...]:
    """What the config plainly shows. A feature that is left out is not known to be absent."""
    stated = config | text
    draft_layers = [stated.get(key) for key in SPELLINGS.content.sizes["draft-layers"]]
    shown = {
        "sinks": stated.get("model_type") == "gpt_oss" or stated.get("add_swa_attention_sink_bias") is True,
        "vision": bool(_mapping(config, "vision_config")),
        "image-prefix": stated.get("use_bidirectional_attention") == "vision",
        "mtp": any(map(_count, draft_layers)),
        "no-mtp": 0 in draft_layers and not any(draft_layers),
    }
    return tuple(feature for feature, is_shown in shown.items() if is_shown)


def _positions(text: Config) -> int:
    """The longest context that the config states. Engines choose among several keys, and none takes more."""
    return max(_count(text.get(key)) for key in SPELLINGS.content.sizes["positions"])


def _rope(text: Config) -> Config:
    return _mapping(text, "rope_scaling") or _mapping(text, "rope_parameters")


def _with_rope(model: Model, text: Config) -> Model:
    rope = _rope(text)
    if any(isinstance(part, dict) and part.get("factor") for part in rope.values()):
        return model._replace(positions=0)  # the scaling differs by layer
    factor = rope.get("factor")
    if not isinstance(factor, int | float) or not 1 < factor < _LARGEST_SIZE:
        return model
    return model._replace(
        rope_type=str(rope.get("rope_type") or rope.get("type") or ""),
        rope_factor=factor,
        rope_original=_count(rope.get("original_max_position_embeddings")),
    )


def _layer_kinds(text: Config) -> list[Any]:
    """For a hybrid model whose layers each hold one mixer or one feed-forward part, which each holds."""
    pattern = text.get("hybrid_override_pattern")
    return list(pattern) if isinstance(pattern, str) else _list(text, "layers_block_type")


def _sparse_layers(text: Config, layers: int) -> int:
    """How many layers have routed experts, at the least."""
    if kinds := _layer_kinds(text) or _list(text, "mlp_layer_types"):
        return sum(kind in ("E", "moe", "sparse") for kind in kinds)
    if flags := _list(text, "moe_layer_freq"):
        return sum(map(bool, flags))
    if isinstance(listed := text.get("moe_layers_enum"), str):
        return len(listed.split(","))
    if listed := _list(text, "moe_layers"):
        return len(listed)
    dense = _size(text, "leading-dense-layers") + len(_list(text, "mlp_only_layers"))
    return max(layers - dense, 0) // (_size(text, "sparse-step") or 1)


def _dense_width(text: Config, experts: int, other_layers: int) -> int:
    if kinds := _layer_kinds(text):
        return _size(text, "width") if "-" in kinds or "mlp" in kinds else 0
    if experts and other_layers < 1:
        return 0
    return _size(text, "dense-width") or _size(text, "width")


def _matrices(text: Config) -> int:
    """The matrices of a feed-forward part: three if its activation is gated, or else two."""
    activation = text.get("mlp_hidden_act") or text.get("hidden_act")
    if activation is None and "n_routed_experts" in text:  # DeepSeek's kind of config defaults to silu
        return 3
    return 3 if activation in SPELLINGS.content.gated else 2


def _expert_parameters(text: Config, model: Model, sparse_layers: int) -> int:
    inputs = _size(text, "expert-input") or _size(text, "hidden")
    return sparse_layers * model.experts * _matrices(text) * inputs * model.expert_width


def _dense_parameters(text: Config, model: Model) -> int:
    """The feed-forward matrices, and those of attention where every layer has the plain kind."""
    if _layer_kinds(text):
        return 0
    hidden = _size(text, "hidden")
    columns = _matrices(text) * model.dense_width
    if model.heads and not model.attention:
        head_width = _size(text, "head-width") or hidden // model.heads
        columns += 2 * head_width * (model.heads + model.kv_heads)
    return model.layers * hidden * columns


def _with_format(model: Model, stored: Format, text: Config) -> Model:
    """Add how the weights are stored: their narrowest width, and which parts are scaled in blocks."""
    bits = stored.bits
    if model.experts and stored.name.startswith("int"):  # kernels for experts may regroup AWQ's weights
        stored = stored._replace(block=())
    expert_type = text.get("expert_dtype") or SPELLINGS.content.expert_types.get(model.architecture)
    has_narrow_experts = model.experts and "4" in str(expert_type)
    if has_narrow_experts:
        bits = min(bits, 4)
    widths = {"dense": model.dense_width, "experts": model.expert_width, "shared": model.shared_width}
    blocked = tuple(
        part
        for part, width in widths.items()
        if stored.block and width and part not in stored.spared and not (part == "experts" and bits < 8)
    )
    return model._replace(
        quantization=stored.name,
        quant_method=stored.method,
        bits=bits,
        block=math.lcm(*stored.block) if stored.block else 0,
        blocked=blocked,
    )
