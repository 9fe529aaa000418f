"""How a checkpoint stores its weights, from the quantization configs that publishers' tools write."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from .spellings import SPELLINGS

UNQUANTIZED_BITS = 16
"""Engines load a 32-bit checkpoint at 16 bits."""
_LONGEST_NAME = 500


class Format(NamedTuple):
    name: str
    bits: int
    """The narrowest weight; 0 if the config does not tell."""
    expert_bits: int
    """The same for routed experts, which some models store in a format of their own."""
    block: tuple[int, ...] = ()
    """The sides of a scale block, for block-wise FP8; or the length of an AWQ group."""
    spared: frozenset[str] = frozenset()
    """The feed-forward parts of which some module is left unquantized."""
    method: str = ""
    """The config's `quant_method`."""
    scale_bits: float = 0
    """What the scales add to each 4-bit weight, at the least."""
    left_out: tuple[str, ...] = ()
    """The names and patterns of the language model's modules that are not quantized."""
    left_out_bits: int = UNQUANTIZED_BITS
    """Their width. What a checkpoint of several formats leaves out may be in another of them."""
    head_bits: int = UNQUANTIZED_BITS
    """The width of the output layer, unless it is left out."""
    embedding_bits: int = UNQUANTIZED_BITS


class _Stated(NamedTuple):
    bits: int
    name: str
    group: Any = None
    """The `group_size` beside it: how many weights share a scale."""


def read_format(
    config: dict[str, Any], text: dict[str, Any], quantization_file: dict[str, Any], architecture: str
) -> Format:
    """`text` is the language model's part of `config`."""
    known = SPELLINGS.content
    candidates = (
        config.get("quantization_config"),
        text.get("quantization_config"),
        config.get("compression_config"),
        quantization_file.get("quantization", quantization_file),
    )
    sections = [section for section in candidates if section and isinstance(section, dict)]
    main = sections[0] if sections else {}
    method = str(main.get("quant_method") or "").lower()
    formats = [stated for section in sections for stated in _weight_formats(section)]
    default = _Stated(0, method or "unknown") if sections else _Stated(UNQUANTIZED_BITS, "none")
    bits, name, _ = min(formats, key=lambda stated: stated.bits, default=default)
    widths = {stated.bits for stated in formats}

    expert_type = text.get("expert_dtype") or main.get("expert_dtype") or known.expert_types.get(architecture)
    has_narrow_experts = "4" in str(expert_type)
    if has_narrow_experts and bits > 4:
        formats.append(_Stated(4, "mxfp4"))
    has_plain_head = not sections or (method in known.plain_head and not main.get("lm_head"))
    stored = Format(
        name,
        bits,
        expert_bits=min(bits, 4) if has_narrow_experts else bits,
        method=method,
        scale_bits=min((_scale_bits(stated) for stated in formats if stated.bits == 4), default=0),
        left_out=tuple(dict.fromkeys(module for section in sections for module in _left_out(section))),
        left_out_bits=8 if sections and (len(widths) > 1 or has_narrow_experts) else UNQUANTIZED_BITS,
        head_bits=UNQUANTIZED_BITS if has_plain_head else bits,
        embedding_bits=bits if any(map(_quantizes_embeddings, sections)) else UNQUANTIZED_BITS,
    )
    block = _block(method, main)
    if isinstance(block, list) and all(type(side) is int and 0 < side < 2**16 for side in block):
        return stored._replace(block=tuple(block[:2]), spared=_spared(main))
    return stored


def _scale_bits(stated: _Stated) -> float:
    """A group of 4-bit floats has an 8-bit scale, and a group of integers one of 16 bits."""
    group = stated.group or SPELLINGS.content.scale_groups.get(stated.name)
    if type(group) is not int or group < 16:
        return 0
    return (16 if stated.name.startswith("int") else 8) / group


def _quantizes_embeddings(section: dict[str, Any]) -> bool:
    """Whether anything but a list of what is left out speaks of them."""
    lists = SPELLINGS.content.spared_keys
    return any("embed" in f"{key}{value}".lower() for key, value in section.items() if key not in lists)


def _left_out(section: dict[str, Any]) -> list[str]:
    known = SPELLINGS.content
    lists = [section.get(key) for key in known.spared_keys]
    modules = [
        str(module)[:_LONGEST_NAME] for listed in lists if isinstance(listed, list) for module in listed
    ]
    return [module for module in modules if "|" in module or not re.search(known.not_language, module)]


def _block(method: str, section: dict[str, Any]) -> Any:
    """The sides of the pieces that share a scale, in the formats whose pieces no shard may cut."""
    if method == "fp8":
        return section.get("weight_block_size")
    if method == "awq":
        return [section.get("group_size")]
    groups = section.get("config_groups")
    if method == "compressed-tensors" and isinstance(groups, dict):
        match list(groups.values()):
            case [{"targets": ["Linear"], "weights": {"type": "float", "num_bits": 8} as weights}]:
                return weights.get("block_structure") if weights.get("strategy") == "block" else None
    return None


def _weight_formats(section: dict[str, Any]) -> Iterator[_Stated]:
    """Every format that a section, or one nested in it, gives to weights."""
    known, group = SPELLINGS.content, section.get("group_size")
    for key, value in section.items():
        if re.search(known.not_weights, key):
            continue
        if key in known.format_keys and isinstance(value, str):
            for pattern, (bits, name) in known.formats.items():
                if re.search(pattern, value.lower()):
                    yield _Stated(bits, name, group)
                    break
        elif key in known.bits_keys and type(value) is int and 0 < value <= UNQUANTIZED_BITS:
            if section.get("type") != "float":
                yield _Stated(value, f"int{value}", group)
            elif value == 4:
                yield _Stated(value, "nvfp4" if group == 16 else "mxfp4", group)
            else:
                yield _Stated(value, f"fp{value}")
        elif key == "load_in_4bit" and value:
            yield _Stated(4, "int4")
        elif isinstance(value, dict):
            yield from _weight_formats(value)


def _spared(section: dict[str, Any]) -> frozenset[str]:
    known = SPELLINGS.content
    modules = _left_out(section)
    if any(module.startswith("re:") and not re.search(known.outside_parts, module) for module in modules):
        return frozenset(known.parts)  # such a pattern may reach any of them
    parts = known.parts.items()
    return frozenset(part for part, pattern in parts if any(re.search(pattern, module) for module in modules))
