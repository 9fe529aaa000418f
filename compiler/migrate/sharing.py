"""Finding the blocks that the recipes of many entries repeat, and naming each for those who use it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from ..data import facts
from ..job import Job
from ..load.recipes import FRAGMENTS
from ..model.tree import KeyPath, Node
from ..model.values import dotted
from .bundles import pooled
from .written import Written

_MOST_FRAGMENTS = 4
_FEWEST_ENTRIES = 2
_FEWEST_VALUES = 5
_LEAST_SAVING = 10
_COMPARED = 150
"""The most distinct recipes whose pairs are tried for one subject."""


@dataclass(frozen=True, eq=False)
class Holder:
    """A plain recipe or a bundle's `base`, and what is compiled from it."""

    path: str
    block: Written
    users: list[Job]
    lower: list[Node]


class Leaf(NamedTuple):
    """A key that moves as one."""

    path: KeyPath
    identity: str
    size: int
    """The values that it holds."""


class Fragment(NamedTuple):
    name: str
    content: Written
    holders: list[Holder]


def shared_fragments(holders: Sequence[Holder], taken: Collection[str]) -> list[Fragment]:
    """No holder gets two of one subject, so its fragments never set the same key."""
    found: list[Fragment] = []
    leaves = {holder: list(_movable(holder)) for holder in holders}
    traits = {holder: _common(map(_traits, holder.users)) for holder in holders}
    named = {each: [str(name) for name in each.block.plain.get(FRAGMENTS, ())] for each in holders}
    for subject, about in facts("migration")["subjects"].items():
        offers = {
            holder: frozenset(leaf for of, leaf in leaves[holder] if of == subject)
            for holder, names in named.items()
            if len(names) < _MOST_FRAGMENTS and not any(name.startswith(f"{subject}/") for name in names)
        }
        for block, users in _blocks(offers, traits):
            name = f"{subject}/{_name([traits[each] for each in users])}"
            if name not in taken:
                content = _content(
                    [each.block.uncommented() for each in users], [leaf.path for leaf in block]
                )
                found.append(Fragment(name, content.under([f"# {about['header']}"]), users))
                named |= {each: [*named[each], name] for each in users}
    return found


def _movable(holder: Holder) -> Iterator[tuple[str, Leaf]]:
    """Each value that a fragment could hold without meeting another fragment, and its subject."""
    subjects = facts("migration")["subjects"]
    for path, leaf in holder.block.leaves():
        if re.search(facts("migration")["stays"], dotted(path)):
            continue
        subject = next(name for name, each in subjects.items() if re.match(each["keys"], dotted(path)))
        path = path[:1] if subjects[subject].get("whole-sections") else path
        if not any(_is_set(each, path) for each in holder.lower):
            value = holder.block.get(*path) or leaf
            yield subject, Leaf(path, value.identity, sum(1 for _ in value.leaves(path)))


def _is_set(tree: Node, path: KeyPath) -> bool:
    return tree.get(*path) is not None or not tree.nearest(*path).is_map


def _traits(compiled: Job) -> list[str]:
    """The words for what a point is, from the general to the particular."""
    point, recipe = compiled.point, compiled.recipe
    words = (
        (recipe.generator or recipe).engine.name,
        point.read("model-prefix"),
        point.read("precision"),
        recipe.tree.read("resources", "gpu_type", default=""),
        "agentx" if compiled.row and compiled.row.agentic else "",
        "disagg" if recipe.disaggregated else "agg",
        "" if point.read("spec-decoding") == "none" else point.read("spec-decoding"),
    )
    return [re.sub(r"[^\w.]+", "-", str(word)).strip("-.")[:40] for word in words]


def _common(traits: Iterable[list[str]]) -> list[str]:
    return [words[0] if len(set(words)) == 1 else "" for words in zip(*traits, strict=True)]


def _name(traits: list[list[str]]) -> str:
    """What all the users are. It needs more than a precision or a shape to mean something."""
    engine, model, precision, gpu, scenario, *rest = _common(traits)
    words = [engine, model, precision if model else "", gpu, scenario]
    return "-".join(filter(None, [*words, *rest])) if any(words) else ""


def _blocks(
    offers: dict[Holder, frozenset[Leaf]], traits: dict[Holder, list[str]]
) -> Iterator[tuple[frozenset[Leaf], list[Holder]]]:
    """The block that saves most, then the best for the holders that are left, and so on."""
    distinct = [offer for offer, _ in Counter(offers.values()).most_common(_COMPARED)]
    blocks = dict.fromkeys([*distinct, *(one & other for one, other in combinations(distinct, 2))])
    takers = {
        block: [holder for holder, offer in offers.items() if block <= offer]
        for block in blocks
        if _size(block) >= _FEWEST_VALUES
    }
    names = {""}
    while takers:
        block = max(takers, key=lambda each: _saving(each, takers[each]))
        users = takers.pop(block)
        if _saving(block, users) < _LEAST_SAVING:
            return
        name = _name([traits[each] for each in users])
        entries = {each.point.config_key for holder in users for each in holder.users}
        if name not in names and len(entries) >= _FEWEST_ENTRIES:
            names.add(name)
            yield frozenset.intersection(*(offers[each] for each in users)), users
            takers = {
                each: [holder for holder in rest if holder not in users] for each, rest in takers.items()
            }


def _saving(block: frozenset[Leaf], users: list[Holder]) -> int:
    return _size(block) * (len(users) - 1) - len(users)


@lru_cache(maxsize=_COMPARED**2)
def _size(block: frozenset[Leaf]) -> int:
    return sum(leaf.size for leaf in block)


def _content(mappings: list[Written], paths: Collection[KeyPath]) -> Written:
    """The values at `paths`. A mapping's comments come too, from each holder that it leaves entirely."""
    if () in paths:
        return pooled(mappings)
    content = Written({})
    for key in mappings[0].entries:
        if below := [path[1:] for path in paths if path[0] == key]:
            content = content.put((key,), _content([each.entries[key] for each in mappings], below))
    emptied = [each.remarks for each in mappings if each.identity == content.identity]
    return content.under(line for comment in dict.fromkeys(emptied) for line in comment)


def without(block: Written, content: Written) -> Written:
    """A holder's block, less what a fragment has taken."""
    kept = {}
    for key, child in block.entries.items():
        taken = content.entries.get(key)
        if taken is None or taken.identity != child.identity:
            kept[key] = without(child, taken) if taken else child
    return block.holding(kept)
