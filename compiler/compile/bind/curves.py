"""Finding a point's golden acceptance length. Only AgentX throughput runs that speculate have one.

A curve is a file of measured acceptance lengths for one model and speculation method, by thinking mode and
draft length.
"""

from __future__ import annotations

import re
from functools import cached_property

from ...data.records import read_as
from ...files.read.files import Reader
from ...model.diagnostics import failure, see, suggest
from ...model.engine import AcceptanceKeys
from ...model.point import RowPoint
from ...model.recipe import Recipe, Role
from ...model.speculation import Speculation, speculation
from ...model.tree import Node
from ...model.values import as_int, as_text, show
from ...model.variables import job_variable
from .acceptance_facts import ACCEPTANCE, CurveRule
from .identity import algorithm_of, identified, is_adaptive, model_rules, setting

LAYER = "acceptance"
_REQUIRED = ("model_prefixes", "method")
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
        """The curves' names. A project without curves has no length forced on any point."""
        return [path.removeprefix(f"{self._folder}/").removesuffix(".yaml") for path in self.files]

    def behind(self, length: Node, point: RowPoint) -> list[str]:
        """The files that decided a forced length, so that an edit to one is known to reach the point."""
        identities = f"{self._folder}/{_IDENTITIES}"
        if point.edition.identifies_speculation and identities in self.files:
            return [length.source.file, identities]
        return [length.source.file]

    def forced_length(self, point: RowPoint, recipe: Recipe, settings: Node) -> Node | None:
        """The acceptance length that this point must run at, if any."""
        role = recipe.generator
        spec, methods = identified(role, point), point.edition.single_node_methods
        if spec and not point.multinode and spec.method not in methods:
            message = f"a single-node job cannot speculate with {show(spec.method)}"
            raise failure(LAYER, message, spec.at, fix=suggest(spec.method, methods))
        if role is None or spec is None or not needs_golden_length(point):
            return None
        if all(is_adaptive(other, point) for other in recipe.roles.values() if speculation(other)):
            return None
        if type(spec.length) is not int or spec.length < 1:
            message = (
                f"the draft length must be an integer above 0 to find its acceptance, not {show(spec.length)}"
            )
            raise failure(LAYER, message, spec.at)
        _require_chain(role, spec, point)
        curve_name = self._name(point, role, spec, settings)
        return self._length(curve_name, job_variable(point, "THINKING_MODE"), spec)

    def _name(self, point: RowPoint, role: Role, spec: Speculation, settings: Node) -> str:
        """Choose a curve by the project's own rules, else by `identities.yaml`, else by built-in rules."""
        if own := own_curve_rule(point, spec, settings):
            return _filled_in(own.read("curve"), point, spec)
        if point.edition.identifies_speculation:
            identities = self._reader.mapping(f"{self._folder}/{_IDENTITIES}", LAYER, spec.at)
            if identities:
                return _curve_by_identity(identities.root, role, spec, point)
        rule = next(rule for rule in ACCEPTANCE.content.curves if rule.matches(point, spec))
        if rule.curve is None:
            subject = f"the {point.read('model-prefix')} {spec.method} curve"
            raise failure(
                LAYER, f"{subject} depends on draft_sample_method: greedy or probabilistic", spec.at
            )
        return _filled_in(rule.curve, point, spec)

    def _length(self, name: str, mode: str, spec: Speculation) -> Node:
        """Read the curve `name` at a thinking mode and at the role's draft length."""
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
            message = f"{path} has no {mode} value for draft length {spec.length}"
            fix = "use a draft length that the curve has, or measure this one and add it"
            raise failure(LAYER, message, spec.at, related=related, fix=fix)
        if type(length.value) not in (int, float) or not 1 <= length.value <= spec.length + 1:
            raise failure(LAYER, f"an acceptance length must be from 1 to {spec.length + 1} here", length)
        return length


def needs_golden_length(point: RowPoint) -> bool:
    """Whether the row is one whose results are compared at a golden length."""
    return point.agentic and point.speculates and not point.is_eval


