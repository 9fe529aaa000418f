"""Which flag a key means, through aliases and prefixes, in the builds that an image may hold."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache

from .parser import flag_of, reaches_engine
from .table import Table


class Names:
    """Tells which keys of a role's arguments are names for one flag.

    An image may hold any of `tables`, so two keys count as one flag only if they are one in every table that
    accepts both.
    """

    def __init__(self, tables: Sequence[Table], taken: Collection[str] = (), *, server: bool) -> None:
        """`taken` are the flags of a Dynamo worker, which are not short for any of the engine's."""
        self._tables = tables
        self._taken = taken
        self._server = server
        self._settings: dict[str, dict[Table, str]] = {}
        self._synonyms: dict[str, frozenset[str]] = {}
        self._repeats: dict[tuple[str, ...], list[tuple[str, str]]] = {}

    def settings(self, key: str) -> dict[Table, str]:
        """What the key sets, in each table that accepts it."""
        if key not in self._settings:
            reaches = self._tables and reaches_engine(self._tables[0].engine, key, wrapped=bool(self._taken))
            name = flag_of(self._tables[0].engine, key) if reaches else ""
            settings = {table: self._setting(table, key, name) for table in self._tables if reaches}
            self._settings[key] = {table: setting for table, setting in settings.items() if setting}
        return self._settings[key]

    def _setting(self, table: Table, key: str, name: str) -> str:
        flag = table.flag(name, server=self._server)
        # Dynamo's worker takes its own flags first, so the engine never reads one as a prefix.
        if not flag or (flag != name and name in self._taken):
            return ""
        return table.setting(flag) + key.removeprefix(name)

    def synonyms(self, key: str) -> frozenset[str]:
        """The full names of the flag that the key means; none if that is not known."""
        if key not in self._synonyms:
            groups = [
                _aliases(table).get(setting, {setting}) for table, setting in self.settings(key).items()
            ]
            self._synonyms[key] = frozenset(set.intersection(*groups) if groups else ())
        return self._synonyms[key]

    def repeats(self, keys: tuple[str, ...]) -> list[tuple[str, str]]:
        """Each key that sets what an earlier one does, with that one."""
        if keys not in self._repeats:
            first: dict[str, str] = {}
            pairs = {
                (key, other): None
                for key in keys
                for setting in dict.fromkeys(self.settings(key).values())
                if (other := first.setdefault(setting, key)) != key
            }
            self._repeats[keys] = [pair for pair in pairs if self._agree(*pair)]
        return self._repeats[keys]

    def _agree(self, key: str, other: str) -> bool:
        ours, theirs = self.settings(key), self.settings(other)
        return {ours[table] == theirs[table] for table in ours.keys() & theirs.keys()} == {True}


@lru_cache(maxsize=256)
def _aliases(table: Table) -> dict[str, set[str]]:
    """The names of each setting that has one besides its own."""
    groups: dict[str, set[str]] = defaultdict(set)
    for name, flag in table.flags.items():
        if setting := flag.get("sets"):
            groups[setting] |= {name, setting} if setting in table.flags else {name}
    return groups
