"""Folding sibling recipes into one bundle: a `base`, and for each recipe an override with its differences."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...compile.load.selectors import OVERRIDE
from ...files.write.written import Written
from ...model.diagnostics import printable
from ...model.tree import Node, merge
from ...model.values import same
from .comments import pooled, unsaid, usual, wording

_SHORT_COMMENT = 4
"""The most lines of a comment that is repeated, and not referred to."""
_MOST_POOLED = 2
"""The most comments that are stacked over one value of `base`."""


def is_nearly_all(count: int, total: int) -> bool:
    """Whether so many variants share a value that it belongs in `base`: four in five."""
    return 5 * count >= 4 * total


def bundle(recipes: Mapping[str, Written], lower: Sequence[Node]) -> Written | None:
    """One file whose `override_<name>` gives each recipe, or None if no bundle can.

    No override deletes anything. `lower` holds each stack of fragments that lies under the recipes.
    """
    members = list(recipes.values())
    header, footer = usual([member.above for member in members]), usual([member.below for member in members])
    base = _base([member.uncommented().drop(("name",)) for member in members])
    file = {"base": base}
    first_said: dict[tuple[str, ...], str] = {}
    for name, recipe in recipes.items():
        override = _override(base, recipe.uncommented())
        if not all(_gives(base, override, recipe, stack) for stack in lower):
            return None
        own = tuple(
            line
            for comment in (recipe.above, recipe.below)
            if comment not in (header, footer)
            for line in comment
        )
        if len(own) > _SHORT_COMMENT and first_said.setdefault(own, name) != name:
            own = (f"# The comment over {OVERRIDE}{first_said[own]} applies here too.",)
        file[OVERRIDE + name] = override.under(own)
    return Written(file, above=header, below=footer)


def _gives(base: Written, override: Written, recipe: Written, lower: Node) -> bool:
    """Whether `base` and `override`, laid over the fragments `lower`, give what the recipe gave over them.

    Without fragments they always do. With them, a value that replaced a fragment's mapping may now be merged
    into it.
    """
    keys = [key for key in lower.entries if key in recipe.entries]
    under, over, wanted = (
        lower.giving({key: block.entries[key].plain for key in keys if key in block.entries})
        for block in (base, override, recipe)
    )
    return same(merge(merge(lower, under), over, null_deletes=True).plain, merge(lower, wanted).plain)


def _for_base(values: Sequence[Written]) -> Written:
    """One of several equal values, with the comments that belong in `base`.

    Comments that differ from recipe to recipe are about those recipes, so they are left to the overrides.
    """
    remarks = [value.remarks for value in values]
    if len(set(map(wording, filter(None, remarks)))) > _MOST_POOLED:
        common = usual(remarks)
        values = [value if value.remarks == common else value.uncommented() for value in values]
    return pooled(values)


def _base(mappings: Sequence[Written]) -> Written:
    """The keys that all the mappings have, where nearly all give one value."""
    entries = {}
    for key in mappings[0].entries:
        values = [mapping.entries[key] for mapping in mappings if key in mapping.entries]
        if len(values) == len(mappings) and (shared := _shared(values)):
            entries[key] = shared
    common = usual([mapping.remarks for mapping in mappings])
    model = next((mapping for mapping in mappings if mapping.remarks == common), mappings[0].uncommented())
    return model.holding(entries)


def _shared(values: Sequence[Written]) -> Written | None:
    """What `base` should have for one key, if anything."""
    if nulls := [value for value in values if value.value is None]:
        return pooled(nulls)  # an override cannot set a null; it would delete the key
    if all(value.is_map for value in values):
        shared = _base(values)
        return shared if shared.entries or not any(value.entries for value in values) else None
    identity, count = Counter(value.identity for value in values).most_common(1)[0]
    equal = [value for value in values if value.identity == identity]
    return _for_base(equal) if is_nearly_all(count, len(values)) and not equal[0].is_map else None


def _override(base: Written, wanted: Written) -> Written:
    """What turns `base` into `wanted`, with each comment of `wanted` that `base` lacks."""
    entries: dict[Any, Written] = {}
    orphans: list[str] = []
    for key, value in wanted.entries.items():
        under = base.entries.get(key)
        if under and under.is_map and value.is_map:
            value = _override(under, value)
            is_needed = bool(value.entries)
        else:
            is_needed = under is None or under.identity != value.identity
        if is_needed:
            entries[key], orphans = value.under(orphans) if orphans else value, []
        elif under:
            comment = unsaid(value, under)
            heads_mapping = key == next(iter(wanted.entries)) and comment == value.above
            orphans += comment if heads_mapping else _about(key, comment)
    own = wanted.uncommented() if wanted.remarks == base.remarks else wanted
    return replace(own.holding(entries), below=(*orphans, *own.below))


def _about(key: Any, comment: Iterable[str]) -> list[str]:
    """A comment whose key is in `base` names that key, so that it is not read as the next one's."""
    first, *rest = comment or [""]
    text = first.lstrip("# ")
    text = f".{text.removeprefix('On ')}" if re.match(r"On \S+: ", text) else f": {text}"
    return [f"# On {printable(str(key))}{text}", *rest] if first else []
