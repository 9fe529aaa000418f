"""The tables that infx ships, those that a project lays over them, and which ones judge an image."""

from __future__ import annotations

import re
from functools import cache, cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from ..data import FOLDER as DATA
from ..diagnostics import failure
from ..load.files import Folder, whole_file
from ..memo import Memo
from .images import normalise, parse_image
from .names import Names
from .table import RELEASE, SUFFIX, Table, about, decode, engines, pinned_name, release_order

FOLDER = "catalog"
"""Where a project keeps its tables."""
SHIPPED = DATA / "catalog"


class Match(NamedTuple):
    """The tables that stand for an image."""

    kind: Literal["exact", "nightly", "unmapped", "missing"]
    tables: tuple[Table, ...] = ()
    """One for an exact release or a pinned image; the release before a nightly and the two after it."""
    reason: str = ""
    """Why there are none."""


class Catalog:
    """Reads a table only when it is needed, and once."""

    def __init__(self, root: Path | None = None) -> None:
        self._root = root
        self._own: Memo[str, Table] = Memo()
        self._releases: dict[str, list[Table]] = {}
        self._matches: dict[tuple[str, str], Match] = {}
        self._flag_names: dict[tuple[str, tuple[Table, ...], bool, bool], Names] = {}

    @cached_property
    def own_names(self) -> set[str]:
        return _names(self._root / FOLDER) if self._root else set()

    @cached_property
    def names(self) -> set[str]:
        return shipped_names() | self.own_names

    def table(self, name: str) -> Table:
        """The table in one of `names`."""
        if name not in self.own_names:
            return _shipped(name)
        return self._own.get(name, lambda: self._read(f"{FOLDER}/{name}"))

    def _read(self, path: str) -> Table:
        assert self._root is not None
        try:
            return decode(path, Folder(self._root).read(path) or b"")
        except OSError as error:
            raise failure(
                "file", f"cannot read {path}: {error.strerror or error}", whole_file(path)
            ) from None

    def releases(self, engine: str) -> list[Table]:
        """The tables of an engine's releases, oldest first."""
        if engine not in self._releases:
            pattern = re.compile(f"{engine}-{RELEASE}{re.escape(SUFFIX)}")
            names = sorted(filter(pattern.fullmatch, self.names), key=release_order)
            self._releases[engine] = [self.table(name) for name in names]
        return self._releases[engine]

    def match(self, engine: str, image: str) -> Match:
        if (engine, image) not in self._matches:
            self._matches[engine, image] = self._pinned(engine, image) or self.match_name(engine, image)
        return self._matches[engine, image]

    def flag_names(self, engine: str, image: str, *, wrapped: bool, server: bool) -> Names:
        """How an image's engine reads keys. An image without tables may hold any release."""
        tables = self.match(engine, image).tables
        key = (engine, tables, wrapped, server)
        if key not in self._flag_names:
            candidates = tables or (self.releases(engine) if engine in engines() else ())
            self._flag_names[key] = Names(candidates, wrapped=wrapped, server=server)
        return self._flag_names[key]

    def _pinned(self, engine: str, image: str) -> Match | None:
        whole = normalise(image)
        for spelling in (whole, whole.partition("@")[0], parse_image(image).tag):
            if (name := pinned_name(engine, spelling)) in self.names:
                return Match("exact", (self.table(name),))
        return None

    def match_name(self, engine: str, image: str) -> Match:
        """The releases that the image's name points to, whatever is pinned to it."""
        if engine not in engines():
            return Match("missing", reason=f"{engine} has no flag tables")
        parsed = parse_image(image)
        if release := parsed.release(engine):
            if (name := f"{engine}-{release}{SUFFIX}") in self.names:
                return Match("exact", (self.table(name),))
            return Match("missing", reason=f"there is no table for {about(engine)['title']} {release}")
        if date := parsed.date(engine):
            return self._around(engine, date)
        return Match("unmapped", reason="the image's name gives no release or date")

    def _around(self, engine: str, date: str) -> Match:
        """A release branches before its build date, so a nightly can hold what only the second after it has.

        Post releases patch an old branch, and say nothing about the main one.
        """
        dates = {each: _release_date(each) for each in self.releases(engine) if "post" not in each.release}
        before = [each for each, built in dates.items() if built and built <= date]
        after = [each for each, built in dates.items() if built > date]
        if not before or len(after) < 2:
            return Match(
                "missing", reason="a nightly needs the tables of one release before it and two after"
            )
        return Match("nightly", (before[-1], *after[:2]))


def _release_date(table: Table) -> str:
    """A table that lies over a shipped one does not move that release in time."""
    return (_shipped(table.file_name) if table.file_name in shipped_names() else table).built


@cache
def shipped_names() -> set[str]:
    return _names(SHIPPED)


def _names(folder: Path) -> set[str]:
    return {path.name for path in folder.glob(f"*{SUFFIX}") if not path.name.startswith(".")}


@cache
def _shipped(name: str) -> Table:
    return decode(name, (SHIPPED / name).read_bytes(), shipped=True)
