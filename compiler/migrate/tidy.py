"""The form of a factored file: short lists on one line, and what two roles repeat written once."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ..load.recipes import OVERRIDE
from ..model.tree import KeyPath
from .bundles import lines, pooled
from .written import Written

_WORTH_AN_ANCHOR = 4
"""The fewest lines that an anchor stands for."""
_LIST_WIDTH = 70


def bare(value: Written) -> Written:
    """Without blank lines, anchors or the brackets of mappings, which suited the old file only."""
    value = replace(value, above=_trimmed(value.above), below=_trimmed(value.below), anchor="", merged=None)
    if value.is_map:
        return replace(value, value={key: bare(child) for key, child in value.entries.items()}, opener="")
    if type(value.value) is not list:
        return value
    items = [bare(item) for item in value.items]
    is_flat = all(type(item.value) not in (dict, list) and not item.remarks for item in items)
    is_short = all(type(item.value) is int for item in items) or len(repr(value.plain)) <= _LIST_WIDTH
    return replace(value, value=items, opener="[" if is_flat and is_short else "", indented=True)


def _trimmed(comments: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(line.lstrip() for line in comments if line)


def spaced(file: Written) -> Written:
    """With a blank line under the header and between the blocks of a bundle."""
    if "base" in file.entries:
        blocks = enumerate(file.entries.items())
        file = file.holding({key: each.under([""]) if index else each for index, (key, each) in blocks})
    return replace(file, above=(*file.above, "") if file.above else ())


def with_anchors(file: Written) -> Written:
    """Prefill and decode share what they repeat, through an anchor of their own block."""
    if "base" not in file.entries:
        return _roles_shared(file, "common")
    owners = {key: "common" if key == "base" else key.removeprefix(OVERRIDE) for key in file.entries}
    return file.holding({key: _roles_shared(block, owners[key]) for key, block in file.entries.items()})


def _role_pairs(block: Written) -> list[tuple[str, KeyPath, KeyPath]]:
    """Where prefill and decode keep their variables and arguments, in either layout."""
    configs = [
        key for key in block.entries.get("backend", Written(None)).entries if str(key).endswith("_config")
    ]
    return [
        ("env", ("backend", "prefill_environment"), ("backend", "decode_environment")),
        *(("args", ("backend", key, "prefill"), ("backend", key, "decode")) for key in configs),
        *((key, ("roles", "prefill", key), ("roles", "decode", key)) for key in ("env", "args")),
    ]


def _roles_shared(block: Written, owner: str) -> Written:
    for subject, *paths in _role_pairs(block):
        prefill, decode = (block.get(*path) for path in paths)
        if prefill is None or decode is None:
            continue
        common: dict[Any, Written] = {
            key: pooled([value, decode.entries[key]])
            for key, value in prefill.entries.items()
            if key in decode.entries and decode.entries[key].identity == value.identity
        }
        shared = Written(common)
        if lines(shared) <= _WORTH_AN_ANCHOR:
            continue
        shared = replace(shared, anchor=f"{owner}-{subject}")
        for path, role in zip(paths, (prefill, decode), strict=True):
            whole = role.identity == shared.identity
            role = (
                replace(role, value=common, anchor=shared.anchor) if whole else replace(role, merged=shared)
            )
            block = block.put(path, role)
    return block
