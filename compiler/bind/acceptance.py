"""Golden acceptance: AgentX throughput runs, and no others, speculate at a committed acceptance length."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

from ..data import facts
from ..diagnostics import failure, see, suggest
from ..load.files import Reader
from ..model.engine import AcceptanceKeys, Engine, engine_of
from ..model.point import RowPoint
from ..model.recipe import Recipe, Role
from ..model.speculation import Speculation, speculation
from ..model.tree import Node, drop, put
from ..model.values import show
from ..model.variables import job_variable

LAYER = "acceptance"


class Curves:
    """A project's golden acceptance curves."""

    def __init__(self, reader: Reader, folder: str) -> None:
        self._reader = reader
        self._folder = folder

    @cached_property
    def files(self) -> list[str]:
        return self._reader.files.names(self._folder)

    @cached_property
    def names(self) -> list[str]:
        """The curve files' names. With none, the whole step is skipped."""
        return [path.removeprefix(f"{self._folder}/").removesuffix(".yaml") for path in self.files]

    def forced_length(self, point: RowPoint, recipe: Recipe, own_rules: list[dict[str, Any]]) -> Node | None:
        """The acceptance length that this point must run at, if any."""
        spec = speculation(recipe.generator) if recipe.generator else None
        methods = facts("acceptance")["single-node-methods"]
        if spec and not point.multinode and spec.method not in methods:
            message = f"a single-node point cannot speculate with {show(spec.method)}"
            raise failure(LAYER, message, spec.at, fix=suggest(spec.method, methods))
        if spec is None or not point.agentic or not point.speculates or point.is_eval:
            return None
        if type(spec.length) is not int or spec.length < 1:
            message = (
                f"the draft length must be an integer above 0 to find its acceptance, not {show(spec.length)}"
            )
            raise failure(LAYER, message, spec.at)
        name = _curve_name(point.read("model-prefix"), spec, own_rules)
        return self._length(name, job_variable(point, "THINKING_MODE"), spec)

    def _length(self, name: str, mode: str, spec: Speculation) -> Node:
        path = f"{self._folder}/{name}.yaml"
        document = self._reader.mapping(path, LAYER, spec.at) if name in self.names else None
        if document is None:
            message = f"the golden acceptance curve {path} does not exist"
            raise failure(LAYER, message, spec.at, fix=suggest(name, self.names))
        models = [node for node in document.root.entries.values() if node.is_map]
        if len(models) != 1:
            raise failure(LAYER, "a curve file has one top-level key, the model", document.root)
        length = models[0].get(mode, spec.length)
        if length is None or not models[0][mode].is_map:
            related = [see("curve", models[0].nearest(mode))]
            raise failure(
                LAYER, f"{path} has no {mode} value for draft length {spec.length}", spec.at, related=related
            )
        if type(length.value) not in (int, float) or not 1 <= length.value <= spec.length + 1:
            raise failure(LAYER, f"an acceptance length must be from 1 to {spec.length + 1} here", length)
        return length


def _curve_name(prefix: str, spec: Speculation, own_rules: list[dict[str, Any]]) -> str:
    known = {"model-prefix": prefix, "method": spec.method, "sampling": spec.sampling}
    for rule in (*own_rules, *facts("acceptance")["curves"], {"curve": "{prefix}_{method}"}):
        if all(value in rule.get(key, [value]) for key, value in known.items()) and fnmatchcase(
            spec.draft_model.lower(), rule.get("draft-model", "*")
        ):
            break
    if rule["curve"] is None:
        message = f"the {prefix} {spec.method} curve depends on draft_sample_method: greedy or probabilistic"
        raise failure(LAYER, message, spec.at)
    name: str = rule["curve"].replace("{prefix}", prefix).replace("{method}", spec.method)
    if not re.fullmatch(r"[a-z0-9_.-]+", name):
        raise failure(LAYER, f"{show(name)} cannot be the name of an acceptance curve", spec.at)
    return name


def apply_acceptance(recipe: Recipe, engine: Engine, length: Node | None) -> Node:
    """Force `length` on the roles of `engine` that speculate, and clear any forced length from the rest."""
    tree = recipe.tree
    for name in _variables(engine.acceptance or AcceptanceKeys()):
        tree = drop(tree, ("environment", name))  # it would beat the role's
    for role in recipe.roles.values():
        how, spec = role.engine.acceptance or AcceptanceKeys(), speculation(role)
        forced = length if spec and role.engine is engine and role.name in how.roles else None
        if how.variable:
            tree = _through_variables(tree, role, how, forced)
        elif how.argument:
            tree = _through_argument(tree, role, how.argument, forced)
        elif how.config and spec:
            tree = _through_config(tree, role, spec, how.config, forced)
    return tree


def engine_with_acceptance(point: RowPoint) -> Engine | None:
    engine = engine_of(point.framework)
    return engine if engine and engine.acceptance else None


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
