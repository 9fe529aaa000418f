"""The values that differ between two trees."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import NamedTuple

from ..model.tree import KeyPath, Node
from ..model.values import same


class ValueChange(NamedTuple):
    """One value. A side that lacks it is None."""

    path: KeyPath
    old: Node | None
    new: Node | None
    inside: KeyPath = ()
    """Where it is within the JSON text at `path`."""

    @property
    def full_path(self) -> KeyPath:
        return self.path + self.inside


def changes(old: Node | None, new: Node | None, path: KeyPath = ()) -> Iterator[ValueChange]:
    """Key order is free and types are not. A block that comes or goes is reported by its leaves."""
    if old is new:
        return
    before, after = (node.entries if node else {} for node in (old, new))
    if (before or after) and all(node.is_map for node in (old, new) if node):
        for key in before | after:
            if (was := before.get(key)) is not (now := after.get(key)) and not _are_alike(was, now):
                yield from changes(was, now, (*path, key))
    elif old and new and _are_parallel_records(old, new):
        for index, pair in enumerate(zip(old.items, new.items, strict=True)):
            yield from changes(*pair, (*path, index))
    elif old and new and (old_json := _json(old)) and (new_json := _json(new)):
        for inner in changes(old_json, new_json):
            yield ValueChange(path, inner.old, inner.new, inner.path + inner.inside)
    elif not (old and new and same(old.plain, new.plain)):
        yield ValueChange(path, old, new)


def _are_alike(old: Node | None, new: Node | None) -> bool:
    """A quick test that settles most scalars and lists. Equality alone would take 1 for 1.0 and for true."""
    if old is None or new is None:
        return False
    return old.value is new.value or (not old.is_map and repr(old.plain) == repr(new.plain))


def _are_parallel_records(old: Node, new: Node) -> bool:
    return 0 < len(old.items) == len(new.items) and all(item.is_map for item in old.items + new.items)


def _json(node: Node) -> Node | None:
    """The contents of a JSON-valued flag."""
    if type(node.value) is str and node.value.lstrip().startswith(("{", "[")):
        try:
            return node.giving(json.loads(node.value))
        except (ValueError, RecursionError):
            pass
    return None
