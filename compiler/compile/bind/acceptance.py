"""Writing a golden acceptance length into a recipe, in the way that each engine takes it.

The acceptance length is the mean number of tokens that one step of speculative decoding yields. AgentX
throughput runs force it to a measured ("golden") value, which `curves.py` looks up.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from ...model.diagnostics import failure, see
from ...model.edition import first_edition
from ...model.engine import AcceptanceKeys, Engine
from ...model.point import RowPoint
from ...model.recipe import Recipe, Role
from ...model.speculation import Speculation, speculation
from ...model.topology.agree import framework_engine
from ...model.tree import Node, drop, put
from .curves import LAYER, Curves, needs_golden_length, own_curve_rule
from .identity import identified, is_adaptive, model_rules


class Forced(NamedTuple):
    """A recipe after the curves have decided its acceptance length, which may be none."""

    tree: Node
    length: Node | None


def force_golden(recipe: Recipe, point: RowPoint, curves: Curves, settings: Node) -> Forced | None:
    """Give a job its golden length, or remove any length from a job that has none. None leaves it as it is.

    A job that needs a golden length and cannot be given one is refused.
    """
    if not curves.names or is_left_to_recipe(point, recipe, settings):
        return None
    engine = engine_with_acceptance(point, recipe)
    if needs_golden_length(point) and recipe.generator:
        _require_forcible(recipe.generator, engine, point)
    if engine is None:
        return None
    length = curves.forced_length(point, recipe, settings)
    return Forced(apply_acceptance(recipe, engine, length, point), length)


def is_left_to_recipe(point: RowPoint, recipe: Recipe, settings: Node) -> bool:
    """Whether the project's rule for the job has `curve: null`. Accuracy is never left to a forced length."""
    if point.is_eval or not settings.items_at("curves"):
        return False
    rule = own_curve_rule(point, identified(recipe.generator, point), settings)
    return rule is not None and rule.read("curve") is None


def opting_out(point: RowPoint) -> str:
    """The advice for a job that the curves should leave alone."""
    rule = {"model-prefix": [point.read("model-prefix")], "framework": [point.framework], "curve": None}
    return f"to run the recipe as it is written, add to infx.yaml: curves: [{json.dumps(rule)}]"


def _require_forcible(role: Role, engine: Engine | None, point: RowPoint) -> None:
    """Refuse a job whose generating role would not get the length that is forced through `engine`."""
    forcing, label = role.engine.acceptance, point.fields["framework"]
    if forcing is None or role.name not in forcing.roles:
        why, fix = f"infx knows no way to force one on {role.engine.title}'s {role.name} workers", ""
    elif not point.edition.has(forcing):
        why = f"edition {point.edition.number} forces none on {role.engine.title}"
        fix = f"move the project to edition {forcing.since}; "
    elif role.engine is not engine:
        why = f"the framework is {label.value} and the {role.name} workers run {role.engine}"
        fix = "correct the entry's framework; "
    else:
        return
    raise failure(
        LAYER,
        f"a speculating AgentX job needs a golden acceptance length, but {why}",
        label,
        related=[see("recipe", role.engine_node or role.at("args"))],
        fix=fix + opting_out(point),
    )


def apply_acceptance(
    recipe: Recipe, engine: Engine, length: Node | None, point: RowPoint | None = None
) -> Node:
    """Force `length` on the roles of `engine` that speculate, and clear any forced length from the rest.

    Without `point`, the rules of the first edition apply.
    """
    tree = recipe.tree
    for name in _variables(engine.acceptance or AcceptanceKeys()):
        tree = drop(tree, ("environment", name))  # it would beat the role's
    edition = point.edition if point else first_edition()
    for role in recipe.roles.values():
        forcing, spec = role.engine.acceptance or AcceptanceKeys(), speculation(role)
        if not edition.has(forcing):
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
        for rule in model_rules(role, point):
            values |= dict.fromkeys(rule.removed_when_forced, None)
    else:
        values = dict(forcing.real_args.get(spec.method, {}))
    cause = length or spec.at
    for name, value in values.items():
        path = role.arg_path(name)
        tree = drop(tree, path) if value is None else put(tree, path, cause.giving(value, LAYER))
    return tree


def engine_with_acceptance(point: RowPoint, recipe: Recipe) -> Engine | None:
    """The engine of the point's framework, if the point's edition can force a length on it."""
    engine = framework_engine(point, recipe)
    return engine if engine.acceptance and point.edition.has(engine.acceptance) else None


def stated_length(role: Role | None) -> Node | None:
    """The acceptance length that a recipe forces on a role's workers, at the line that does it."""
    keys = role.engine.acceptance if role else None
    if role is None or keys is None:
        return None
    if keys.variable:
        variable = role.recipe.tree.get("environment", keys.variable) or role.env.get(keys.variable)
        is_on = variable and variable.value and not str(variable.value).startswith("-")
        return as_length(variable, keys.offset) if variable and is_on else None
    if keys.argument:
        argument = role.arg(keys.argument)
        return as_length(argument) if argument else None
    spec = speculation(role)
    if spec is None or spec.config.get(keys.config["method"]) != keys.config["forced"]:
        return None
    return as_length(spec.at.giving(spec.config.get(keys.config["length"], "the recipe's own rates")))


def as_length(node: Node, offset: int = 0) -> Node:
    """The node as an acceptance length, less the engine's `offset`. What is no number stays as it is."""
    with suppress(TypeError, ValueError):
        return node.giving(round(float(node.plain) - offset, 6))
    return node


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
