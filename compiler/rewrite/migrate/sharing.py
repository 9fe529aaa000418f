"""Shared fragments: what every recipe of one kind has, such as all those of an engine, or of a model on it.

A fragment takes only values on which its whole kind agrees, so its name says what an edit to it reaches.
`data/migration.yaml` lists the kinds.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import dropwhile
from typing import NamedTuple

from ...compile.job import Job
from ...compile.load.recipes import FRAGMENTS
from ...files.write.written import Written
from ...model.engine import engine_named
from ...model.tree import KeyPath, Node
from ...model.values import dotted, grouped
from .comments import attributed, pooled
from .facts import MIGRATION, FragmentKind
from .traits import Traits

_MOST_FRAGMENTS = 4
_FEWEST_VALUES = 5
_LEAST_SAVING = 10
"""The fewest copies of values that a fragment has to remove."""
_PLACEHOLDER = re.compile(r"\{\w+\}")


@dataclass(frozen=True, eq=False)
class BaseRecipe:
    """A plain recipe or a bundle's `base`, and what is compiled from it."""

    path: str
    block: Written
    variants: list[Written]
    users: list[Job]
    traits: Traits
    lower: list[Node]
    """Each stack of fragments that already lies under it."""
    offer: set[SharedValue] = field(default_factory=set)
    """The values that may still go to a fragment."""
    fragments: list[str] = field(default_factory=list)


class SharedValue(NamedTuple):
    path: KeyPath
    identity: str


class Fragment(NamedTuple):
    name: str
    content: Written
    holders: list[BaseRecipe]


def shared_fragments(holders: Sequence[BaseRecipe], taken: Collection[str]) -> list[Fragment]:
    """The fragments to make, from the broadest kind to the narrowest. `taken` are names already in use.

    A value goes to one fragment only, so two fragments never conflict.
    """
    for holder in holders:
        holder.offer.update(_movable(holder))
        holder.fragments.extend(map(str, holder.block.plain.get(FRAGMENTS, ())))
    has_two_layouts = len({holder.traits.get("layout") for holder in holders}) > 1
    fragments: dict[str, Fragment] = {}
    for kind in MIGRATION.content.kinds:
        for members in _groups(holders, kind):
            traits = members[0].traits
            name = _name(kind, traits, has_two_layouts=has_two_layouts)
            values = _shared_values(members, kind)
            is_slight = len(values) < _FEWEST_VALUES or len(values) * (len(members) - 1) < _LEAST_SAVING
            if is_slight or name in taken or name in fragments:
                continue
            content = _content(
                {member.path: member.block.uncommented() for member in members},
                [value.path for value in values],
            )
            header = _header(kind, traits, has_rows=members[0].users[0].row is not None)
            fragments[name] = Fragment(name, content.under([header]), members)
            for holder in members:
                holder.offer.difference_update(values)
                holder.fragments.append(name)
    return list(fragments.values())


def _groups(holders: Sequence[BaseRecipe], kind: FragmentKind) -> Iterator[list[BaseRecipe]]:
    """The holders that the kind's traits describe alike, where they are varied enough to show a rule."""
    names = [*kind.traits, "layout"]
    described = [each for each in holders if each.traits.keys() >= set(names) and each.traits[names[0]]]
    for members in grouped(described, lambda holder: tuple(holder.traits[name] for name in names)).values():
        spans = kind.spans
        is_varied = all(len({member.traits.get(name) for member in members}) >= spans[name] for name in spans)
        has_room = all(len(holder.fragments) < _MOST_FRAGMENTS for holder in members)
        if len(members) > 1 and has_room and is_varied:
            yield members


def _shared_values(members: list[BaseRecipe], kind: FragmentKind) -> set[SharedValue]:
    common = set.intersection(*(holder.offer for holder in members))
    return {value for value in common if _subject(value.path) in kind.subjects}


def _movable(holder: BaseRecipe) -> Iterator[SharedValue]:
    """The values that hold for every job of the file, and that no other fragment has a say in."""
    is_sweep = any(block.get("sweep") for block in (holder.block, *holder.variants))
    for path, leaf in holder.block.leaves():
        if _subject(path) == "own" or (is_sweep and _PLACEHOLDER.search(leaf.identity)):
            continue
        is_overridden = any(_touches(variant, path) for variant in holder.variants)
        if not is_overridden and not any(_is_set(stack, path) for stack in holder.lower):
            yield SharedValue(path, leaf.identity)


@cache
def _subject(path: KeyPath) -> str:
    """What a key is about."""
    subjects = MIGRATION.content.subjects
    key = dotted(path)
    return next(name for name in subjects if any(re.search(pattern, key) for pattern in subjects[name]))


def _touches(variant: Written, path: KeyPath) -> bool:
    for key in path:
        if not variant.is_map:
            return True
        if key not in variant.entries:
            return False
        variant = variant.entries[key]
    return True


def _is_set(tree: Node, path: KeyPath) -> bool:
    return tree.get(*path) is not None or not tree.nearest(*path).is_map


def _name(kind: FragmentKind, traits: Traits, *, has_two_layouts: bool) -> str:
    words = [
        traits[name] for name in kind.traits if name != "precision" or traits[name] not in traits["model"]
    ]
    words += [traits["layout"]] if has_two_layouts and traits["layout"] == "schema2" else []
    return f"{kind.folder}/{'-'.join(filter(None, words))}"


def _header(kind: FragmentKind, traits: Traits, *, has_rows: bool) -> str:
    words = {name: MIGRATION.content.words.get(word, word) for name, word in traits.items()}
    words["engine"] = engine_named(traits["engine"]).title
    words["scenario"] = words["scenario"] or ("fixed-sequence" if has_rows else "")
    words["gpu"] = words.get("gpu") or "the cluster's GPU"
    return "# " + " ".join(kind.header.format_map(words).split())


def _content(mappings: Mapping[str, Written], paths: Collection[KeyPath]) -> Written:
    """The values at `paths` in these files. A mapping's comments come too, where it leaves a file whole."""
    if () in paths:
        return pooled(attributed(mappings))
    content = Written({})
    for key in next(iter(mappings.values())).entries:
        if below := [path[1:] for path in paths if path[0] == key]:
            content = content.put(
                (key,), _content({file: mapping.entries[key] for file, mapping in mappings.items()}, below)
            )
    emptied = [mapping.remarks for mapping in mappings.values() if mapping.identity == content.identity]
    return content.under(line for comment in dict.fromkeys(emptied) for line in comment)


def without(block: Written, content: Written) -> Written:
    """A holder's block, less what a fragment has taken."""
    kept = {}
    for key, child in block.entries.items():
        taken = content.entries.get(key)
        if taken is None or taken.identity != child.identity:
            kept[key] = without(child, taken) if taken else child
    first = next(iter(kept), None)
    if kept and first != next(iter(block.entries)):  # its blank line parted it from what is now gone
        kept[first] = replace(kept[first], above=tuple(dropwhile(lambda line: not line, kept[first].above)))
    return block.holding(kept)
