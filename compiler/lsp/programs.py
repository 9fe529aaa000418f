"""Which program reads the keys at a place in a recipe, and which of its tables describe them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..catalog.flags.frontends import frontend_image, frontend_program, match_frontend
from ..catalog.flags.match import Match
from ..catalog.flags.programs import DYNAMO, program_named
from ..catalog.flags.store import Catalog
from ..catalog.flags.table import Flag, Table
from ..model.recipe import ROLES, Role
from ..model.tree import KeyPath
from .uses import Use


class Program(NamedTuple):
    """An engine or a frontend, as one image has it, and what it reads at the place."""

    name: str
    tables: tuple[Table, ...]
    """The builds that the image may hold. Where that is any, only the newest."""
    is_variable: bool = False
    inside: KeyPath = ()
    """The keys from the program's arguments down to the place."""
    worker_tables: tuple[Table, ...] = ()
    """Those of the Dynamo worker, which takes its own flags first."""
    has_server: bool = True

    @property
    def reads_file(self) -> bool:
        """Whether srtctl writes its arguments to a file, and not as flags."""
        return bool(program_named(self.name).passing.file)

    def spelling(self, key: str) -> str:
        """An argument's key as the program receives it."""
        return key.replace("_", "-") if program_named(self.name).passing.folds else key

    def keys(self, inside: KeyPath) -> dict[str, Flag]:
        """What may be written under these keys of the arguments. Under none, that is the flags."""
        keys: dict[str, Flag] = {}
        for table in (*self.tables, *self.worker_tables):
            own = {
                name: flag for name, flag in table.flags.items() if self.has_server or not flag.get("server")
            }
            for depth, step in enumerate(inside):
                own = table.keys_of(own.get(step if depth else table.flag(self.spelling(step)), {}))
            keys |= {name: flag for name, flag in own.items() if "removed" not in flag}
        return keys

    def described(self, path: KeyPath) -> Flag:
        """What is known of one flag, under any name that the program takes, or of a key inside one."""
        if len(path) > 1:
            return self.keys(path[:-1]).get(path[-1], {})
        flags, name = self.keys(()), self.spelling(path[0])
        full_names = (name, *(table.flag(name) for table in self.tables))
        return next((flags[full_name] for full_name in full_names if full_name in flags), Flag())

    def variables(self) -> set[str]:
        return {name for table in self.tables for name in table.variables if table.reads(name)}


def programs_at(catalog: Catalog, uses: Iterable[Use], path: KeyPath) -> list[Program]:
    """`path` is from the top of a recipe. Programs without a table are left out."""
    programs = (program for use in uses for program in _programs(catalog, use, path))
    return [program for program in dict.fromkeys(programs) if program.tables]


def _programs(catalog: Catalog, use: Use, path: KeyPath) -> Iterator[Program]:
    recipe = use.recipe
    if path[:2] == ("frontend", "args"):
        name = frontend_program(recipe)
        match, _ = match_frontend(catalog, name, recipe, frontend_image(recipe, use.image))
        yield Program(name, _tables(match), inside=path[2:])
    for role in (Role(recipe, name) for name in ROLES):
        args, name, image = role.paths["args"], role.engine.name, role.container or use.image
        is_shared_env = path == ("environment",) and (role.name in recipe.roles or not recipe.roles)
        if is_shared_env or path == role.paths["env"]:
            yield Program(name, _tables(catalog.match(name, image.value)), is_variable=True)
        elif path[: len(args)] == args:
            dynamo = (
                _tables(match_frontend(catalog, DYNAMO, recipe, image)[0])
                if recipe.has_dynamo_workers
                else ()
            )
            workers = [table.worker_tables[name] for table in dynamo if name in table.workers]
            yield Program(
                name,
                _tables(catalog.match(name, image.value)),
                inside=path[len(args) :],
                worker_tables=() if role.engine.passing.file else tuple(workers),
                has_server=role.has_server,
            )


def _tables(match: Match) -> tuple[Table, ...]:
    return match.candidates[-1:] if match.kind == "unmapped" else match.candidates
