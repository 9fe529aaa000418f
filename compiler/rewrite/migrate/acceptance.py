"""The acceptance length that a job was forced to, before and after. It scales the score directly."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ...compile.bind.acceptance import apply_acceptance, engine_with_acceptance
from ...compile.job import Job
from ...data import facts
from ...model.point import additional_settings
from ...model.recipe import Recipe
from ...model.speculation import speculation
from ...model.tree import KeyPath, Node
from ...model.values import as_bool
from .differences import Difference, differences
from .draft import row_of
from .findings import Remark, where

_NOT_FORCED = "not forced"


class Acceptance:
    """Compares a job's forced acceptance length with the one that ran before.

    That came from the old recipe, or from the old row's settings, which a launcher applied.
    """

    def __init__(self, recipe: Recipe, row: Node | None, job: Job) -> None:
        self._recipe, self._job, self._point = recipe, job, row_of(job)
        self._engine = engine_with_acceptance(self._point)
        self._setting = _launcher_setting(row) if row and not self._point.is_eval else None
        self.tree = recipe.tree
        """The old recipe, with what the new project's curves do to it."""
        if self._engine and job.workspace.curves.names:
            self.tree = apply_acceptance(recipe, self._engine, job.acceptance)

    def changes(self) -> list[Difference]:
        """What the curves change in the recipe's text."""
        if self.tree is self._recipe.tree:
            return []
        return list(differences(self._recipe.tree.plain, self.tree.plain))

    def findings(self) -> Iterator[Remark]:
        key = self._point.config_key
        old, new = self._setting or forced_length(self._recipe), forced_length(self._job.recipe)
        before, after = (_NOT_FORCED if length is None else length.value for length in (old, new))
        if before != after:
            source = f", from {self._job.acceptance.source.file}" if self._job.acceptance else ""
            generator = self._recipe.generator
            place = old or (generator.at("args") if generator else self._recipe.tree)
            yield Remark("acceptance", f"acceptance length: {before} -> {after}{source}", where(place), key)
        for change in self.changes():
            real = list(self._real_changes(change.path))
            yield from (Remark("acceptance-keys", str(part), key=key) for part in real)
            if not real:
                yield Remark("same-acceptance", str(change), key=key)

    def _real_changes(self, path: KeyPath) -> Iterator[Difference]:
        """What the engine reads differently at `path`, once the old launcher has done its part."""
        ran = self._recipe.tree
        if self._engine and self._setting and type(self._setting.value) is float:
            ran = apply_acceptance(self._recipe, self._engine, self._setting)
        yield from differences(_meaning(ran, path), _meaning(self.tree, path), path[:-1])


def forced_length(recipe: Recipe) -> Node | None:
    """The acceptance length that a recipe forces on the workers that generate, at the line that does it."""
    role = recipe.generator
    keys = role.engine.acceptance if role else None
    if role is None or keys is None:
        return None
    if keys.variable:
        variable = recipe.tree.get("environment", keys.variable) or role.env.get(keys.variable)
        return _as_length(variable, keys.offset) if variable else None
    if keys.argument:
        argument = role.arg(keys.argument)
        return _as_length(argument) if argument else None
    spec = speculation(role)
    if spec is None or spec.config.get(keys.config["method"]) != keys.config["forced"]:
        return None
    return _as_length(spec.at.giving(spec.config.get(keys.config["length"], "the recipe's own rates")))


def _launcher_setting(row: Node) -> Node | None:
    """The acceptance length that a row's settings told the old launcher to force, if they did."""
    names, given = facts("migration")["acceptance-settings"], dict(additional_settings(row))
    switch = given.get(names["switch"])
    if switch is None or not as_bool(switch.value):
        return None
    return _as_length(given.get(names["length"]) or switch.giving("the launcher's choice"))


def _as_length(node: Node, offset: int = 0) -> Node:
    """The node as an acceptance length, less the engine's `offset`. What is no number stays as it is."""
    with suppress(TypeError, ValueError):
        return node.giving(round(float(node.plain) - offset, 6))
    return node


def _meaning(tree: Node, path: KeyPath) -> dict[Any, Any]:
    """The key at `path`, with any JSON in its value read, so that spacing and `2.50` make no difference."""
    node = tree.get(*path)
    if node is None:
        return {}
    with suppress(TypeError, ValueError):
        return {path[-1]: json.loads(node.plain)}
    return {path[-1]: node.plain}
