"""Sweeps and zip groups of plain recipes that srtctl expands to something else than their author meant."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...compile.compose.layers import Composition
from ...compile.job import Job
from ...compile.load.sweep import SWEEP
from ...compile.plain.points import PlainPoint
from ...model.diagnostics import Diagnostic, reaching, see, suggest
from ...model.memo import once_each
from ...model.recipe import Role
from ...model.topology.shape import sizes_for_ranks
from ...model.tree import KeyPath, Node
from ...model.values import dotted, grouped, show
from ..rule import Finding, Fleet, project_rule, warning

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_EXAMPLE = """
    files:
      recipes/demo-master.yaml: null
      recipes/demo/recipe.yaml: |
"""


@once_each
def _by_composition(fleet: Fleet) -> dict[Composition, list[Job]]:
    """The jobs of each plain recipe or variant. These rules read it as written, once for a whole sweep."""
    plain = (job for job in fleet.build.jobs if isinstance(job.point, PlainPoint))
    return grouped(plain, lambda job: job.composition)


@project_rule(
    "sweep-placeholder",
    reason="""srtctl fills in only the names that the sweep lists, and it makes every value text. A misspelt
    placeholder reaches the engine as it is written, and a parameter that nothing uses runs one job several
    times. A swept true or false becomes a word after the flag, where srtctl would otherwise write the flag
    alone or leave it out. srtctl v1.0.68 also computes with the sizes of data-parallel vLLM, and fails on
    text once the job has its nodes.""",
    fix="use a zip_override_ group, whose values keep their types",
    example=f"""{_EXAMPLE}\
        name: demo
        model: {{path: "hf:acme/Demo", container: "lmsysorg/sglang:v0.5.15", precision: fp8}}
        resources: {{gpu_type: h200, gpus_per_node: 8, agg_nodes: 1, agg_workers: 1}}
        backend: {{sglang_config: {{aggregated: {{tp-size: 8, disable-radix-cache: "{{cold}}"}}}}}}
        sweep: {{cold: [true, false]}}
    """,
)
def sweep_placeholder(fleet: Fleet) -> Iterator[Finding]:
    for composition, jobs in _by_composition(fleet).items():
        axes = {str(name): axis for name, axis in composition.tree.entries_at(SWEEP).items()}
        findings = list(_unused_parameters(composition.tree, axes))
        recipe = jobs[0].recipe if jobs[0].loaded is composition.tree else composition.view
        for role in recipe.working:
            findings += _swept_arguments(role, axes)
        yield from reaching(findings, *(job.point.id for job in jobs))


def _unused_parameters(tree: Node, axes: dict[str, Node]) -> Iterator[Diagnostic]:
    if not axes:
        return
    texts = [node.value for path, node in tree.walk() if type(node.value) is str and path != ("name",)]
    for name, axis in axes.items():
        if len(axis.items) > 1 and not any(f"{{{name}}}" in text for text in texts):
            message = f"nothing uses {{{name}}}, so its {len(axis.items)} values give the same job"
            fix = f'write "{{{name}}}" where the value belongs, unless the runs are meant as repeats'
            yield warning(message, axis, fix=fix)


def _swept_arguments(role: Role, axes: dict[str, Node]) -> Iterator[Diagnostic]:
    swept = []
    for key, node in role.args.items():
        match = _PLACEHOLDER.fullmatch(node.value) if type(node.value) is str and "{" in node.value else None
        if match is None:
            continue
        if match[1] not in axes:
            fix = suggest(match[1], axes) or "add a sweep that lists its values"
            yield warning(f"no sweep fills in {node.value}, so {key} gets it as text", node, fix=fix)
            continue
        swept.append(node)
        if not role.engine.passing.file and any(type(item.value) is bool for item in axes[match[1]].items):
            message = f"a sweep makes its values text, so srtctl passes --{key} True or --{key} False"
            yield warning(message, node, related=[see(SWEEP, axes[match[1]])])
    if swept and (sizes := [node for node in sizes_for_ranks(role) if node in swept]):
        yield warning("srtctl v1.0.68 cannot lay out data-parallel workers with a swept size", sizes[0])


@project_rule(
    "zip-null",
    reason="""A null in a zip group deletes the key for srtctl preflight and for infx. But srtctl apply merges
    the variant over base a second time, which brings the value back, so the two run different jobs.""",
    fix="delete the key from base, and set it in the variants that want it",
    example=f"""{_EXAMPLE}\
        base:
          name: demo
          model: {{path: "hf:acme/Demo", container: "lmsysorg/sglang:v0.5.15", precision: fp8}}
          resources: {{gpu_type: h200, gpus_per_node: 8, agg_nodes: 1, agg_workers: 1}}
          backend: {{sglang_config: {{aggregated: {{tp-size: 8, page-size: 64}}}}}}
        zip_override_page:
          backend: {{sglang_config: {{aggregated: {{page-size: [32, null]}}}}}}
    """,
)
def zip_null(fleet: Fleet) -> Iterator[Finding]:
    for composition, jobs in _by_composition(fleet).items():
        variant = composition.variant
        if variant.block is None or not variant.is_zip:
            continue
        for path, node in variant.block.walk():
            if node.value is None and (lower := _restored(composition, path)):
                message = f"srtctl apply gives {dotted(path)} the base's {show(lower.plain)} again"
                finding = warning(message, node, related=[see("base", lower)])
                yield from reaching([finding], *(job.point.id for job in jobs))


def _restored(composition: Composition, path: KeyPath) -> Node | None:
    """The base's value at `path`, if the variant deleted it. `srtctl apply` would bring it back."""
    lower = composition.recipe.base.get(*path)
    return lower if lower and lower.value is not None and not composition.tree.get(*path) else None
