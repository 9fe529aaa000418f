"""The form of a factored file: short lists on one line, and a block that both roles have written once."""

from __future__ import annotations

from dataclasses import replace

from ...compile.load.selectors import OVERRIDE
from ...files.write.written import Written
from ...model.tree import KeyPath
from .comments import pooled

_WORTH_AN_ANCHOR = 5
"""The fewest values that an anchor stands for."""
_LIST_WIDTH = 70


def bare(value: Written) -> Written:
    """Without blank lines, anchors or the brackets of mappings, which suited the old file only."""
    if value.above or value.below or value.anchor or value.merged:
        above, below = _trimmed(value.above), _trimmed(value.below)
        value = replace(value, above=above, below=below, anchor="", merged=None)
    if value.is_map:
        return replace(value, value={key: bare(child) for key, child in value.entries.items()}, opener="")
    if not value.is_list:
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
        file = file.holding({key: block.under([""]) if index else block for index, (key, block) in blocks})
    return replace(file, above=(*file.above, "") if file.above else ())


def with_anchors(file: Written) -> Written:
    """Where prefill and decode have the very same block, it is written once.

    The anchor and its alias are in one variant, so an edit to a variant never reaches another.
    """
    if "base" not in file.entries:
        return _with_anchors(file, "both-roles")
    return file.holding(
        {
            key: _with_anchors(block, "both-roles" if key == "base" else key.removeprefix(OVERRIDE))
            for key, block in file.entries.items()
        }
    )


def _with_anchors(block: Written, prefix: str) -> Written:
    for subject, *paths in _role_pairs(block):
        prefill, decode = (block.get(*path) for path in paths)
        if (
            prefill
            and decode
            and len(prefill.entries) >= _WORTH_AN_ANCHOR
            and prefill.identity == decode.identity
        ):
            shared = pooled([prefill.uncommented(), decode.uncommented()]).value
            for path, role in zip(paths, (prefill, decode), strict=True):
                block = block.put(path, replace(role, value=shared, anchor=f"{prefix}-{subject}"))
    return block


def _role_pairs(block: Written) -> list[tuple[str, KeyPath, KeyPath]]:
    """Where prefill and decode keep their variables and arguments, in either layout."""
    backend = block.get("backend") or Written({})
    configs = [key for key in backend.entries if str(key).endswith("_config")]
    return [
        ("env", ("backend", "prefill_environment"), ("backend", "decode_environment")),
        *(("args", ("backend", key, "prefill"), ("backend", key, "decode")) for key in configs),
        *((key, ("roles", "prefill", key), ("roles", "decode", key)) for key in ("env", "args")),
    ]
