"""Folding sibling recipes into one bundle: a `base`, and an override with what each does differently."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..load.recipes import OVERRIDE
from ..model.tree import Node, merge
from ..model.values import same
from .written import Written

_SHORT_COMMENT = 4
"""The most lines of a comment that is repeated, and not referred to."""
_MOST_POOLED = 2
"""The most comments that are stacked over one value of `base`."""
_DELETION_COST = 3
"""A null that deletes is one line, but harder to read than one that sets a value."""


def bundle(recipes: Mapping[str, Written], lower: Sequence[Node]) -> Written | None:
    """One file whose `override_<name>` gives each recipe, or None if no bundle can.

    `lower` holds each stack of fragments that lies under the recipes.
    """
    members = list(recipes.values())
    header, footer = _usual([each.above for each in members]), _usual([each.below for each in members])
    base = _base([each.uncommented().drop(("name",)) for each in members], lower)
    file = {"base": base}
    first_said: dict[tuple[str, ...], str] = {}
    for name, recipe in recipes.items():
        override = _override(base, recipe.uncommented())
        if not all(_gives(base, override, recipe, each) for each in lower):
            return None
        own = tuple(
            line for each in (recipe.above, recipe.below) if each not in (header, footer) for line in each
        )
        if len(own) > _SHORT_COMMENT and first_said.setdefault(own, name) != name:
            own = (f"# The comment over {OVERRIDE}{first_said[own]} applies here too.",)
        file[OVERRIDE + name] = override.under(own)
    return Written(file, above=header, below=footer)


def _usual(comments: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
    """The comment that half or more of the recipes have in one place, if any do."""
    for comment, count in Counter(filter(None, comments)).most_common(1):
        return comment if count > 1 and 2 * count >= len(comments) else ()
    return ()


def _gives(base: Written, override: Written, recipe: Written, lower: Node) -> bool:
    folded = merge(merge(lower, lower.giving(base.plain)), lower.giving(override.plain), null_deletes=True)
    return same(folded.plain, merge(lower, lower.giving(recipe.plain)).plain)


def lines(value: Written) -> int:
    """The lines that a key with this value takes."""
    return 1 + sum(map(lines, value.entries.values()))


def pooled(values: Sequence[Written]) -> Written:
    """One of several equal values, with the comments of all, less any that a longer one takes in."""
    remarks = {_wording(each.remarks): each for each in reversed(values)}
    first, *others = (
        each for text, each in reversed(remarks.items()) if sum(text in other for other in remarks) == 1
    )
    if first.is_map:
        first = first.holding({key: pooled([each.entries[key] for each in values]) for key in first.entries})
    elif first.items:
        first = first.holding([pooled(items) for items in zip(*(each.items for each in values), strict=True)])
    return replace(first, above=(*first.above, *(line for each in others for line in each.remarks)))


def _wording(comment: Iterable[str]) -> str:
    """A comment's words, spaced so that `in` finds whole words only."""
    return " ".join(["", *(word for line in comment for word in line.lower().split() if word != "#"), ""])


def _for_base(values: Sequence[Written]) -> Written:
    """Comments that differ from recipe to recipe are about the recipes, and are left to their overrides."""
    remarks = [each.remarks for each in values]
    if len(set(filter(None, remarks))) > _MOST_POOLED:
        values = [each if each.remarks == _usual(remarks) else each.uncommented() for each in values]
    return pooled(values)


def _base(mappings: Sequence[Written], lower: Sequence[Node]) -> Written:
    """What the mappings have in common, or nearly so."""
    entries = {}
    for key in _key_order(mappings):
        values = [each.entries[key] for each in mappings if key in each.entries]
        below = [node for each in lower if (node := each.get(key))]
        if shared := _shared(values, len(mappings) - len(values), below):
            entries[key] = shared
    usual = _usual([each.remarks for each in mappings])
    model = next((each for each in mappings if each.remarks == usual), mappings[0].uncommented())
    return model.holding(entries)


def _shared(values: Sequence[Written], lacking: int, lower: Sequence[Node]) -> Written | None:
    """What `base` should have for one key, if anything. `lacking` recipes do not have the key."""
    if nulls := [each for each in values if each.value is None]:
        return pooled(nulls)  # an override cannot set a null; it would delete the key
    if lacking and lower:
        return None  # to delete the key would delete the fragment's too
    if all(each.is_map for each in values):
        shared = _base(values, lower)
        if not shared.entries and (lacking or any(each.entries for each in values)):
            return None
    else:
        identity, count = Counter(each.identity for each in values).most_common(1)[0]
        equal = [each for each in values if each.identity == identity]
        if count < 2 or 2 * count < len(values) + lacking or equal[0].is_map:
            return None
        shared = _for_base(equal)
    differing = [each for each in values if each.identity != shared.identity]
    cost = lines(shared) + _DELETION_COST * lacking
    cost += sum(lines(_override(shared, each)) if each.is_map and shared.is_map else 1 for each in differing)
    return shared if not lacking or cost < sum(map(lines, values)) else None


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
            entries[key], orphans = value.under(orphans), []
        elif under and not _says(under, value):
            orphans += value.all_remarks()
    entries |= {key: Written(None) for key in base.entries if key not in wanted.entries}
    own = wanted.uncommented() if wanted.remarks == base.remarks else wanted
    return replace(own.holding(entries), below=(*orphans, *own.below))


def _says(base: Written, value: Written) -> bool:
    """Whether `base` has every comment of `value`, perhaps within a longer one."""
    said = _wording(base.all_remarks())
    return all(_wording([line]) in said for line in value.all_remarks())


def _key_order(mappings: Iterable[Written]) -> list[Any]:
    """Every key, each after the one that it follows where it first appears."""
    order: list[Any] = []
    for mapping in mappings:
        at = 0
        for key in mapping.entries:
            if key not in order:
                order.insert(at, key)
            at = order.index(key) + 1
    return order
