"""The mappings of flags and variables in a job, and the program that reads each."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ...catalog.flags.frontends import frontend_image, frontend_program, match_frontend
from ...catalog.flags.successors import (
    Move,
    Successor,
    flag_successor,
    is_same_flag,
    is_same_variable,
    variable_successor,
)
from ...compile.job import Job
from ...model.recipe import Role, is_passed
from ...model.tree import KeyPath
from .images import follows_job


class Respelling(NamedTuple):
    """Two keys, as a recipe spells them."""

    old: str
    new: str
    value: str = ""
    """What the new key holds where the old one, a switch, was on."""

    @property
    def names(self) -> tuple[str, str]:
        return self.old, self.new

    @property
    def written(self) -> str:
        return f"{self.new}: {self.value}" if self.value else self.new


class Flags(NamedTuple):
    """The arguments of a role, or without a role, of the frontend."""

    job: Job
    parent: KeyPath
    move: Move
    role: Role | None = None

    def name(self, key: str) -> str:
        """The key as the program receives it."""
        return self.role.flag_name(key) if self.role else key

    def rename_of(self, key: str) -> Respelling | None:
        successor = flag_successor(self.move, self.name(key))
        if successor is None:
            return None
        keeps_underscores = "_" in key and "-" not in key and self.name(key) != key
        name = successor.name.replace("-", "_") if keeps_underscores else successor.name
        return Respelling(key, name, successor.value)

    def reads_alike(self, rename: Respelling) -> bool:
        return is_same_flag(
            self.move.new, self.name(rename.old), Successor(self.name(rename.new), rename.value)
        )

    def has(self, key: str) -> bool:
        args = self.job.tree.entries_at(*self.parent)
        return any(self.name(other) == self.name(key) and is_passed(args[other].value) for other in args)


class Variables(NamedTuple):
    """A role's own variables, or those of the whole job as one role sees them."""

    job: Job
    parent: KeyPath
    move: Move
    role: Role

    def rename_of(self, key: str) -> Respelling | None:
        successor = variable_successor(self.move, key)
        return Respelling(key, successor.name) if successor else None

    def reads_alike(self, rename: Respelling) -> bool:
        is_foreign = not rename.old.startswith(tuple(self.role.engine.builds.variables))
        return is_foreign or is_same_variable(self.move.new, *rename.names)

    def has(self, key: str) -> bool:
        return key in self.role.env or key in self.job.tree.entries_at("environment")


Consumer = Flags | Variables


def readers_of(job: Job, image: str) -> Iterator[Consumer]:
    """`image` is the one that the job is to run. A role or frontend with another than the job's keeps it."""
    catalog = job.workspace.catalog
    for role in job.recipe.roles.values():
        engine, old = role.engine.name, job.image_of(role)
        new = image if follows_job(job, role.container) else old.value
        move = Move(catalog, engine, catalog.match(engine, old.value), catalog.match(engine, new))
        if not role.engine.passing.file:
            yield Flags(job, role.paths["args"], move, role)
        yield Variables(job, role.paths["env"], move, role)
        yield Variables(job, ("environment",), move, role)
    if job.tree.get("frontend", "args"):
        program, old = frontend_program(job.recipe), frontend_image(job.recipe, job.image)
        images = old, old.giving(image) if follows_job(job, old) else old
        before, after = (match_frontend(catalog, program, job.recipe, node)[0] for node in images)
        yield Flags(job, ("frontend", "args"), Move(catalog, program, before, after))
