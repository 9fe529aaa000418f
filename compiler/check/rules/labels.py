"""The row's labels, which are published, against what the recipe runs."""

from __future__ import annotations

from collections.abc import Iterator

from ...diagnostics import Diagnostic, plural, see
from ...model import placement
from ...model.point import width
from ...model.recipe import Role, engine_of
from ...model.speculation import speculation
from ...model.tree import Node
from ...model.values import as_text
from ..rule import Finding, Job, NotChecked, error, point_rule, warning
from .shapes import (
    UNKNOWN_NODE,
    UNKNOWN_SHAPE,
    labelled,
    on_its_nodes,
    ratio,
    shape_of,
    used_gpus,
    workers_of,
)


@point_rule(
    "gpu-count",
    reason="""A row counts num-worker x tp x pp x pcp-size GPUs. AgentX divides throughput by that count, so a
    wrong one is an error: it publishes a wrong figure. Fixed-sequence results take their divisor from
    elsewhere, so there it is a warning. Only the products are compared.""",
    fix="correct the row's num-worker or tp; for vLLM, tp is the worker's TP x DP",
    example="""
    row: {kv-offloading: none, worker: {tp: 2}}
    """,
)
def gpu_count(job: Job) -> Iterator[Finding]:
    if not job.point.multinode:  # its variant was chosen by these sizes
        return
    roles = job.recipe.working
    each = {role: used_gpus(role) for role in roles}
    if None in each.values():
        yield UNKNOWN_SHAPE
        return
    used = {role.name: role.workers * (gpus or 0) for role, gpus in each.items()}
    blocks = {name: job.point.fields[name] for name in ("prefill", "decode")}
    counted = {name: block.read("num-worker") * width(block.plain) for name, block in blocks.items()}
    by_role = used.keys() == counted.keys() and all(counted.values())
    wrong = [name for name in counted if by_role and counted[name] != used[name]]
    row_total, total = sum(counted.values()), sum(used.values())
    if not total or (not wrong and row_total == total):
        return
    if row_total < total:
        message = f"the row counts {row_total} of the {total} GPUs that its workers use"
    else:
        message = f"the row counts {row_total} GPUs, and its workers use {total}"
    message += f" (ratio {ratio(row_total, total):.2f})"
    message += "".join(f"; {name} counts {counted[name]} and uses {used[name]}" for name in wrong)
    related = [
        line
        for role in roles
        if role.name in wrong or not wrong
        for line in (workers_of(role), *shape_of(role))
    ]
    report = error if job.point.agentic else warning
    yield report(message, blocks[wrong[0] if wrong else "prefill"]["tp"], related=related)


@point_rule(
    "parallel-label",
    reason="""Results are grouped by the row's ep, dp-attn and dcp-size, so a label that the engine's
    arguments do not bear out puts a point on the wrong curve. A wrong dcp-size is a warning.""",
    fix="correct the row's label, or the recipe's argument",
    example="""
    row: {worker: {dp-attn: false}}
    recipe: {roles: {agg: {args: {enable-dp-attention: true, data-parallel-size: 8}}}}
    """,
)
def parallel_label(job: Job) -> Iterator[Finding]:
    for block, role in labelled(job):
        if not role.facts.get("settings") or used_gpus(role) is None:
            yield UNKNOWN_SHAPE
            continue
        if job.point.multinode:  # a single-node variant was chosen by these two
            yield from _expert_label(block, role)
            if block.read("dp-attn") != (found := role.dp_attention):
                state = f"DP attention {'on' if found else 'off'}"
                yield _mislabel(block, "dp-attn", role, state, "dp-attention", "attention-dp", "dp")
        if "dcp" in role.facts["settings"] and block.read("dcp-size") != role.size("dcp"):
            state = f"decode context parallel size {role.size('dcp')}"
            yield _mislabel(block, "dcp-size", role, state, "dcp")


def _expert_label(block: Node, role: Role) -> Iterator[Diagnostic]:
    if "ep" in role.facts["settings"]:
        size = role.size("ep")
        if (backend := role.arg("moe-a2a-backend")) and backend.value != "none":
            sizes = {size, role.size("tp")}  # SGLang's all-to-all backends raise EP to TP
        else:
            sizes = {size}
    else:
        spanned = role.gpus if role.engine == "atom" else role.size("tp") * role.size("dp")
        size = spanned if role.switch("expert-parallel") else 1
        sizes = {size}
    if max(block.read("ep"), 1) not in sizes:
        yield _mislabel(block, "ep", role, f"expert parallel size {size}", "ep", "expert-parallel")


