"""Folding sibling recipes into one bundle: a `base`, and an override with what each does differently."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..diagnostics import printable
from ..load.recipes import OVERRIDE
from ..model.tree import Node, merge
from ..model.values import same
from .comments import pooled, unsaid, usual, wording
from .written import Written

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
    header, footer = usual([each.above for each in members]), usual([each.below for each in members])
    base = _base([each.uncommented().drop(("name",)) for each in members])
    file = {"base": base}
    first_said: dict[tuple[str, ...], str] = {}
    for name, recipe in recipes.items():
        override = _override(base, recipe.uncommented())
        if not all(_gives(base, override, recipe, stack) for stack in lower):
            return None
        own = tuple(
            line for each in (recipe.above, recipe.below) if each not in (header, footer) for line in each
        )
        if len(own) > _SHORT_COMMENT and first_said.setdefault(own, name) != name:
            own = (f"# The comment over {OVERRIDE}{first_said[own]} applies here too.",)
        file[OVERRIDE + name] = override.under(own)
    return Written(file, above=header, below=footer)


def _gives(base: Written, override: Written, recipe: Written, lower: Node) -> bool:
    """Over no fragments, `_override` is right by construction. A fragment's mappings can get in its way."""
    keys = [key for key in lower.entries if key in recipe.entries]
    under, over, wanted = (
        lower.giving({key: each.entries[key].plain for key in keys if key in each.entries})
        for each in (base, override, recipe)
    )
    return same(merge(merge(lower, under), over, null_deletes=True).plain, merge(lower, wanted).plain)


def _for_base(values: Sequence[Written]) -> Written:
    """Comments that differ from recipe to recipe are about the recipes, and are left to their overrides."""
    remarks = [each.remarks for each in values]
    if len(set(map(wording, filter(None, remarks)))) > _MOST_POOLED:
        common = usual(remarks)
        values = [each if each.remarks == common else each.uncommented() for each in values]
    return pooled(values)


def _base(mappings: Sequence[Written]) -> Written:
    """The keys that all the mappings have, where nearly all give one value."""
    entries = {}
    for key in mappings[0].entries:
        values = [each.entries[key] for each in mappings if key in each.entries]
        if len(values) == len(mappings) and (shared := _shared(values)):
            entries[key] = shared
    common = usual([each.remarks for each in mappings])
    model = next((each for each in mappings if each.remarks == common), mappings[0].uncommented())
    return model.holding(entries)


def _shared(values: Sequence[Written]) -> Written | None:
    """What `base` should have for one key, if anything."""
    if nulls := [each for each in values if each.value is None]:
        return pooled(nulls)  # an override cannot set a null; it would delete the key
    if all(each.is_map for each in values):
        shared = _base(values)
        return shared if shared.entries or not any(each.entries for each in values) else None
    identity, count = Counter(each.identity for each in values).most_common(1)[0]
    equal = [each for each in values if each.identity == identity]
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
