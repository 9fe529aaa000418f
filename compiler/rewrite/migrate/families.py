"""Which of an entry's recipes go in one bundle."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ...files.write.written import Written
from ...model.tree import KeyPath
from .bundles import is_nearly_all
from .facts import MIGRATION
from .traits import Traits

_LEAST_SAVING = 0.1
"""The share of a bundle's lines that dividing it has to save."""


class Sibling(NamedTuple):
    path: str
    traits: Traits
    values: Mapping[KeyPath, str]
    """The identity of each leaf."""
    nulls: frozenset[KeyPath]


class Family(NamedTuple):
    words: tuple[str, ...]
    """What sets it apart from the entry's other families."""
    paths: list[str]


def sibling(path: str, traits: Traits, recipe: Written) -> Sibling:
    leaves = dict(recipe.leaves())
    nulls = frozenset(key for key, leaf in leaves.items() if leaf.value is None)
    return Sibling(path, traits, {key: leaf.identity for key, leaf in leaves.items()}, nulls)


def families(siblings: Sequence[Sibling], words: tuple[str, ...] = ()) -> list[Family]:
    """One family, unless a trait such as speculation divides the recipes into two that are more alike."""
    best, lines = None, (1 - _LEAST_SAVING) * _bundle_lines(siblings)
    for trait in MIGRATION.content.families:
        parts: dict[str, list[Sibling]] = {}
        for member in siblings:
            parts.setdefault(member.traits.get(trait) or "other", []).append(member)
        if len(parts) > 1 and (total := sum(map(_bundle_lines, parts.values()))) < lines:
            best, lines = parts, total
    if best:
        return [family for word, part in best.items() for family in families(part, (*words, word))]
    return [Family(words, [member.path for member in part]) for part in _by_nulls(siblings)]


def _by_nulls(siblings: Sequence[Sibling]) -> list[Sequence[Sibling]]:
    """Divide recipes so that the nulls of each part can stand in its `base`. The largest part is first.

    In an override, a null would delete its key. So `base` must hold it, and every recipe without that null
    must set the key to something else.
    """
    counts = Counter(path for member in siblings for path in member.nulls)
    for path, count in counts.items():
        having = [member for member in siblings if path in member.nulls]
        others = [member for member in siblings if path not in member.nulls]
        is_replaced = all(path in _with_parents(member.values) for member in others)
        if not (is_nearly_all(count, len(siblings)) and is_replaced):
            return sorted([*_by_nulls(having), *_by_nulls(others)], key=len, reverse=True)
    return [siblings]


def _bundle_lines(siblings: Sequence[Sibling]) -> int:
    """About how long the recipes would be as bundles."""
    lines = 0
    for part in _by_nulls(siblings):
        keys = Counter(path for member in part for path in member.values)
        values = Counter(value for member in part for value in member.values.items())
        base = {
            value
            for value, count in values.items()
            if keys[value[0]] == len(part) and is_nearly_all(count, len(part))
        }
        for block in (base, *(member.values.items() - base for member in part)):
            lines += len(_with_parents(path for path, _ in block))
    return lines


def _with_parents(paths: Iterable[KeyPath]) -> set[KeyPath]:
    leaves = set(paths)
    parents = {path[:-1] for path in leaves}
    return leaves | {parent[:depth] for parent in parents for depth in range(1, len(parent) + 1)}
