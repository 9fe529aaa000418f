"""The tables that infx ships, those that a project lays over them, and which ones judge an image."""

from __future__ import annotations

import re
from functools import cache, cached_property
from typing import Literal, NamedTuple

from ..data import FOLDER as DATA
from ..diagnostics import failure
from ..load.files import Files, whole_file
from ..memo import Memo
from ..model.engine import engine_named
from ..model.image import normalise, parse_image
from ..model.recipe import Role, Synonyms
from .images import date_of, release_of
from .names import Names
from .table import RELEASE, SUFFIX, Table, decode, pinned_name, release_order, tabled_engines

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

    def __init__(self, files: Files | None = None) -> None:
        self._files = files
        self._own: Memo[str, Table] = Memo()
        self._releases: dict[str, list[Table]] = {}
        self._matches: dict[tuple[str, str], Match] = {}
        self._flag_names: dict[tuple[str, tuple[Table, ...], bool, bool], Names] = {}

    @cached_property
    def own_names(self) -> set[str]:
        paths = self._files.names(FOLDER, suffixes=(SUFFIX,)) if self._files else []
        return {path.removeprefix(f"{FOLDER}/") for path in paths}

    @cached_property
    def names(self) -> set[str]:
        return shipped_names() | self.own_names

    def table(self, name: str) -> Table:
        """The table in one of `names`."""
        if name not in self.own_names:
            return _shipped(name)
        return self._own.get(name, lambda: self._read(f"{FOLDER}/{name}"))

    def _read(self, path: str) -> Table:
        assert self._files is not None
        try:
            return decode(path, self._files.read(path) or b"")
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

    def synonyms(self, image: str) -> Synonyms:
        """What a `Recipe` needs to read its arguments as the engines in a job's image do."""
        return lambda role: self.flag_names(role, image).synonyms

    def flag_names(self, role: Role, image: str) -> Names:
        """How a role's engine reads keys in a job's image. An image without tables may hold any release."""
        engine, wrapped, server = role.engine.name, role.recipe.has_dynamo_workers, role.has_server
        tables = self.match(engine, role.container.value if role.container else image).tables
        key = (engine, tables, wrapped, server)
        if key not in self._flag_names:
            candidates = tables or (self.releases(engine) if engine in tabled_engines() else ())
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
        if engine not in tabled_engines():
            return Match("missing", reason=f"{engine} has no flag tables")
        parsed = parse_image(image)
        if release := release_of(parsed, engine):
            if (name := f"{engine}-{release}{SUFFIX}") in self.names:
                return Match("exact", (self.table(name),))
            return Match("missing", reason=f"there is no table for {engine_named(engine).title} {release}")
        if date := date_of(parsed, engine):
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
    return {path.name for path in SHIPPED.glob(f"*{SUFFIX}") if not path.name.startswith(".")}


@cache
def _shipped(name: str) -> Table:
    return decode(name, (SHIPPED / name).read_bytes(), shipped=True)
