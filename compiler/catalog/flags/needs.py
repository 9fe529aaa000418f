"""The tables that a job lacks for an exact verdict, and where each can be had."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from ...model.image import is_file, normalise, parse_image
from ...model.recipe import Recipe
from ...model.tree import Node
from .frontends import dynamo_source, frontend_image, frontend_program, match_frontend
from .images import commit_of, holds
from .match import Match
from .programs import DYNAMO, program_named
from .store import Catalog
from .table import Table, has_tables, release_pattern


class Need(NamedTuple):
    """One table that is lacking."""

    program: str
    origin: Literal["wheel", "git", "image", "unknown"]
    release: str = ""
    image: str = ""
    """What the table is pinned to: an image, or the commit that Dynamo is built from."""
    revision: str = ""

    @property
    def title(self) -> str:
        title = program_named(self.program).title
        return f"{title} {self.release}" if self.release else f"the {title} of {self.image}"

    @property
    def by_hand(self) -> str:
        """The command that makes the table from a source that the user has."""
        if self.release:
            return f"infx catalog add SOURCE --engine {self.program} --release {self.release}"
        source = "REPOSITORY" if self.revision else "IMAGE.sqsh"
        commit = ["--commit", self.revision] if self.revision else []
        return shlex.join(["infx", "catalog", "add", source, *commit, "--image", self.image])

    def source(self, repositories: Mapping[str, str]) -> str:
        """Where it is got from. `repositories` replace the programs' public ones."""
        builds = program_named(self.program).builds
        if self.origin == "wheel":
            return f"the wheel {builds.package}=={self.release}"
        return repositories.get(self.program, builds.git) if self.origin == "git" else self.image

    def get(self, repositories: Mapping[str, str]) -> Table:
        from ..make.extract import extract_commit
        from ..make.sources import published_table, tables_of

        if self.origin == "wheel":
            return published_table(self.program, self.release)
        if self.origin == "git":
            source = self.source(repositories)
            return extract_commit(
                source, self.revision, engine=self.program, image=self.image, release=self.release
            )
        (table,) = tables_of(self.image, engine=self.program, image=self.image)
        return table


def needs_of(catalog: Catalog, recipe: Recipe, image: Node) -> Iterator[Need]:
    """The tables that a recipe lacks: its engines', and its frontend's if that is Dynamo or has flags."""
    for role in recipe.roles.values():
        if has_tables(role.engine.name):
            own = (role.container or image).value
            yield from _lacking(role.engine.name, catalog.match(role.engine.name, own), own)
    program = frontend_program(recipe)
    has_flags = bool(recipe.tree.entries_at("frontend", "args"))
    if not has_tables(program) or program == recipe.engine.name or not (has_flags or program == DYNAMO):
        return
    image = frontend_image(recipe, image)
    match, _ = match_frontend(catalog, program, recipe, image)
    source = dynamo_source(recipe) if program == DYNAMO else None
    if source is None:
        yield from (
            need for need in _lacking(program, match, image.value) if has_flags or need.origin != "unknown"
        )
    elif source.commit and not match.certain:
        commit = str(source.commit.value)
        yield Need(
            program, "git" if re.fullmatch(r"\w[!-~]*", commit) else "unknown", image=commit, revision=commit
        )
    elif re.fullmatch(release_pattern(program), match.missing_release):
        yield Need(program, "wheel", match.missing_release)


def _lacking(program: str, match: Match, image: str) -> Iterator[Need]:
    """The table that would make `match` exact, if it is not, and where that table can be had."""
    if match.kind in ("exact", "runtime"):
        return
    builds, parsed = program_named(program).builds, parse_image(image)
    if release := match.missing_release:
        yield (
            Need(program, "wheel", release)
            if builds.package
            else Need(program, "git", release, revision=f"v{release}")
        )
    elif is_file(image):
        yield Need(program, "image" if os.access(image, os.R_OK) else "unknown", image=image)
    elif builds.git and holds(parsed, program) and (commit := commit_of(parsed)):
        yield Need(program, "git", image=normalise(image).partition("@")[0], revision=commit)
    else:
        yield Need(program, "unknown", image=normalise(image))