def own_curve_rule(point: RowPoint, spec: Speculation | None, settings: Node) -> Node | None:
    """The first rule under `curves` in `infx.yaml` that matches."""
    rules = settings.items_at("curves")
    return next((rule for rule in rules if read_as(CurveRule, rule.plain, LAYER).matches(point, spec)), None)


def _filled_in(pattern: str, point: RowPoint, spec: Speculation) -> str:
    name = pattern.replace("{prefix}", point.read("model-prefix")).replace("{method}", spec.method)
    if not re.fullmatch(r"[a-z0-9_.-]+", name):
        raise failure(LAYER, f"{show(name)} cannot be the name of an acceptance curve", spec.at)
    return name


def _require_chain(role: Role, spec: Speculation, point: RowPoint) -> None:
    """Refuse a draft that branches, where the curve holds only for a chain of one token for each step."""
    if not point.edition.identifies_speculation:
        return
    keys, forcing = role.engine.identity, role.engine.acceptance or AcceptanceKeys()
    model_needs_chain = any(spec.method in rule.chain_methods for rule in model_rules(role, point))
    if spec.method not in forcing.chain_methods and not model_needs_chain:
        return
    for name, wanted in ((keys.draft_tokens, spec.length + 1), (keys.top_k, 1)):
        if name and as_int(setting(role, spec, name)) != wanted:
            message = f"{name} must be {wanted} for a golden acceptance length at {spec.length} steps"
            raise failure(LAYER, message, role.arg(name) or spec.at)


def _curve_by_identity(identities: Node, role: Role, spec: Speculation, point: RowPoint) -> str:
    """Choose a curve by `identities.yaml`. Of the `select` blocks that match, the one with most keys wins."""
    prefix, method = point.read("model-prefix"), algorithm_of(spec, point)
    traits = _traits(role, spec)
    matches: dict[str, Node] = {}
    for name, identity in identities.entries.items():
        select = identity.get("select")
        if select is None or not select.items_at("model_prefixes") or not select.read("method"):
            raise failure("acceptance", "an identity needs select, with model_prefixes and method", identity)
        if prefix in select.read("model_prefixes") and select.read("method") == method:
            optional = {key: node for key, node in select.entries.items() if key not in _REQUIRED}
            if all(traits[key] == node.plain for key, node in optional.items() if key in traits):
                _refuse_unknown_keys(optional, traits)
                matches[str(name)] = select
    most_keys = max((len(select.entries) for select in matches.values()), default=0)
    best = [name for name, select in matches.items() if len(select.entries) == most_keys]
    if len(best) == 1:
        return best[0]
    subject = ", ".join([f"{prefix} {method}", *(f"{key} {value}" for key, value in traits.items() if value)])
    raise failure(
        "acceptance",
        f"{len(best) or 'no'} curves of {identities.source.file} select {subject}",
        spec.at,
        related=[see("selects", matches[name], name) for name in best],
        fix="tell them apart with another select key" if best else "add the curve and its identity",
    )


def _refuse_unknown_keys(optional: dict[str, Node], traits: dict[str, str | None]) -> None:
    """Refuse a `select` key that infx cannot evaluate.

    The caller asks only about a curve that matches in every other way, so other points are not stopped.
    """
    for key, node in optional.items():
        if key not in traits:
            fix = "name this model's curve under curves in infx.yaml"
            raise failure("acceptance", f"infx cannot select a curve by {key}", node, key=True, fix=fix)


def _traits(role: Role, spec: Speculation) -> dict[str, str | None]:
    """The role's value for each optional `select` key. A None matches no curve that states that key."""
    keys = role.engine.identity
    verifier = cache_type = None
    if keys.verifier:
        stated = setting(role, spec, keys.verifier)
        verifier = "standard" if stated is None else keys.verifier_names.get(as_text(stated), as_text(stated))
    if keys.draft_cache_type and (stated := setting(role, spec, keys.draft_cache_type)):
        cache_type = ACCEPTANCE.content.cache_types.get(str(stated).lower(), str(stated).lower())
    return {
        "draft_family": "gqa" if "gqa" in spec.draft_model.lower() else "default",
        "draft_sample": spec.sampling,
        "verify": verifier,
        "draft_kv_cache_dtype": cache_type,
    }
