"""Deriving a model's record from its `config.json`. What the config does not plainly state is left out."""

from __future__ import annotations

import math

from ...checkpoints.record import Model
from .quantization import Format, read_format
from .sizes import LARGEST_SIZE, Config, count_of, layer_kinds, list_in, mapping_in, size_in
from .spellings import SPELLINGS
from .weights import weights_of

_FEATURE_SIZES = ("window", "draft-layers", "draft-block")
_HARMLESS = ("positions", *_FEATURE_SIZES)
"""The sizes that an override may change without changing the shape of the weights."""


def derive(name: str, config: Config, quantization_file: Config | None = None) -> Model:
    """A model's record. `quantization_file` is a file such as ModelOpt's `hf_quant_config.json`."""
    text = language_config(config)
    architectures = list_in(config, "architectures") or list_in(text, "architectures")
    architecture = str(architectures[0]) if architectures else ""
    layers = size_in(text, "layers") or len(list_in(text, "layers_block_type"))
    experts = size_in(text, "experts") if size_in(text, "experts") > 1 else 0
    sparse_layers = _sparse_layers(text, layers) if experts else 0
    expert_width = (size_in(text, "expert-width") or size_in(text, "width")) if experts else 0
    attention = _attention(text)
    is_latent = not {"mla", "dsa", "compressed"}.isdisjoint(attention)
    model = Model(
        name=name,
        architecture=architecture,
        model_type=str(config.get("model_type") or ""),
        layers=layers,
        attention=attention,
        heads=size_in(text, "heads"),
        kv_heads=0 if is_latent else size_in(text, "kv-heads"),
        linear_heads=size_in(text, "linear-heads")
        or count_of(mapping_in(text, "linear_attn_config").get("num_heads")),
        linear_key_heads=size_in(text, "linear-key-heads"),
        dense_width=_dense_width(text, experts, layers - sparse_layers),
        experts=experts,
        expert_width=expert_width,
        shared_width=(size_in(text, "shared-width") or size_in(text, "shared-experts") * expert_width)
        if experts
        else 0,
        positions=_positions(text),
        window=_window(text),
        features=_features(config, text),
        draft_block=size_in(text, "draft-block"),
    )
    stored = read_format(config, text, quantization_file or {}, architecture)
    model = _with_format(_with_rope(model, text), stored)
    return model._replace(weights=weights_of(model, config, text, sparse_layers, stored))


def overridden(model: Model, changes: Config) -> Model | None:
    """The model after an engine has replaced these keys of its config, or None if that cannot be told."""
    known = SPELLINGS.content
    sizes = {key for size, keys in known.sizes.items() if size not in _HARMLESS for key in keys}
    if not changes.keys().isdisjoint({*sizes, *known.nested, *known.identity}):
        return None
    if not changes.keys().isdisjoint(key for size in _FEATURE_SIZES for key in known.sizes[size]):
        kept = tuple(feature for feature in model.features if "mtp" not in feature)
        model = model._replace(window=0, features=kept, draft_block=0)
    if model.positions:
        model = model._replace(positions=max(model.positions, _positions(changes)))
    return _with_rope(model, changes) if _rope(changes) else model


def language_config(config: Config) -> Config:
    """The language model's part of a config. A multimodal model nests it."""
    nested = (mapping_in(config, key) for key in SPELLINGS.content.nested)
    return next(filter(None, nested), config)


def _attention(text: Config) -> tuple[str, ...]:
    kinds = [kind for kind, keys in SPELLINGS.content.attention.items() if any(map(text.get, keys))]
    # Compressed attention has a sparse indexer too, and sparse attention is built on the latent kind.
    for kind, included in (("compressed", ("dsa", "mla")), ("dsa", ("mla",))):
        if kind in kinds:
            kinds = [other for other in kinds if other not in included]
    return tuple(kinds)


def _window(text: Config) -> int:
    """The sliding window, if some layer has one. Many configs state a size that they do not use."""
    kinds = list_in(text, "layer_types")
    is_unused = text.get("use_sliding_window") is False or (kinds and "sliding_attention" not in kinds)
    return 0 if is_unused else size_in(text, "window")


def _features(config: Config, text: Config) -> tuple[str, ...]:
    """What the config plainly shows. A feature that is left out is not known to be absent."""
    stated = config | text
    draft_layers = [stated.get(key) for key in SPELLINGS.content.sizes["draft-layers"]]
    shown = {
        "sinks": stated.get("model_type") == "gpt_oss" or stated.get("add_swa_attention_sink_bias") is True,
        "vision": bool(mapping_in(config, "vision_config")),
        "image-prefix": stated.get("use_bidirectional_attention") == "vision",
        "bfloat16": (stated.get("dtype") or stated.get("torch_dtype")) == "bfloat16",
        "float32-states": (stated.get("mamba_ssm_dtype") or stated.get("mamba_ssm_cache_dtype")) == "float32",
        "shared-index": count_of(stated.get("index_topk_freq")) > 1,
        "mtp": any(map(count_of, draft_layers)),
        "no-mtp": 0 in draft_layers and not any(draft_layers),
    }
    return tuple(feature for feature, is_shown in shown.items() if is_shown)


def _positions(text: Config) -> int:
    """The longest context that the config states. Engines choose among several keys, and none takes more."""
    return max(count_of(text.get(key)) for key in SPELLINGS.content.sizes["positions"])


def _rope(text: Config) -> Config:
    return mapping_in(text, "rope_scaling") or mapping_in(text, "rope_parameters")


def _with_rope(model: Model, text: Config) -> Model:
    rope = _rope(text)
    if any(isinstance(part, dict) and part.get("factor") for part in rope.values()):
        return model._replace(positions=0)  # the scaling differs by layer
    factor = rope.get("factor")
    if not isinstance(factor, int | float) or not 1 < factor < LARGEST_SIZE:
        return model
    return model._replace(
        rope_type=str(rope.get("rope_type") or rope.get("type") or ""),
        rope_factor=factor,
        rope_original=count_of(rope.get("original_max_position_embeddings")),
    )


def _sparse_layers(text: Config, layers: int) -> int:
    """How many layers have routed experts, at the least."""
    if kinds := layer_kinds(text) or list_in(text, "mlp_layer_types"):
        return sum(kind in ("E", "moe", "sparse") for kind in kinds)
    if flags := list_in(text, "moe_layer_freq"):
        return sum(map(bool, flags))
    if isinstance(listed := text.get("moe_layers_enum"), str):
        return len(listed.split(","))
    if listed := list_in(text, "moe_layers"):
        return len(listed)
    dense = size_in(text, "leading-dense-layers") + len(list_in(text, "mlp_only_layers"))
    return max(layers - dense, 0) // (size_in(text, "sparse-step") or 1)


def _dense_width(text: Config, experts: int, other_layers: int) -> int:
    if kinds := layer_kinds(text):
        return size_in(text, "width") if "-" in kinds or "mlp" in kinds else 0
    if experts and other_layers < 1:
        return 0
    return size_in(text, "dense-width") or size_in(text, "width")


def _with_format(model: Model, stored: Format) -> Model:
    """Add how the weights are stored: their narrowest width, and which parts are scaled in blocks."""
    bits = stored.expert_bits if model.experts else stored.bits
    if model.experts and stored.name.startswith("int"):  # kernels for experts may regroup AWQ's weights
        stored = stored._replace(block=())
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
