"""How edition 2 tells one way of speculating from another, for the client and for `identities.yaml`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from ..data import facts
from ..diagnostics import Diagnostic, failure, fault, see
from ..model.point import RowPoint
from ..model.recipe import Recipe, Role
from ..model.speculation import Speculation, speculation
from ..model.tree import Node
from ..model.values import as_text
from .context import Binding


def identified(role: Role | None, point: RowPoint) -> Speculation | None:
    """How the role speculates, as the point's edition reads it."""
    spec = speculation(role) if role else None
    if role is None or spec is None or not point.edition.identifies_speculation:
        return spec
    keys = role.engine.identity
    for argument, methods in keys.method_by_argument.items():
        if (node := role.arg(argument)) and str(node.value) in methods:
            spec = spec._replace(method=methods[str(node.value)])
    if spec.method in keys.length_from_draft_tokens:
        tokens = setting(role, spec, keys.draft_tokens)
        spec = spec._replace(length=tokens - 1 if type(tokens) is int else tokens)
    return spec


def setting(role: Role, spec: Speculation, name: str) -> Any:
    """One of the role's speculation settings, whether the engine nests them or not."""
    return spec.config.get(name) if spec.config else (node := role.arg(name)) and node.plain


def algorithm_of(spec: Speculation, point: RowPoint) -> str:
    prefix = point.read("model-prefix")
    for rule in facts("acceptance")["algorithms"]:
        if spec.method in rule["method"] and prefix in rule.get("model-prefix", [prefix]):
            return str(rule["algorithm"])
    return spec.method


def algorithm(binding: Binding) -> Node | None:
    spec = identified(binding.recipe.generator, binding.point)
    return spec.at.giving(algorithm_of(spec, binding.point), "binder") if spec else None


def draft_model(binding: Binding) -> Node | None:
    """The draft model's Hub id, also where the recipe names its folder in a Hub cache."""
    spec = identified(binding.recipe.generator, binding.point)
    if spec is None:
        return None
    cached = re.search(r"(?:^|/)models--([^/]+?)--([^/]+)", spec.draft_model)
    return spec.at.giving("/".join(cached.groups()) if cached else spec.draft_model or "native", "binder")


def label_faults(recipe: Recipe, point: RowPoint) -> Iterator[Diagnostic]:
    """The role that generates must speculate exactly when the row says so."""
    role, label = recipe.generator, point.fields["spec-decoding"]
    if role is None or role.engine.speculation is None:
        return
    spec = speculation(role)
    if bool(spec) != point.speculates:
        does = "speculates" if spec else "does not speculate"
        yield fault(
            "speculation",
            f"the row's spec-decoding is {label.value}, but the {role.name} role {does}",
            label,
            related=[see("recipe", spec.at if spec else role.at("args"))],
            fix="correct the row's spec-decoding, or the recipe's speculation",
        )


def curve_by_identity(identities: Node, role: Role, spec: Speculation, point: RowPoint) -> str:
    """The name of the curve whose `select` matches, with the most keys."""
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
    most = max((len(select.entries) for select in matches.values()), default=0)
    best = [name for name, select in matches.items() if len(select.entries) == most]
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


_REQUIRED = ("model_prefixes", "method")


def _refuse_unknown_keys(optional: dict[str, Node], traits: dict[str, str | None]) -> None:
    """Only the points that such a curve may be for are stopped."""
    for key, node in optional.items():
        if key not in traits:
            fix = "name this model's curve under curves in infx.yaml"
            raise failure("acceptance", f"infx cannot select a curve by {key}", node, key=True, fix=fix)


def _traits(role: Role, spec: Speculation) -> dict[str, str | None]:
    """The value of each optional `select` key. None matches no curve that has the key."""
    keys = role.engine.identity
    verifier = cache_type = None
    if keys.verifier:
        stated = setting(role, spec, keys.verifier)
        verifier = "standard" if stated is None else keys.verifier_names.get(as_text(stated), as_text(stated))
    if keys.draft_cache_type and (stated := setting(role, spec, keys.draft_cache_type)):
        cache_type = facts("acceptance")["cache-types"].get(str(stated).lower(), str(stated).lower())
    return {
        "draft_family": "gqa" if "gqa" in spec.draft_model.lower() else "default",
        "draft_sample": spec.sampling,
        "verify": verifier,
        "draft_kv_cache_dtype": cache_type,
    }
