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
from ..model.values import as_int, show
from ..model.variables import job_variable
from .identity import curve_by_identity, identified, setting

LAYER = "acceptance"
_IDENTITIES = "identities.yaml"
_ABOUT_THE_CURVE = ("collection", "source_run")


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

    def behind(self, length: Node, point: RowPoint) -> list[str]:
        """The files that decide a forced length."""
        identities = f"{self._folder}/{_IDENTITIES}"
        chooses = point.edition.identifies_speculation and identities in self.files
        return [length.source.file, identities] if chooses else [length.source.file]

    def forced_length(self, point: RowPoint, recipe: Recipe, own_rules: list[dict[str, Any]]) -> Node | None:
        """The acceptance length that this point must run at, if any."""
        role = recipe.generator
        spec, methods = identified(role, point), point.edition.single_node_methods
        if spec and not point.multinode and spec.method not in methods:
            message = f"a single-node point cannot speculate with {show(spec.method)}"
            raise failure(LAYER, message, spec.at, fix=suggest(spec.method, methods))
        if role is None or spec is None or not point.agentic or not point.speculates or point.is_eval:
            return None
        if all(_is_adaptive(other, point) for other in recipe.roles.values() if speculation(other)):
            return None
        if type(spec.length) is not int or spec.length < 1:
            message = (
                f"the draft length must be an integer above 0 to find its acceptance, not {show(spec.length)}"
            )
            raise failure(LAYER, message, spec.at)
        _require_chain(role, spec, point)
        return self._length(
            self._name(point, role, spec, own_rules), job_variable(point, "THINKING_MODE"), spec
        )

    def _name(self, point: RowPoint, role: Role, spec: Speculation, own_rules: list[dict[str, Any]]) -> str:
        """The project's own rules come first. Then `identities.yaml` decides, or else the curves' names."""
        prefix = point.read("model-prefix")
        if (name := _curve_name(prefix, spec, own_rules)) is not None:
            return name
        if point.edition.identifies_speculation and (
            identities := self._reader.mapping(f"{self._folder}/{_IDENTITIES}", LAYER, spec.at)
        ):
            return curve_by_identity(identities.root, role, spec, point)
        return (
            _curve_name(prefix, spec, [*facts("acceptance")["curves"], {"curve": "{prefix}_{method}"}]) or ""
        )

    def _length(self, name: str, mode: str, spec: Speculation) -> Node:
        path = f"{self._folder}/{name}.yaml"
        document = self._reader.mapping(path, LAYER, spec.at) if name in self.names else None
        if document is None:
            message = f"the golden acceptance curve {path} does not exist"
            raise failure(LAYER, message, spec.at, fix=suggest(name, self.names))
        models = [
            node for key, node in document.root.entries.items() if node.is_map and key not in _ABOUT_THE_CURVE
        ]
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


def _curve_name(prefix: str, spec: Speculation, rules: list[dict[str, Any]]) -> str | None:
    """The curve that the first matching rule names."""
    known = {"model-prefix": prefix, "method": spec.method, "sampling": spec.sampling}
    for rule in rules:
        if all(value in rule.get(key, [value]) for key, value in known.items()) and fnmatchcase(
            spec.draft_model.lower(), rule.get("draft-model", "*")
        ):
            break
    else:
        return None
    if rule["curve"] is None:
        message = f"the {prefix} {spec.method} curve depends on draft_sample_method: greedy or probabilistic"
        raise failure(LAYER, message, spec.at)
    name: str = rule["curve"].replace("{prefix}", prefix).replace("{method}", spec.method)
    if not re.fullmatch(r"[a-z0-9_.-]+", name):
        raise failure(LAYER, f"{show(name)} cannot be the name of an acceptance curve", spec.at)
    return name


def _is_adaptive(role: Role, point: RowPoint) -> bool:
    """Whether the role varies its draft length, so that no one acceptance length holds for it."""
    spec, switch = speculation(role), role.engine.identity.adaptive
    return bool(
        point.edition.identifies_speculation and spec and switch and setting(role, spec, switch) is True
    )


def _require_chain(role: Role, spec: Speculation, point: RowPoint) -> None:
    """Some curves hold only for a draft of one chain: a token for each step, and no branches."""
    keys, how = role.engine.identity, role.engine.acceptance or AcceptanceKeys()
    if not point.edition.identifies_speculation or not (
        spec.method in how.chain_methods
        or any(spec.method in rule["method"] for rule in _rules("chain-only", role, point))
    ):
        return
    for name, wanted in ((keys.draft_tokens, spec.length + 1), (keys.top_k, 1)):
        if name and as_int(setting(role, spec, name)) != wanted:
            message = f"{name} must be {wanted} for a golden acceptance length at {spec.length} steps"
            raise failure(LAYER, message, role.arg(name) or spec.at)


def _rules(table: str, role: Role, point: RowPoint) -> list[dict[str, Any]]:
    """The rules of a table in `data/acceptance.yaml` for this model and engine."""
    rules = facts("acceptance")[table] if point.edition.identifies_speculation else ()
    prefix = point.read("model-prefix")
    return [r for r in rules if r["engine"] == role.engine.name and fnmatchcase(prefix, r["model-prefix"])]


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
        if point and _is_adaptive(role, point):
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
    for rule in _rules("removed-when-forced", role, point) if length else ():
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
