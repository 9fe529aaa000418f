"""What a flag or a variable is called in another build of a program, where the tables are certain of it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, wraps
from typing import NamedTuple

from ...model.memo import Memo, once_each
from .match import Match
from .store import Catalog
from .table import NEW_PREFIX, OLD_PREFIX, Table, release_order

_ONE_FLAG_AND_VALUE = re.compile(r"(?:use )?--([a-z0-9-]+)[= ](\w+)")
_ONE_VARIABLE = re.compile(r"use ([A-Z][A-Z0-9_]*)")


class Move(NamedTuple):
    """An engine or a frontend, with its builds before and after a bump."""

    catalog: Catalog
    program: str
    old: Match
    new: Match

    @property
    def targets(self) -> tuple[Table, ...]:
        """The tables that a new name must suit. For a release that has none, they are its neighbours'."""
        return () if self.new.kind == "unmapped" else self.new.candidates

    @property
    def history(self) -> list[Table]:
        """The tables up to the later of the two builds."""
        ends = (*self.old.candidates, *self.new.candidates)
        latest = max((release_order(table.release) for table in ends), default=release_order("0"))
        releases = self.catalog.releases(self.program) if ends else []
        return [*(table for table in releases if release_order(table.release) <= latest), *ends]


class Successor(NamedTuple):
    name: str
    value: str = ""
    """For a switch that became one value of another flag, that value."""


_Finder = Callable[[Move, str], Successor | None]


def _kept_by_catalog(find: _Finder) -> _Finder:
    """Keep the answers with the move's catalog, so that they end with that revision of the project."""

    @wraps(find)
    def kept(move: Move, name: str) -> Successor | None:
        return _answers(move.catalog).get((find, move, name), lambda: find(move, name))

    return kept


@once_each
def _answers(catalog: Catalog) -> Memo[tuple[_Finder, Move, str], Successor | None]:
    return Memo()


@_kept_by_catalog
def flag_successor(move: Move, name: str) -> Successor | None:
    """What to write in place of `name`. None if it can stay, or if no successor is certain.

    A successor is certain when some release took both names for one setting, with the same values.
    """
    new = move.targets
    if not new or _is_current(new[-1:], name):
        return None
    history, full_name = move.history, name
    if not any(name in table.flags for table in history):
        if all(len(table.spellings(name)) == 1 for table in new):
            return None
        full_name = _unabbreviated(move.old.tables, name) or name
    names = _reachable(
        full_name, lambda flag: (alias for table in history for alias in _aliases(table, flag))
    )
    if current := next((other for other in names if _is_current(new, other)), None):
        return Successor(current)
    for switch in names:
        if (valued := _as_a_value(history, switch)) and all(_takes_value(table, valued) for table in new):
            return valued
    if any(table.takes(name) for table in new):
        return None
    # A deprecated name is still better than one that is refused.
    return next((Successor(other) for other in names if all(table.takes(other) for table in new)), None)


@_kept_by_catalog
def variable_successor(move: Move, name: str) -> Successor | None:
    """The variable that the new build reads in place of `name`, which it refuses, ignores or only copies."""
    old, new = move.old.tables, move.targets
    if not new:
        return None
    if any(table.reads(name) for table in new):
        copies = {table.renamed_variables.get(name) for table in new}
        return Successor(copy) if len(copies) == 1 and (copy := copies.pop()) else None
    advice = {table.refusal(name) for table in new}
    if len(advice) == 1 and (named := _ONE_VARIABLE.fullmatch(advice.pop() or "")):
        names = [named[1]]
    elif old and all(table.reads(name) for table in old):  # otherwise a new name would switch something on
        history = move.history
        names = _reachable(
            name, lambda variable: (alias for table in history for alias in _copies(table, variable))
        )
    else:
        return None
    return next((Successor(other) for other in names if all(table.reads(other) for table in new)), None)


def changes_meaning(move: Move, name: str) -> str | None:
    """The flag that the new build takes `name` to be short for, if the old one had a flag of that name."""
    old, new = move.old.tables, move.new.tables
    if not old or not new or not all(table.takes(name) for table in old) or name in new[-1].flags:
        return None
    spellings = new[-1].spellings(name)
    return spellings[0] if len(spellings) == 1 else None


def is_same_flag(build: Match, name: str, successor: Successor) -> bool:
    """Whether a build reads a flag and its successor as one."""

    def holds_in(table: Table) -> bool:
        if successor.value:
            return table.takes(name) and _as_a_value([table], name) == successor
        return table.takes(successor.name) and _setting(table, name) == _setting(table, successor.name)

    return bool(build.tables) and all(map(holds_in, build.tables))


def is_same_variable(build: Match, name: str, other: str) -> bool:
    """Whether a build reads two variables as one."""
    return bool(build.tables) and all(other in _copies(table, name) for table in build.tables)


def _reachable(name: str, neighbours: Callable[[str], Iterable[str]]) -> list[str]:
    """`name`, and then the names that a chain of renames leads to, nearest first."""
    names = [name]
    for known in names:
        names += sorted(set(neighbours(known)) - set(names))
    return names


def _takes_value(table: Table, valued: Successor) -> bool:
    return _is_current([table], valued.name) and valued.value in table.flags[valued.name].get("choices", ())


def _is_current(tables: Sequence[Table], name: str) -> bool:
    return all(table.takes(name) and "deprecated" not in table.flags[name] for table in tables)


def _setting(table: Table, name: str) -> str | None:
    flag = table.flag(name)
    return table.setting(flag) if flag else None


def _unabbreviated(tables: Sequence[Table], name: str) -> str | None:
    spellings = {spelling for table in tables for spelling in table.spellings(name)}
    return spellings.pop() if len(spellings) == 1 else None


def _aliases(table: Table, name: str) -> Iterator[str]:
    """The other spellings of a flag in one release."""
    if not table.takes(name):
        return
    flag = table.flags[name]
    setting = table.setting(name)
    for other_name in _spellings_by_setting(table)[setting]:
        other = table.flags[other_name]
        if other.get("values") != flag.get("values"):
            continue
        # Two switches may give one setting opposite values, unless that setting is itself a negation.
        is_advised = flag.get("deprecated") == f"--{other_name}" or other.get("deprecated") == f"--{name}"
        if flag.get("values") != "0" or is_advised or setting.startswith("no-"):
            yield other_name


@lru_cache(maxsize=256)
def _spellings_by_setting(table: Table) -> dict[str, list[str]]:
    spellings: dict[str, list[str]] = {}
    for name in table.flags:
        spellings.setdefault(table.setting(name), []).append(name)
    return spellings


def _as_a_value(tables: Sequence[Table], switch: str) -> Successor | None:
    """The one flag and value that the engine's latest advice gives for a switch."""
    flags = [table.flags[switch] for table in tables if switch in table.flags]
    if any(flag.get("values", "0") != "0" for flag in flags):
        return None
    advice = (flag.get("removed") or flag.get("deprecated") for flag in reversed(flags))
    named = _ONE_FLAG_AND_VALUE.fullmatch(next(filter(None, advice), ""))
    return Successor(*named.groups()) if named else None


def _copies(table: Table, name: str) -> Iterator[str]:
    """The variables to which, or from which, one release copies the value of `name`."""
    for old, new in table.renamed_variables.items():
        if name in (old, new):
            yield new if name == old else old
    if table.old_prefix == "copied" and name.startswith(OLD_PREFIX):
        yield NEW_PREFIX + name.removeprefix(OLD_PREFIX)
