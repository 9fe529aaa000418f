"""How edition 2 tells one way of speculating from another, for the client and for the choice of a curve."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from ...model.diagnostics import Diagnostic, fault, see
from ...model.point import RowPoint
from ...model.recipe import Recipe, Role
from ...model.speculation import Speculation, speculation
from ...model.tree import Node
from .acceptance_facts import ACCEPTANCE, ModelRule
from .context import Binding


def identified(role: Role | None, point: RowPoint) -> Speculation | None:
    """How the role speculates, with the method, sampling and draft length as edition 2 reads them."""
    spec = speculation(role) if role else None
    if role is None or spec is None or not point.edition.identifies_speculation:
        return spec
    keys = role.engine.identity
    for argument, methods in keys.method_by_argument.items():
        if (node := role.arg(argument)) and str(node.value) in methods:
            spec = spec._replace(method=methods[str(node.value)])
    for argument, samplings in keys.sampling_by_argument.items():
        if spec.sampling and (node := role.arg(argument)) and str(node.value) in samplings:
            spec = spec._replace(sampling=samplings[str(node.value)])
    if spec.method in keys.length_from_draft_tokens:
        tokens = setting(role, spec, keys.draft_tokens)
        spec = spec._replace(length=tokens - 1 if type(tokens) is int else tokens)
    return spec


def setting(role: Role, spec: Speculation, name: str) -> Any:
    """One of the role's speculation settings, whether the engine nests them or not."""
    if spec.config:
        return spec.config.get(name)
    argument = role.arg(name)
    return argument.plain if argument else None


def algorithm_of(spec: Speculation, point: RowPoint) -> str:
    """The name by which the client and the curves know the engine's speculation method."""
    prefix = point.read("model-prefix")
    for rule in ACCEPTANCE.content.algorithms:
        if spec.method in rule.method and (rule.model_prefix is None or prefix in rule.model_prefix):
            return rule.algorithm
    return spec.method


def algorithm(binding: Binding) -> Node | None:
    """The value of SPEC_ALGORITHM, if the role that generates speculates."""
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
    """Report a row whose `spec-decoding` disagrees with whether the role that generates speculates."""
    role, label = recipe.generator, point.fields["spec-decoding"]
    if role is None or role.engine.speculation is None:
        return
    spec = speculation(role)
    if bool(spec) != point.speculates:
        behaviour = "speculates" if spec else "does not speculate"
        yield fault(
            "speculation",
            f"the row's spec-decoding is {label.value}, but the {role.name} role {behaviour}",
            label,
            related=[see("recipe", spec.at if spec else role.at("args"))],
            fix="correct the row's spec-decoding, or the recipe's speculation",
        )


def is_adaptive(role: Role, point: RowPoint) -> bool:
    """Whether the role varies its draft length, so that no one acceptance length holds for it."""
    spec, switch = speculation(role), role.engine.identity.adaptive
    if not point.edition.identifies_speculation or spec is None or not switch:
        return False
    return setting(role, spec, switch) is True


def model_rules(role: Role, point: RowPoint) -> list[ModelRule]:
    """The rules of `data/acceptance.yaml` for this model and engine."""
    if not point.edition.identifies_speculation:
        return []
    prefix = point.read("model-prefix")
    for_engine = (rule for rule in ACCEPTANCE.content.models if rule.engine == role.engine.name)
    return [rule for rule in for_engine if fnmatchcase(prefix, rule.model_prefix)]
