"""Whether srtctl would load a bound recipe: its schema, then the checks across keys."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from itertools import product

from .. import limits
from ..diagnostics import Diagnostic, collate, fault
from ..load.schema import Checker, is_allowed
from ..model.recipe import Recipe
from ..model.tree import Node
from . import benchmark, engines, frontend, roles, services, telemetry

_EITHER_LAYOUT = (
    engines.options,
    roles.heterogeneous_job,
    frontend.needs,
    services.mooncake_transfer,
    telemetry.power,
    benchmark.profiling,
)
_CHECKS = {
    1: (*_EITHER_LAYOUT, benchmark.dedicated_flags, services.mooncake_store_config),
    2: (
        *_EITHER_LAYOUT,
        engines.role_keys,
        engines.per_role,
        engines.vllm,
        roles.colocation,
        roles.sidecars,
        frontend.worker_selection,
        frontend.dynamo_source,
        services.declarations,
        telemetry.cpu_power,
        benchmark.version,
        benchmark.benchmark_keys,
        benchmark.log_patterns,
    ),
}


def validate(recipe: Recipe, checker: Checker, allowed: Collection[str]) -> list[Diagnostic]:
    """What srtctl would refuse at load, except in the keys that `allowed` admits."""
    sweep = recipe.tree.get("sweep")
    axes = sweep.entries if sweep else {}
    if not axes or not all(axis.items for axis in axes.values()):
        return _validate_job(recipe, checker, allowed)
    if math.prod(len(axis.items) for axis in axes.values()) > limits.VARIANTS:
        return [fault("limit", f"the sweep has more than {limits.VARIANTS:,} combinations", sweep)]
    return collate(each for one in _swept(recipe, axes) for each in _validate_job(one, checker, allowed))


def _validate_job(recipe: Recipe, checker: Checker, allowed: Collection[str]) -> list[Diagnostic]:
    tree = recipe.tree
    found = _stray_variants(tree) or checker.check(f"recipe-v{recipe.layout}", tree, allowed=allowed)
    return found or collate(
        refusal.located(tree)
        for check in _CHECKS[recipe.layout]
        for refusal in check(recipe)
        if not is_allowed(refusal.paths[0], allowed)
    )


def _stray_variants(tree: Node) -> list[Diagnostic]:
    fix = "move the keys that the variants share under base:"
    return [
        fault("schema", f"{key} is a variant, but there is no base beside it", node, key=True, fix=fix)
        for key, node in tree.entries.items()
        if str(key).startswith(("override_", "zip_override_"))
    ]


def _swept(recipe: Recipe, axes: dict[str, Node]) -> Iterator[Recipe]:
    """The recipe of each job in a sweep, which is what srtctl loads."""
    for values in product(*(axis.items for axis in axes.values())):
        fills = {f"{{{name}}}": value for name, value in zip(axes, values, strict=True)}
        yield Recipe(_filled(recipe.tree, fills), recipe.gpus_per_node)


def _filled(node: Node, fills: dict[str, Node]) -> Node:
    if node.is_map:
        return node.holding({key: _filled(child, fills) for key, child in node.entries.items()})
    if node.is_list:
        return node.holding([_filled(child, fills) for child in node.items])
    if not isinstance(text := node.value, str) or "{" not in text:
        return node
    if text in fills and fills[text].is_list:
        return node.holding(fills[text].value)
    for placeholder, value in fills.items():
        text = text.replace(placeholder, str(value.plain))
    return node.holding(text)
