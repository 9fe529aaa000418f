"""Writing a golden acceptance length into a recipe, in the way that each engine takes it."""

from __future__ import annotations

import json
from collections.abc import Mapping

from ..diagnostics import failure
from ..model.engine import AcceptanceKeys, Engine, engine_of
from ..model.point import RowPoint
from ..model.recipe import Recipe, Role
from ..model.speculation import Speculation, speculation
from ..model.tree import Node, drop, put
from .curves import LAYER
from .identity import is_adaptive, model_rules


def apply_acceptance(
    recipe: Recipe, engine: Engine, length: Node | None, point: RowPoint | None = None
) -> Node:
    """Force `length` on the roles of `engine` that speculate, and clear any forced length from the rest.

    Without `point`, it does what edition 1 does.
    """
    tree = recipe.tree
    for name in _variables(engine.acceptance or AcceptanceKeys()):
        tree = drop(tree, ("environment", name))  # it would beat the role's
    for role in recipe.roles.values():
        how, spec = role.engine.acceptance or AcceptanceKeys(), speculation(role)
        if how.from_edition > (point.edition.number if point else 1):
            continue
        forced = length if spec and role.engine is engine and role.name in how.roles else None
        if point and is_adaptive(role, point):
            forced = None
        if how.variable:
            tree = _through_variables(tree, role, how, forced)
        elif how.argument:
            tree = _through_argument(tree, role, how.argument, forced)
        elif how.config and spec:
            tree = _through_config(tree, role, spec, how.config, forced)
        if point:
            tree = _with_companion_args(tree, role, how, forced, point)
    return tree


def _with_companion_args(
    tree: Node, role: Role, how: AcceptanceKeys, length: Node | None, point: RowPoint
) -> Node:
    """Write the arguments that go with a forced length, or with real speculation."""
    if refused := role.arg(*how.refused_args):
        message = f"{role.engine.title} must speculate through its own flags, so that its method can be read"
        raise failure("speculation", message, refused, key=True)
    spec = speculation(role)
    if spec is None:
        return tree
    values = dict(how.forced_args if length else how.real_args.get(spec.method, {}))
    for rule in model_rules("removed-when-forced", role, point) if length else ():
        values |= dict.fromkeys(rule["args"])
    for name, value in values.items():
        path = role.arg_path(name)
        tree = (
            drop(tree, path) if value is None else put(tree, path, (length or spec.at).giving(value, LAYER))
        )
    return tree


def engine_with_acceptance(point: RowPoint) -> Engine | None:
    engine = engine_of(point.framework)
    how = engine.acceptance if engine else None
    return engine if how and how.from_edition <= point.edition.number else None


def _variables(how: AcceptanceKeys) -> list[str]:
    return [how.variable, *how.env] if how.variable else []


def _through_variables(tree: Node, role: Role, how: AcceptanceKeys, length: Node | None) -> Node:
    if length is None:
        for name in _variables(how):
            tree = drop(tree, (*role.paths["env"], name))
        return tree
    for name, value in {how.variable: f"{length.value + how.offset:g}", **how.env}.items():
        tree = put(tree, (*role.paths["env"], name), length.giving(value))
    return tree


def _through_argument(tree: Node, role: Role, name: str, length: Node | None) -> Node:
    path = (*role.paths["args"], name)
    return put(tree, path, length.giving(json.loads(f"{length.value:g}"))) if length else drop(tree, path)


def _through_config(
    tree: Node, role: Role, spec: Speculation, keys: Mapping[str, str], length: Node | None
) -> Node:
    config = dict(spec.config)
    if length:
        config |= {keys["method"]: keys["forced"], keys["length"]: float(length.value)}
    elif config.get(keys["method"]) == keys["forced"] or keys["length"] in config:
        config[keys["method"]] = keys["real"]
        config.pop(keys["length"], None)
    else:
        return tree
    assert role.engine.speculation is not None
    path = role.arg_path(role.engine.speculation.config)
    return put(tree, path, (length or spec.at).giving(json.dumps(config, default=str, skipkeys=True), LAYER))
