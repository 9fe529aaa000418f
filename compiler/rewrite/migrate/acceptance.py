"""The acceptance length that a job was forced to, before and after. It scales the score directly."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ...compile.bind.acceptance import apply_acceptance, as_length, engine_with_acceptance, stated_length
from ...compile.job import Job
from ...model.point import additional_settings
from ...model.recipe import Recipe
from ...model.tree import KeyPath, Node
from ...model.values import as_bool
from .differences import Difference, differences
from .draft import row_of
from .facts import MIGRATION
from .findings import Remark, where

_NOT_FORCED = "not forced"


class Acceptance:
    """Compares a job's forced acceptance length with the one that ran before.

    That came from the old recipe, or from the old row's settings, which a launcher applied.
    """

    def __init__(self, recipe: Recipe, row: Node | None, job: Job) -> None:
        self._recipe, self._job, self._point = recipe, job, row_of(job)
        self._engine = engine_with_acceptance(self._point, job.recipe)
        self._setting = _launcher_setting(row) if row and not self._point.is_eval else None
        self.tree = recipe.tree
        """The old recipe, with what the new project's curves do to it."""
        if self._engine and job.unforced:
            self.tree = apply_acceptance(recipe, self._engine, job.acceptance)

    def changes(self) -> list[Difference]:
        """What the curves change in the recipe's text."""
        if self.tree is self._recipe.tree:
            return []
        return list(differences(self._recipe.tree.plain, self.tree.plain))

    def findings(self) -> Iterator[Remark]:
        key = self._point.config_key
        old, new = (
            self._setting or stated_length(self._recipe.generator),
            stated_length(self._job.recipe.generator),
        )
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


def _launcher_setting(row: Node) -> Node | None:
    """The acceptance length that a row's settings told the old launcher to force, if they did."""
    names, given = MIGRATION.content.acceptance_settings, dict(additional_settings(row))
    switch = given.get(names.switch)
    if switch is None or not as_bool(switch.value):
        return None
    return as_length(given.get(names.length) or switch.giving("the launcher's choice"))


def _meaning(tree: Node, path: KeyPath) -> dict[Any, Any]:
    """The key at `path`, with any JSON in its value read, so that spacing and `2.50` make no difference."""
    node = tree.get(*path)
    if node is None:
        return {}
    with suppress(TypeError, ValueError):
        return {path[-1]: json.loads(node.plain)}
    return {path[-1]: node.plain}