def _mislabel(block: Node, label: str, role: Role, state: str, *settings: str) -> Diagnostic:
    line = next(filter(None, map(role.setting, settings)), role.at("args"))
    message = f"the row's {label} is {as_text(block.read(label))}, but the {role.name} workers have {state}"
    report = warning if label == "dcp-size" else error
    return report(message, block[label], related=[see("recipe", line)])


@point_rule(
    "speculation-label",
    reason="""Speculative and plain decoding are published as different curves. A row's spec-decoding is none
    exactly when no role speculates; speculation on decode alone counts.""",
    fix="correct the row's spec-decoding, or the recipe's speculation",
    example="""
    row: {worker: {}, spec-decoding: mtp}
    """,
)
def speculation_label(job: Job) -> Iterator[Finding]:
    roles = job.recipe.working
    if not job.point.multinode or not roles:  # a single-node variant was chosen by this label
        return
    if not all(role.facts for role in roles):
        yield NotChecked("the engine's speculation arguments are not known")
        return
    label = job.point.fields["spec-decoding"]
    found = next(filter(None, map(speculation, roles)), None)
    if found and label.value == "none":
        message = "the row's spec-decoding is none, but the recipe speculates"
        yield error(message, label, related=[see("recipe", found.at)])
    elif not found and label.value != "none":
        message = f"the row's spec-decoding is {label.value}, but no role speculates"
        yield error(message, label, related=[see("recipe", roles[-1].at("args"))])


@point_rule(
    "disagg-label",
    reason="Disaggregated and aggregated results are shown apart, by the entry's disagg.",
    fix="move the row to an entry of the other kind, or select another recipe",
    example="""
    row: {prefill: {tp: 4}, decode: {tp: 4}}
    recipe: {roles: {prefill: null, decode: null, agg: {nodes: 1, workers: 1, args: {tp-size: 8}}}}
    """,
)
def disagg_label(job: Job) -> Iterator[Finding]:
    roles = job.recipe.working
    label = job.point.fields.get("disagg")
    if label and roles and label.value != ({"prefill", "decode"} <= {role.name for role in roles}):
        names = " and ".join(role.name for role in roles)
        message = f"disagg is {as_text(label.value)}, but the recipe has {names} workers"
        yield warning(
            message,
            job.point.fields["srt-recipe"],
            related=[see("entry", label), see("recipe", roles[0].at("workers"))],
        )


@point_rule(
    "framework-label",
    reason="Results are credited to the entry's framework, so the workers that generate must run its engine.",
    fix="correct the entry's framework, or select a recipe for that engine",
    example="""
    entry: {framework: dynamo-vllm}
    row: {worker: {}}
    """,
)
def framework_label(job: Job) -> Iterator[Finding]:
    label, role = job.point.fields["framework"], job.recipe.generator
    engine = engine_of(label.value)
    if engine is None:
        yield NotChecked("the framework's engine is not known")
    elif role and role.engine != engine:
        message = f"the framework is {label.value}, but the {role.name} workers of a recipe run {role.engine}"
        yield error(message, label, related=[see("recipe", role.engine_node or role.at("args"))])


@point_rule(
    "node-count",
    reason="""The workflow plans capacity from an aggregated row's num-nodes, while Slurm is asked for the
    recipe's nodes.""",
    fix="correct the row's num-nodes",
    example="""
    row: {worker: {}, num-nodes: 2}
    """,
)
def node_count(job: Job) -> Iterator[Finding]:
    stated = job.point.fields.get("node-count")
    if stated is None or job.point.read("disagg") or not job.recipe.working:
        return
    recipe = on_its_nodes(job)
    if recipe is None:
        yield UNKNOWN_NODE
    elif stated.value not in (placement.engine_nodes(recipe), asked := placement.job_nodes(recipe)):
        message = f"the row's num-nodes is {stated.value}, but the recipe asks for {plural(asked, 'node')}"
        yield warning(message, stated, related=[see("recipe", role.at("nodes")) for role in recipe.working])
