"""Finding the flags and variables that only got another name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from ..model.secrets import hidden
from .diff import Group, value_key
from .sides import MATRIX
from .site_changes import SCRIPT, SITE

_ALIKE = 0.7
"""How alike two names must be to be taken for a rename where no one line shows it."""


@dataclass
class Rename:
    """One key that became another and kept its value, in every file where it did."""

    old_key: str
    new_key: str
    groups: list[Group] = field(default_factory=list)
    """The additions of the new key."""


def renamed_keys(groups: Sequence[Group]) -> tuple[list[Rename], list[Group]]:
    """The renames among some changes, and the changes that are no part of one."""
    removals: dict[Hashable, list[Group]] = defaultdict(list)
    for group in groups:
        if group.new is None and group.path[0] not in (MATRIX, SITE, SCRIPT):
            removals[group.path[:-1], value_key(group.old), tuple(group.points)].append(group)

    renames: dict[tuple[str, str], Rename] = {}
    paired: set[int] = set()
    for addition in (group for group in groups if group.old is None):
        parent, points, new_key = addition.path[:-1], tuple(addition.points), str(addition.path[-1])
        candidates = removals.get((parent, value_key(addition.new), points), [])
        least = _ALIKE
        if not candidates and addition.new and isinstance(addition.new.value, str):
            # A switch may have become one value of another flag. Only its line can show that.
            candidates = removals.get((parent, value_key(addition.new.giving(True)), points), [])
            new_key, least = f"{new_key}: {hidden(addition.path, addition.new.value)}", 1
        removal = max(candidates, key=lambda candidate: _likeness(candidate, addition), default=None)
        if removal and _likeness(removal, addition) >= least:
            candidates.remove(removal)
            names = str(removal.path[-1]), new_key
            renames.setdefault(names, Rename(*names)).groups.append(addition)
            paired |= {id(removal), id(addition)}
    return list(renames.values()), [group for group in groups if id(group) not in paired]


def _likeness(removal: Group, addition: Group) -> float:
    """How alike the two names are, from 0 to 1, and 1 more if they stood on the same line."""
    old, new = removal.cause, addition.cause
    is_one_line = bool(old and new and old.whole_line == new.whole_line)
    return SequenceMatcher(None, str(removal.path[-1]), str(addition.path[-1])).ratio() + is_one_line
