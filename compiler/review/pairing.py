"""Finding the old self of a point whose id changed, so that no change hides behind a new name."""

from __future__ import annotations

from collections.abc import Callable, Hashable

from ..model.point import key_of
from ..model.tree import drop
from ..model.values import canonical, grouped
from .sides import Side, Version

Pair = tuple[Version, Version]


def renamed(gone: list[Version], come: list[Version], old: Side, new: Side) -> list[Pair]:
    """Pair the points that only the old side has with those that only the new side has.

    Each function below gives what a point keeps through one kind of renaming. The surest is tried first.
    """
    one_sided = {*map(key_of, old.versions)} ^ {*map(key_of, new.versions)}
    lasting = {version.curve for id, version in new.versions.items() if id in old.versions}

    def relabelled(version: Version) -> Hashable:
        return version.key, version.scenario, _field(version, "srt-recipe"), _field(version, "conc")

    def with_other_concurrencies(version: Version) -> Hashable:
        """Where a point of its curve lasts, that one shows what changed, and this one is simply new."""
        return version.curve if _has_a_list(version) or version.curve not in lasting else None

    def with_other_concurrencies_on_its_recipe(version: Version) -> Hashable:
        return with_other_concurrencies(version) and (version.curve, _field(version, "srt-recipe"))

    def with_both(version: Version) -> Hashable:
        row = version.key, _field(version, "isl"), _field(version, "srt-recipe")
        return with_other_concurrencies(version) and row

    def under_another_key(version: Version) -> Hashable:
        return (version.name, _field(version, "srt-recipe")) if version.key in one_sided else None

    def in_another_file(version: Version) -> Hashable:
        return version.name if version.key in one_sided else None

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
        paired = {version for pair in pairs for version in pair}
        gone = [version for version in gone if version not in paired]
        come = [version for version in come if version not in paired]
        pairs += _match(gone, come, identity)
    return pairs


def _under_another_name(version: Version) -> Hashable:
    return _field(version, "srt-recipe"), _field(version, "sweep")


def _with_the_same_values(version: Version) -> Hashable:
    return canonical(drop(version.recipe, ["name"]).plain)


def _match(gone: list[Version], come: list[Version], identity: Callable[[Version], Hashable]) -> list[Pair]:
    """Points of one identity are paired in matrix order. An identity of None matches nothing."""
    waiting = grouped(gone, identity)
    waiting.pop(None, None)
    return [(earlier.pop(0), version) for version in come if (earlier := waiting.get(identity(version)))]


def _field(version: Version, name: str) -> str:
    return canonical(version.matrix.read(name))


def _has_a_list(version: Version) -> bool:
    """Whether it is a multi-node fixed-sequence point, which runs all its row's concurrencies."""
    return bool(version.matrix.get("prefill") and version.matrix.get("isl"))
