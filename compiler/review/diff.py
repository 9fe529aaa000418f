"""Comparing two sides: which points changed, and the changes grouped by cause."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from math import isfinite
from typing import Any

from ..diagnostics import Diagnostic
from ..model.tree import KeyPath, Node
from ..model.values import as_text, canonical, dotted
from . import pairing
from .causes import Cause, caused_changes
from .changes import Change
from .sides import Side
from .unreached import Override, overrides


@dataclass
class Group:
    """One change of one value, from one line, in every point that has it."""

    path: KeyPath
    old: Node | None
    new: Node | None
    cause: Cause | None
    points: list[str] = field(default_factory=list)


@dataclass
class Diff:
    old: Side
    new: Side
    changed: list[str]
    added: list[str]
    removed: list[str]
    renamed: dict[str, str]
    """Of `added`, those that continue one of `removed` under a new id: new id to old."""
    not_compared: list[str]
    groups: list[Group]
    """Those of fewest points first."""
    overrides: list[Override]

    @property
    def is_empty(self) -> bool:
        return not (self.changed or self.added or self.removed or self.not_compared)

    def as_json(
        self, missing_from_changelog: list[str], changelog_faults: list[Diagnostic]
    ) -> dict[str, Any]:
        return {
            "changed": self.changed,
            "added": self.added,
            "removed": self.removed,
            "renamed": [{"old": old, "new": new} for new, old in self.renamed.items()],
            "not-compared": self.not_compared,
            "base-errors": _errors_json(self.old.errors),
            "missing-from-changelog": missing_from_changelog,
            "changelog-errors": _errors_json(changelog_faults),
            "groups": [self._group_json(group) for group in self.groups],
        }

    def _group_json(self, group: Group) -> dict[str, Any]:
        node = group.new or group.old
        assert node is not None
        cause = group.cause or Cause.at(node, deleted=group.new is None)
        kept = [
            each.point for each in self.overrides if each.cause == cause and _path(each.change) == group.path
        ]
        return {
            "path": dotted(group.path),
            "kind": "added" if group.old is None else "removed" if group.new is None else "changed",
            "old": group.old and _for_json(group.old.plain),
            "new": group.new and _for_json(group.new.plain),
            "origin": cause._asdict(),
            "points": group.points,
            "not-reached": kept,
        }


def compare(old: Side, new: Side) -> Diff:
    gone = [each for id, each in old.versions.items() if id not in new.versions and not new.may_have(id)]
    come = [each for id, each in new.versions.items() if id not in old.versions and not old.may_have(id)]
    renamed = pairing.renamed(gone, come, old, new)
    pairs = [(old.versions[id], each) for id, each in new.versions.items() if id in old.versions] + renamed

    groups: dict[Hashable, Group] = {}
    for before, after in pairs:
        for change, cause in caused_changes(before, after, (old, new)):
            identity = (cause, _path(change), value_key(change.old), value_key(change.new))
            groups.setdefault(identity, Group(_path(change), change.old, change.new, cause)).points.append(
                after.id
            )

    touched = {id for group in groups.values() for id in group.points}
    settled = {each.id for each in gone + come} | (old.versions.keys() & new.versions.keys())
    unknown = sorted(each for each in old.unknown | new.unknown if "/" in each)
    return Diff(
        old,
        new,
        changed=[id for id in new.versions if id in touched and id in old.versions],
        added=[each.id for each in come],
        removed=[each.id for each in gone],
        renamed={after.id: before.id for before, after in renamed},
        not_compared=[
            id for id in dict.fromkeys([*new.versions, *old.versions, *unknown]) if id not in settled
        ],
        groups=sorted(groups.values(), key=lambda group: len(group.points)),
        overrides=list(overrides(pairs)),
    )


def value_key(node: Node | None) -> str | None:
    return None if node is None else canonical(node.plain)


def _errors_json(errors: list[Diagnostic]) -> list[dict[str, Any]]:
    return [{"message": each.message, "file": each.file, "line": each.line} for each in errors]


def _for_json(value: Any) -> Any:
    """JSON has no dates, infinities or NaN, and only text for keys."""
    if isinstance(value, dict):
        return {as_text(key): _for_json(child) for key, child in value.items()}
    if isinstance(value, list):
        return list(map(_for_json, value))
    is_native = (
        value is None or isinstance(value, int | str) or (isinstance(value, float) and isfinite(value))
    )
    return value if is_native else str(value)


def _path(change: Change) -> KeyPath:
    return change.path + change.inside
