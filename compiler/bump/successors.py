"""What a flag or a variable is called in another image, where the tables are certain of it."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..catalog.store import Catalog
from ..catalog.table import NEW_PREFIX, OLD_PREFIX, Table, release_order

_LONGEST_CHAIN = 8


def flag_successor(catalog: Catalog, engine: str, name: str, old_image: str, new_image: str) -> str | None:
    """The name to write in place of `name`. None if it can stay, or if no successor is certain.

    A successor is certain when some release took both names for one setting, with the same values.
    """
    new = catalog.match(engine, new_image).tables
    if not new or _is_current(new, name):
        return None
    history = [
        table
        for table in (*catalog.releases(engine), *catalog.match(engine, old_image).tables, *new)
        if table in new or release_order(table.release) <= release_order(new[-1].release)
    ]
    current = name
    if not any(name in table.flags for table in history):
        if all(len(table.spellings(name)) == 1 for table in new):
            return None
        current = _unabbreviated(catalog.match(engine, old_image).tables, name) or name
    usable = None
    for _ in range(_LONGEST_CHAIN):
        if _is_current(new, current):
            return current
        if usable is None and all(_takes(table, current) for table in new):
            usable = current  # deprecated, and still better than a name that is refused
        following = next(filter(None, (_alias(table, current) for table in reversed(history))), None)
        if following is None:
            break
        current = following
    return usable if usable != name else None


def changes_meaning(catalog: Catalog, engine: str, name: str, old_image: str, new_image: str) -> str | None:
    """The flag that the new image takes `name` to be short for, if the old image had a flag of that name."""
    old, new = (catalog.match(engine, image).tables for image in (old_image, new_image))
    if not old or not new or not all(_takes(table, name) for table in old) or name in new[-1].flags:
        return None
    spellings = new[-1].spellings(name)
    return spellings[0] if len(spellings) == 1 else None


def means_the_same(catalog: Catalog, engine: str, image: str, name: str, other: str) -> bool:
    """Whether an image reads two flag names, or two variables, as one."""
    tables = catalog.match(engine, image).tables
    if name.isupper():
        is_prefixed = name.startswith(OLD_PREFIX) and other == NEW_PREFIX + name.removeprefix(OLD_PREFIX)
        return bool(tables) and is_prefixed and all(table.old_prefix == "copied" for table in tables)
    return bool(tables) and all(
        _takes(table, other) and _setting(table, name) == _setting(table, other) for table in tables
    )


def variable_successor(catalog: Catalog, engine: str, name: str, new_image: str) -> str | None:
    """The variable that the image names, with no further advice, when it refuses `name`."""
    tables = catalog.match(engine, new_image).tables
    advice = {table.refusal(name) for table in tables}
    named = re.fullmatch(r"use ([A-Z][A-Z0-9_]*)", advice.pop() or "") if len(advice) == 1 else None
    return named[1] if named and all(table.reads(named[1]) for table in tables) else None


def _takes(table: Table, name: str) -> bool:
    return name in table.flags and "removed" not in table.flags[name]


def _is_current(tables: Sequence[Table], name: str) -> bool:
    return all(_takes(table, name) and "deprecated" not in table.flags[name] for table in tables)


def _setting(table: Table, name: str) -> str | None:
    spellings = table.spellings(name)
    if len(spellings) != 1 or not _takes(table, spellings[0]):
        return None
    return table.flags[spellings[0]].get("sets", spellings[0])


def _unabbreviated(tables: Sequence[Table], name: str) -> str | None:
    spellings = {spelling for table in tables for spelling in table.spellings(name)}
    return spellings.pop() if len(spellings) == 1 else None


def _alias(table: Table, name: str) -> str | None:
    """The flag that `name` is another spelling of in one release."""
    flag = table.flags.get(name, {})
    target = flag.get("sets")
    if target is None or not _takes(table, target) or flag.get("values") != table.flags[target].get("values"):
        return None
    # Two switches may share a setting and give it opposite values, so only the engine's advice counts there.
    return target if flag.get("values") != "0" or flag.get("deprecated") == f"--{target}" else None
