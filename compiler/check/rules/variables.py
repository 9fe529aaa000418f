"""Environment variables that contradict the row, have no effect, or do not survive the launch."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from ...compile.bind.ownership import ENV, owned_for
from ...compile.job import Job
from ...model.diagnostics import see
from ...model.edition import Edition
from ...model.point import Kind, RowPoint
from ...model.recipe import Recipe
from ...model.tree import Node
from ...model.values import as_bool, show
from ...model.variables import VARIABLES
from ..rule import Finding, error, note, recipe_rule, row_rule, warning
from ..views.checks import CHECKS

_SETTING = re.compile(r"[A-Za-z_][A-Za-z0-9_]*=")


@row_rule(
    "workflow-variable",
    reason="""The workflow derives MODEL, CONC and their like from the row. A copy in a role's or the
    frontend's env, or in environment, does not follow the row. It is a warning where it contradicts the
    row, and a note where it only repeats it.""",
    fix="delete the copy; if a process needs the value, derive it, as in ${{ point.conc }}",
    example="""
    recipe: {roles: {agg: {env: {CONC: "64"}}}}
    """,
)
def workflow_variable(job: Job, row: RowPoint) -> Iterator[Finding]:
    recipe, names = job.recipe, _row_variables(row.kind, row.edition)
    role_paths = [role.paths["env"] for role in recipe.roles.values()]
    for path in [("environment",), ("frontend", "env"), *role_paths]:
        env = recipe.tree.entries_at(*path)
        for name in sorted(names & env.keys()):
            given = recipe.tree.read(*ENV, name, default=row.environment().get(name))
            if given is None:
                continue
            node, related = env[name], [see("row", _source(row, name))]
            if not _same(node.value, given):
                message = f"{name} is {show(node.value)} here, but the workflow's is {show(given)}"
                yield warning(message, node, related=related)
            elif job.composition.tree.read(*path, name) == node.value:  # not an expression
                yield note(f"{name} repeats what the row gives", node, key=True, related=related)


@lru_cache(maxsize=32)
def _row_variables(kind: Kind, edition: Edition) -> frozenset[str]:
    """The variables that the workflow derives from the row, less those that a recipe may copy."""
    names = {owned.path[-1] for owned in owned_for(kind, edition) if owned.path[:-1] == ENV}
    return frozenset(names - CHECKS.content.free_copies)


def _same(left: str, right: str) -> bool:
    return left == right or (as_bool(left) is not None and as_bool(left) == as_bool(right))


def _source(point: RowPoint, name: str) -> Node:
    """The line of the row that a workflow variable comes from."""
    path = next((variable.path for variable in VARIABLES if variable.name == name), ())
    return point.settings.get(name) or point.fields.nearest(*path)


@recipe_rule(
    "shadowed-variable",
    reason="""srt-slurm lays the top-level environment over each role's env, so the role's value is never
    used.""",
    fix="move the variable from environment into each role's env, or delete the role's",
    example="""
    recipe:
      environment: {NCCL_DEBUG: WARN}
      roles: {agg: {env: {NCCL_DEBUG: INFO}}}
    """,
)
def shadowed_variable(job: Job) -> Iterator[Finding]:
    for name, winner in job.tree.entries_at("environment").items():
        for node in _role_values(job.recipe, name):
            if node.value != winner.value:
                message = (
                    f"{name} is {show(node.value)} for this role, but environment's {show(winner.value)} wins"
                )
                yield warning(message, node, related=[see("wins", winner)])


def _role_values(recipe: Recipe, name: str) -> list[Node]:
    return [role.env[name] for role in recipe.roles.values() if name in role.env]


@row_rule(
    "setting-name",
    reason="""The workflow exports each of additional-settings as the job starts, and stops at one that it
    cannot.""",
    fix="write NAME=value, with only letters, digits and _ in the name",
    example="""
    row: {worker: {additional-settings: [PREFILL-NODES=1]}}
    """,
)
def setting_name(job: Job, row: RowPoint) -> Iterator[Finding]:
    for role in ("prefill", "decode"):
        for item in row.fields.items_at(role, "additional-settings"):
            if not _SETTING.match(item.value):
                yield error(f"{show(item.value)} does not set a variable", item)
