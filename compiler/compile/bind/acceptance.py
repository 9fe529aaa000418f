"""Writing a golden acceptance length into a recipe, in the way that each engine takes it.

The acceptance length is the mean number of tokens that one step of speculative decoding yields. AgentX
throughput runs force it to a measured ("golden") value, which `curves.py` looks up.
"""

from __future__ import annotations

import json
from collections.abc import Mapping

from ...model.diagnostics import failure
from ...model.engine import AcceptanceKeys, Engine, engine_of
from ...model.point import RowPoint
from ...model.recipe import Recipe, Role
from ...model.speculation import Speculation, speculation
from ...model.tree import Node, drop, put
from .curves import LAYER
from .identity import is_adaptive, model_rules


def apply_acceptance(
    recipe: Recipe, engine: Engine, length: Node | None, point: RowPoint | None = None
) -> Node:
    """Force `length` on the roles of `engine` that speculate, and clear any forced length from the rest.

    Without `point`, the rules of edition 1 apply.
    """
    tree = recipe.tree
    for name in _variables(engine.acceptance or AcceptanceKeys()):
        tree = drop(tree, ("environment", name))  # it would beat the role's
    edition_number = point.edition.number if point else 1
    for role in recipe.roles.values():
        forcing, spec = role.engine.acceptance or AcceptanceKeys(), speculation(role)
        if forcing.from_edition > edition_number:
            continue
        forced = length if spec and role.engine is engine and role.name in forcing.roles else None
        if point and is_adaptive(role, point):
            forced = None
        if forcing.variable:
            tree = _through_variables(tree, role, forcing, forced)
        elif forcing.argument:
            tree = _through_argument(tree, role, forcing.argument, forced)
        elif forcing.config and spec:
            tree = _through_config(tree, role, spec, forcing.config, forced)
        if point:
            tree = _with_companion_args(tree, role, forcing, forced, point)
    return tree


def _with_companion_args(
    tree: Node, role: Role, forcing: AcceptanceKeys, length: Node | None, point: RowPoint
) -> Node:
    """Write the arguments that go with a forced length, or with real speculation."""
    if refused := role.arg(*forcing.refused_args):
        message = f"{role.engine.title} must speculate through its own flags, so that its method can be read"
        raise failure("speculation", message, refused, key=True)
    spec = speculation(role)
    if spec is None:
        return tree
    if length:
        values = dict(forcing.forced_args)
        for rule in model_rules("removed-when-forced", role, point):
            values |= dict.fromkeys(rule["args"], None)
    else:
        values = dict(forcing.real_args.get(spec.method, {}))
    cause = length or spec.at
    for name, value in values.items():
        path = role.arg_path(name)
        tree = drop(tree, path) if value is None else put(tree, path, cause.giving(value, LAYER))
    return tree


def engine_with_acceptance(point: RowPoint) -> Engine | None:
    """The engine of the point's framework, if the point's edition can force a length on it."""
    engine = engine_of(point.framework)
    forcing = engine.acceptance if engine else None
    return engine if forcing and forcing.from_edition <= point.edition.number else None


def _variables(forcing: AcceptanceKeys) -> list[str]:
    """The names of the environment variables that force a length, if the engine takes it that way."""
    return [forcing.variable, *forcing.env] if forcing.variable else []


def _through_variables(tree: Node, role: Role, forcing: AcceptanceKeys, length: Node | None) -> Node:
    """Set the role's variables that force `length`. With no length, remove them."""
    if length is None:
        for name in _variables(forcing):
            tree = drop(tree, (*role.paths["env"], name))
        return tree
    for name, value in {forcing.variable: f"{length.value + forcing.offset:g}", **forcing.env}.items():
        tree = put(tree, (*role.paths["env"], name), length.giving(value))
    return tree


def _through_argument(tree: Node, role: Role, name: str, length: Node | None) -> Node:
    """Set the role's argument `name` to `length`. With no length, remove it."""
    path = (*role.paths["args"], name)
    return put(tree, path, length.giving(json.loads(f"{length.value:g}"))) if length else drop(tree, path)


def _through_config(
    tree: Node, role: Role, spec: Speculation, keys: Mapping[str, str], length: Node | None
) -> Node:
    """Force `length` in the role's JSON speculation config. With no length, restore real sampling."""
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
