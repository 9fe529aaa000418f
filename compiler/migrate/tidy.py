"""The form of a factored file: short lists on one line, and what two roles repeat written once."""

from __future__ import annotations

from dataclasses import replace

from ..load.recipes import OVERRIDE
from ..model.tree import KeyPath
from .bundles import lines, pooled
from .written import Written

_WORTH_AN_ANCHOR = 5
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
    """What prefill and decode repeat is written once, and so is a role's block that overrides repeat."""
    blocks = dict(file.entries) if "base" in file.entries else {"base": file}
    names = _Names()
    for subject, *paths in dict.fromkeys(pair for block in blocks.values() for pair in _role_pairs(block)):
        common = {key: _common(block, paths) for key, block in blocks.items()}
        for key, shared in names.anchored(common, subject).items():
            for path in paths:
                blocks[key] = blocks[key].put(path, _sharing(blocks[key].get(*path) or shared, shared))
        for role, path in zip(("prefill", "decode"), paths, strict=True):
            own = {
                key: each for key, block in blocks.items() if (each := block.get(*path)) and not each.anchor
            }
            for key, anchored in names.anchored(own, f"{role}-{subject}").items():
                blocks[key] = blocks[key].put(path, anchored)
    return file.holding(blocks) if "base" in file.entries else blocks["base"]


class _Names:
    """Names each anchor for the blocks that use it. The writer leaves out one that nothing refers to."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def anchored(self, values: dict[str, Written], subject: str) -> dict[str, Written]:
        users: dict[str, list[str]] = {}
        for key, value in values.items():
            if lines(value) > _WORTH_AN_ANCHOR:
                users.setdefault(value.identity, []).append(key)
        found: dict[str, Written] = {}
        for keys in sorted(users.values(), key=len, reverse=True):
            name = self._name(keys, subject)
            found |= {key: replace(values[key], anchor=name) for key in keys}
        return found

    def _name(self, keys: list[str], subject: str) -> str:
        if "base" in keys:
            return f"common-{subject}"
        first, *others = (key.removeprefix(OVERRIDE).split("-") for key in keys)
        words = [word for word in first if all(word in each for each in others)]
        name = "-".join([*words, subject])
        name = name if words and name not in self._taken else "-".join([*first, subject])
        self._taken.add(name)
        return name


def _role_pairs(block: Written) -> list[tuple[str, KeyPath, KeyPath]]:
    """Where prefill and decode keep their variables and arguments, in either layout."""
    backend = block.get("backend") or Written({})
    configs = [key for key in backend.entries if str(key).endswith("_config")]
    return [
        ("env", ("backend", "prefill_environment"), ("backend", "decode_environment")),
        *(("args", ("backend", key, "prefill"), ("backend", key, "decode")) for key in configs),
        *((key, ("roles", "prefill", key), ("roles", "decode", key)) for key in ("env", "args")),
    ]


def _common(block: Written, paths: list[KeyPath]) -> Written:
    prefill, decode = ((block.get(*path) or Written({})).entries for path in paths)
    equal = [key for key in prefill if key in decode and decode[key].identity == prefill[key].identity]
    return Written({key: pooled([prefill[key], decode[key]]) for key in equal})


def _sharing(role: Written, shared: Written) -> Written:
    if role.identity == shared.identity:
        return replace(role, value=shared.value, anchor=shared.anchor)
    return replace(role, merged=shared)
