"""srtctl's checks between the keys of a recipe, for each layout."""

from __future__ import annotations

from ...model.diagnostics import Diagnostic, fault
from ...model.recipe import Recipe
from ...model.tree import Node
from . import benchmark, engines, frontend, roles, services, telemetry
from .refusal import Refusals

_EITHER_LAYOUT = (
    engines.options,
    roles.heterogeneous_job,
    frontend.needs,
    services.mooncake_transfer,
    telemetry.power,
    benchmark.profiling,
    roles.node_size,
)
_CHECKS = {
    1: (
        *_EITHER_LAYOUT,
        engines.older_vllm,
        frontend.older_dynamo_source,
        services.mooncake_store_config,
        telemetry.older_tachometer,
        benchmark.dedicated_flags,
    ),
    2: (
        *_EITHER_LAYOUT,
        engines.role_keys,
        engines.per_role,
        engines.vllm,
        roles.colocation,
        roles.gpu_indices,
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


def refusals(recipe: Recipe) -> Refusals:
    """What srtctl refuses in a recipe whose every value is of the kind that the shipped schema gives."""
    for check in _CHECKS[recipe.schema]:
        yield from check(recipe)


def stray_variants(tree: Node) -> list[Diagnostic]:
    fix = "move the keys that the variants share under base:"
    return [
        fault("schema", f"{key} is a variant, but there is no base beside it", node, key=True, fix=fix)
        for key, node in tree.entries.items()
        if str(key).startswith(("override_", "zip_override_"))
    ]
