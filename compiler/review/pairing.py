"""Finding the old self of a point whose id changed, so that no change hides behind a new name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable

from ..model.tree import drop
from ..model.values import canonical
from .sides import Side, Version

Pair = tuple[Version, Version]


def renamed(gone: list[Version], come: list[Version], old: Side, new: Side) -> list[Pair]:
    old_keys, new_keys = ({each.key for each in side.versions.values()} for side in (old, new))
    lasting = {each.curve for id, each in new.versions.items() if id in old.versions}

    def relabelled(each: Version) -> Hashable:
        return each.key, each.scenario, _field(each, "srt-recipe"), _field(each, "conc")

    def with_other_concurrencies(each: Version) -> Hashable:
        """Where a point of its curve lasts, that one shows what changed, and this one is simply new."""
        return each.curve if _has_a_list(each) or each.curve not in lasting else None

    def with_other_concurrencies_on_its_recipe(each: Version) -> Hashable:
        return with_other_concurrencies(each) and (each.curve, _field(each, "srt-recipe"))

    def with_both(each: Version) -> Hashable:
        return with_other_concurrencies(each) and (each.key, _field(each, "isl"), _field(each, "srt-recipe"))

    def under_another_key(each: Version) -> Hashable:
        is_whole_entry = (each.key in old_keys) != (each.key in new_keys)
        return (each.name, _field(each, "srt-recipe")) if is_whole_entry else None

    def in_another_file(each: Version) -> Hashable:
        is_whole_file = (each.key in old_keys) != (each.key in new_keys)
        return each.name if is_whole_file else None

    identities: list[Callable[[Version], Hashable]] = [
        relabelled,
        with_other_concurrencies_on_its_recipe,
        with_other_concurrencies,
        with_both,
        under_another_key,
    ]
    if any(version.is_plain for version in gone + come):
        identities = [_under_another_name, _with_the_same_values, in_another_file]
    pairs: list[Pair] = []
    for identity in identities:
        paired = {each for pair in pairs for each in pair}
        pairs += _match([e for e in gone if e not in paired], [e for e in come if e not in paired], identity)
    return pairs


def _under_another_name(version: Version) -> Hashable:
    return _field(version, "srt-recipe"), _field(version, "sweep")


def _with_the_same_values(version: Version) -> Hashable:
    return canonical(drop(version.recipe, ["name"]).plain)


def _match(gone: list[Version], come: list[Version], identity: Callable[[Version], Hashable]) -> list[Pair]:
    """Points of one identity are paired in matrix order. An identity of None matches nothing."""
    waiting: dict[Hashable, list[Version]] = defaultdict(list)
    for each in gone:
        waiting[identity(each)].append(each)
    waiting.pop(None, None)
    return [(earlier.pop(0), each) for each in come if (earlier := waiting.get(identity(each)))]


def _field(version: Version, name: str) -> str:
    return canonical(version.matrix.read(name))


def _has_a_list(version: Version) -> bool:
    """Whether it is a multi-node fixed-sequence point, which runs all its row's concurrencies."""
    return bool(version.matrix.get("prefill") and version.matrix.get("isl"))
