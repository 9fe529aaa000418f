"""How a checkpoint stores its weights, from the quantization configs that publishers' tools write."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from .spellings import SPELLINGS

_UNQUANTIZED_BITS = 16
"""Engines load a 32-bit checkpoint at 16 bits."""


class Format(NamedTuple):
    name: str
    bits: int
    """The narrowest weight; 0 if the config does not tell."""
    block: tuple[int, ...] = ()
    """The sides of a scale block, for block-wise FP8; or the length of an AWQ group."""
    spared: frozenset[str] = frozenset()
    """The feed-forward parts of which some module is left unquantized."""
    method: str = ""
    """The config's `quant_method`."""


def read_format(config: dict[str, Any], text: dict[str, Any], quantization_file: dict[str, Any]) -> Format:
    """`text` is the language model's part of `config`."""
    candidates = (
        config.get("quantization_config"),
        text.get("quantization_config"),
        config.get("compression_config"),
        quantization_file.get("quantization", quantization_file),
    )
    sections = [section for section in candidates if section and isinstance(section, dict)]
    if not sections:
        return Format("none", _UNQUANTIZED_BITS)
    main = sections[0]
    method = str(main.get("quant_method") or "").lower()
    formats = [stated for section in sections for stated in _weight_formats(section)]
    bits, name = min(formats, key=lambda stated: stated[0], default=(0, method or "unknown"))
    block = _block(method, main)
    if isinstance(block, list) and all(type(side) is int and 0 < side < 2**16 for side in block):
        return Format(name, bits, tuple(block[:2]), _spared(main), method)
    return Format(name, bits, method=method)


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


def _weight_formats(section: dict[str, Any]) -> Iterator[tuple[int, str]]:
    """The bits and the name of every format that a section, or one nested in it, gives to weights."""
    known = SPELLINGS.content
    for key, value in section.items():
        if re.search(known.not_weights, key):
            continue
        if key in known.format_keys and isinstance(value, str):
            for pattern, (bits, name) in known.formats.items():
                if re.search(pattern, value.lower()):
                    yield bits, name
                    break
        elif key in known.bits_keys and type(value) is int and 0 < value <= _UNQUANTIZED_BITS:
            if section.get("type") != "float":
                yield value, f"int{value}"
            elif value == 4:
                yield value, "nvfp4" if section.get("group_size") == 16 else "mxfp4"
            else:
                yield value, f"fp{value}"
        elif key == "load_in_4bit" and value:
            yield 4, "int4"
        elif isinstance(value, dict):
            yield from _weight_formats(value)


def _spared(section: dict[str, Any]) -> frozenset[str]:
    known = SPELLINGS.content
    lists = [section.get(key) for key in known.spared_keys]
    modules = [str(module) for listed in lists if isinstance(listed, list) for module in listed]
    if any(module.startswith("re:") and not re.search(known.outside_parts, module) for module in modules):
        return frozenset(known.parts)  # such a pattern may reach any of them
    return frozenset(
        part
        for part, pattern in known.parts.items()
        if any(re.search(pattern, module) and not re.search(known.not_language, module) for module in modules)
    )
