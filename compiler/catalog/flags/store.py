"""The tables that infx ships, those that a project lays over them, and which ones judge an image."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cached_property

from ...files.read.files import Files, unreadable
from ...model.image import Image, normalise, parse_image
from ...model.memo import Memo
from ...model.recipe import Role, Synonyms
from .images import date_of, image_named, release_of, repository_name
from .match import Match
from .names import Names
from .programs import DYNAMO, program_named
from .shipped import shipped_tables
from .table import (
    SUFFIX,
    Table,
    decode,
    has_tables,
    pinned_name,
    release_numbers,
    release_order,
    release_pattern,
)

FOLDER = "catalog"
"""Where a project keeps its tables."""


class Catalog:
    """Reads a table only when it is needed, and once."""

    def __init__(self, files: Files | None = None) -> None:
        self._files = files
        self._own: Memo[str, Table] = Memo()
        self._versions: dict[str, list[str]] = {}
        self._releases: dict[str, list[Table]] = {}
        self._recent: dict[str, tuple[Table, ...]] = {}
        self._release_matches: dict[tuple[str, str], Match] = {}
        self._developments: dict[tuple[str, str], tuple[Table, ...]] = {}
        self._matches: dict[tuple[str, str], Match] = {}
        self._flag_names: dict[tuple[str, tuple[Table, ...], bool, bool], Names] = {}

    @cached_property
    def own_names(self) -> set[str]:
        paths = self._files.names(FOLDER, suffixes=(SUFFIX,)) if self._files else []
        return {path.removeprefix(f"{FOLDER}/") for path in paths}

    def own_table(self, name: str) -> Table:
        """The table in one of `own_names`."""
        return self._own.get(name, lambda: self._read(f"{FOLDER}/{name}"))

    def _read(self, path: str) -> Table:
        assert self._files is not None
        try:
            table = decode(path, self._files.read(path) or b"")
        except OSError as error:
            raise unreadable(path, error) from None
        if not table.declared and (shipped := _shipped_like(table)):  # it has an older format
            return replace(table, declared=shipped.declared)
        return table

    def versions(self, engine: str) -> list[str]:
        """The versions of an engine that have a table, oldest first."""
        if engine not in self._versions:
            self._versions[engine] = _versions_among({*shipped_tables(engine), *self.own_names}, engine)
        return self._versions[engine]

    def release(self, engine: str, version: str) -> Table:
        """The table of one of `versions`."""
        name = f"{engine}-{version}{SUFFIX}"
        return self.own_table(name) if name in self.own_names else shipped_tables(engine)[name]

    def releases(self, engine: str) -> list[Table]:
        """The tables of an engine's releases, oldest first."""
        if engine not in self._releases:
            self._releases[engine] = [self.release(engine, version) for version in self.versions(engine)]
        return self._releases[engine]

    def match(self, engine: str, image: str) -> Match:
        """Which builds of an engine, or of a frontend, an image may hold."""
        if (engine, image) not in self._matches:
            self._matches[engine, image] = self.pinned(engine, image) or self.match_name(engine, image)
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
            candidates = tables or (self.releases(engine) if has_tables(engine) else ())
            newest = self.versions(DYNAMO)[-1:] if wrapped and candidates else []
            taken = {
                name for version in newest for name in self.release(DYNAMO, version).workers.get(engine, ())
            }
            self._flag_names[key] = Names(candidates, taken, server=server)
        return self._flag_names[key]

    def pinned(self, engine: str, image: str) -> Match | None:
        """The match for a table that is pinned to this image, by its whole name or by its tag alone."""
        whole = normalise(image)
        for spelling in (whole, whole.partition("@")[0], parse_image(image).tag):
            if (name := pinned_name(engine, spelling)) in self.own_names:
                table = self.own_table(name)
                return Match("exact", (table,), stand_ins=self._neighbours(table, image))
        return None

    def _neighbours(self, pinned: Table, image: str) -> tuple[Table, ...]:
        """The releases around a pinned build that is no release itself, for what no table records."""
        if re.fullmatch(release_pattern(pinned.engine), pinned.release):
            return ()
        match = self.match_name(pinned.engine, image)
        if not match.tables and pinned.built:
            match = self._around(pinned.engine, pinned.built)
        return match.candidates

    def match_name(self, engine: str, image: str) -> Match:
        """The releases that the image's name points to, whatever is pinned to it."""
        if not has_tables(engine):
            return Match("missing", reason=f"{engine} has no flag tables")
        parsed = image_named(image, engine)
        if release := release_of(parsed, engine):
            match = self.match_release(engine, release)
            if engine == DYNAMO and not match.tables and f"{release}.post1" in self.versions(engine):
                return Match("runtime", (self.release(engine, f"{release}.post1"),))  # its only wheel
            return match
        if release := self._runtime_pin(engine, parsed):
            match = self.match_release(engine, release)
            return match._replace(kind="runtime") if match.tables else match
        if date := date_of(parsed, engine):
            return self._around(engine, date)
        return self.unmapped(engine, "the image's name gives no release or date")

    def match_release(self, engine: str, release: str) -> Match:
        """A release's table. Without one, its neighbours stand in for it."""
        if (engine, release) not in self._release_matches:
            self._release_matches[engine, release] = self._match_release(engine, release)
        return self._release_matches[engine, release]

    def _match_release(self, engine: str, release: str) -> Match:
        versions = self.versions(engine)
        if release in versions:
            return Match("exact", (self.release(engine, release),))
        older = [version for version in versions if release_order(version) < release_order(release)]
        near = versions[len(older) - 1 : len(older) + 2] if older else versions
        reason = f"there is no table for {program_named(engine).title} {release}"
        return Match("missing", (), reason, tuple(self.release(engine, version) for version in near), release)

    def on_the_way_to(self, engine: str, version: str) -> tuple[Table, ...]:
        """The releases around a development build.

        It is numbered for the coming release, but may be newer than that release's branch.
        """
        if (engine, version) not in self._developments:
            major, minor, patch = release_numbers(version)
            versions = self.versions(engine)
            before = [release for release in versions if release_numbers(release) < (major, minor, patch)]
            after = [
                release
                for release in versions[len(before) :]
                if release_numbers(release)[:2] <= (major, minor + 1)
            ]
            near = [*before[-1:], *after] or versions
            self._developments[engine, version] = tuple(self.release(engine, release) for release in near)
        return self._developments[engine, version]

    def unmapped(self, engine: str, reason: str) -> Match:
        """A build that may be any release. An old release that a project adds does not widen that range."""
        if engine not in self._recent:
            oldest = release_order(next((table.release for table in shipped_tables(engine).values()), "0"))
            releases = self.releases(engine)
            self._recent[engine] = tuple(
                table for table in releases if release_order(table.release) >= oldest
            )
        return Match("unmapped", (), reason, self._recent[engine])

    def _runtime_pin(self, engine: str, image: Image) -> str:
        """The engine release that a released Dynamo runtime image was built for."""
        runtime = program_named(engine).builds.runtime
        if not runtime or repository_name(image) != runtime:
            return ""
        tables = self.match_name(DYNAMO, f"{image.repository}:{image.tag}").tables
        return tables[0].pins.get(engine, "") if len(tables) == 1 else ""

    def _around(self, engine: str, date: str) -> Match:
        """The releases that a nightly of this date may resemble: the last before it, and the next two.

        A release branches before its build date, so a nightly can hold what only the second release after it
        has. Post releases patch an old branch, so they are left out. Where a date in the tag is not known to
        mean the main branch, every later release counts.
        """
        dates = {
            table: _release_date(table) for table in self.releases(engine) if "post" not in table.release
        }
        before = [table for table, built in dates.items() if built and built <= date]
        after = [table for table, built in dates.items() if built > date]
        if not before:
            return self.unmapped(engine, "the nightly is older than every table")
        return Match("nightly", (before[-1], *(after[:2] if program_named(engine).builds.dated else after)))


def _versions_among(names: set[str], engine: str) -> list[str]:
    pattern = re.compile(f"{re.escape(engine)}-({release_pattern(engine)}){re.escape(SUFFIX)}")
    return sorted((named[1] for named in map(pattern.fullmatch, names) if named), key=release_order)


def _release_date(table: Table) -> str:
    """A table that lies over a shipped one does not move that release in time."""
    return (_shipped_like(table) or table).built


def _shipped_like(table: Table) -> Table | None:
    return shipped_tables(table.engine).get(table.file_name)
