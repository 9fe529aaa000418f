"""The row's labels, which are published, against what the recipe runs."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...compile.job import Job
from ...model.diagnostics import Diagnostic, plural, see
from ...model.engine import engine_of
from ...model.point import RowPoint, width
from ...model.recipe import Role
from ...model.speculation import speculation
from ...model.topology import nodes
from ...model.topology.shape import labelled_roles, labelled_shape, role_shape, used_gpus
from ...model.tree import Node
from ...model.values import as_text
from ..refusals.conditions import value_of
from ..rule import Finding, NotChecked, error, row_rule, warning
from ..views.lines import UNKNOWN_NODE, UNKNOWN_SHAPE, ratio, shape_of, workers_of
from ..views.values import UNKNOWN
from ..views.worker import Worker, job_workers


@row_rule(
    "gpu-count",
    reason="""A row counts num-worker x gpus-per-worker GPUs, or without that field num-worker x tp x pp x
    pcp-size. AgentX divides throughput by that count, so a wrong one is an error: it publishes a wrong
    figure. Fixed-sequence results take their divisor from elsewhere, so there it is a warning. Only the
    products are compared.""",
    fix="correct the row's num-worker or tp; for vLLM, tp is the worker's TP x DP",
    example="""
    row: {kv-offloading: none, worker: {tp: 2}}
    """,
)
def gpu_count(job: Job, row: RowPoint) -> Iterator[Finding]:
    if not row.multinode:  # its variant was chosen by these sizes
        return
    roles = job.recipe.working
    worker_gpus = {role: used_gpus(role) for role in roles}
    if None in worker_gpus.values():
        yield UNKNOWN_SHAPE
        return
    used = {role.name: role.workers * (gpus or 0) for role, gpus in worker_gpus.items()}
    blocks = {name: row.fields[name] for name in ("prefill", "decode")}
    counted = {name: block.read("num-worker") * width(block.plain) for name, block in blocks.items()}
    has_same_roles = used.keys() == counted.keys() and all(counted.values())
    wrong_roles = [name for name in counted if has_same_roles and counted[name] != used[name]]
    row_total, total = sum(counted.values()), sum(used.values())
    if not total or (not wrong_roles and row_total == total):
        return
    if row_total < total:
        message = f"the row counts {row_total} of the {total} GPUs that its workers use"
    else:
        message = f"the row counts {row_total} GPUs, and its workers use {total}"
    message += f" (ratio {ratio(row_total, total):.2f})"
    message += "".join(f"; {name} counts {counted[name]} and uses {used[name]}" for name in wrong_roles)
    related = [
        line
        for role in roles
        if role.name in wrong_roles or not wrong_roles
        for line in (workers_of(role), *shape_of(role))
    ]
    report = error if row.agentic else warning
    block = blocks[wrong_roles[0] if wrong_roles else "prefill"]
    if size := block.get("gpus-per-worker"):
        fix = "correct the row's gpus-per-worker, or the recipe's parallel sizes"
        yield report(message, size, related=related, fix=fix)
    else:
        yield report(message, block["tp"], related=related)


@row_rule(
    "parallel-label",
    reason="""Results are grouped by the row's ep, dp-attn and dcp-size, so a label that the engine's
    arguments do not bear out puts a job on the wrong curve. A wrong dcp-size is a warning. So is a wrong
    tp or pp beside gpus-per-worker, where they are only labels.""",
    fix="correct the row's label, or the recipe's argument",
    example="""
    row: {worker: {dp-attn: false}}
    recipe: {roles: {agg: {args: {enable-dp-attention: true, data-parallel-size: 8}}}}
    """,
)
def parallel_label(job: Job, row: RowPoint) -> Iterator[Finding]:
    for block, role in labelled_roles(row, job.recipe):
        if not role.engine.settings or used_gpus(role) is None:
            yield UNKNOWN_SHAPE
            continue
        labels, shape = labelled_shape(block.plain), role_shape(role)
        if row.multinode:  # a single-node variant was chosen by these two
            if max(labels.ep, 1) not in _true_ep_labels(job_workers(job)[role.name]):
                yield _mislabel(
                    block, "ep", role, f"expert parallel size {shape.ep}", "ep", "expert-parallel"
                )
            if labels.dp_attention != shape.dp_attention:
                state = f"DP attention {'on' if shape.dp_attention else 'off'}"
                yield _mislabel(block, "dp-attn", role, state, "dp-attention", "attention-dp", "dp")
        if row.multinode and block.get("gpus-per-worker"):  # otherwise gpu-count judges these two
            if labels.tp not in (shape.tp, role.size("tp")):  # with or without data-parallel ranks
                yield _mislabel(block, "tp", role, f"tensor parallel size {shape.tp}", "tp")
            if labels.pp != shape.pp:
                yield _mislabel(block, "pp", role, f"pipeline parallel size {shape.pp}", "pp")
        if "dcp" in role.engine.settings and labels.dcp != shape.dcp:
            yield _mislabel(block, "dcp-size", role, f"decode context parallel size {shape.dcp}", "dcp")


def _true_ep_labels(worker: Worker) -> set[int]:
    """The values of a row's `ep` that describe a worker: its own, and the one that the engine makes it."""
    shape = role_shape(worker.role)
    if "ep" not in worker.role.engine.settings:
        return {shape.ep}
    ep = value_of(worker, "ep")
    return {shape.ep, shape.tp if ep is UNKNOWN or ep == shape.tp else shape.ep}


def _mislabel(block: Node, label: str, role: Role, state: str, *settings: str) -> Diagnostic:
    """Report a label that the role contradicts, pointing at the first of `settings` that the role states."""
    line = next(filter(None, map(role.setting, settings)), role.at("args"))
    message = f"the row's {label} is {as_text(block.read(label))}, but the {role.name} workers have {state}"
    report = warning if label in ("dcp-size", "tp", "pp") else error
    return report(message, block[label], related=[see("recipe", line)])


@row_rule(
    "speculation-label",
    reason="""Speculative and plain decoding are published as different curves. A row's spec-decoding is none
    exactly when no role speculates; speculation on decode alone counts.""",
    fix="correct the row's spec-decoding, or the recipe's speculation",
    example="""
    row: {worker: {}, spec-decoding: mtp}
    """,
)
def speculation_label(job: Job, row: RowPoint) -> Iterator[Finding]:
    roles = job.recipe.working
    if not row.multinode or not roles:  # a single-node variant was chosen by this label
        return
    if not all(role.engine.speculation for role in roles):
        yield NotChecked("the engine's speculation arguments are not known")
        return
    label = row.fields["spec-decoding"]
    spec = next(filter(None, map(speculation, roles)), None)
    if spec and label.value == "none":
        message = "the row's spec-decoding is none, but the recipe speculates"
        yield error(message, label, related=[see("recipe", spec.at)])
    elif not spec and label.value != "none":
        message = f"the row's spec-decoding is {label.value}, but no role speculates"
        yield error(message, label, related=[see("recipe", roles[-1].at("args"))])


@row_rule(
    "disagg-label",
    reason="Disaggregated and aggregated results are shown apart, by the entry's disagg.",
    fix="move the row to an entry of the other kind, or select another recipe",
    example="""
    row: {prefill: {tp: 4}, decode: {tp: 4}}
    recipe: {roles: {prefill: null, decode: null, agg: {nodes: 1, workers: 1, args: {tp-size: 8}}}}
    """,
)
def disagg_label(job: Job, row: RowPoint) -> Iterator[Finding]:
    roles = job.recipe.working
    label = row.fields.get("disagg")
    if label and roles and label.value != ({"prefill", "decode"} <= {role.name for role in roles}):
        names = " and ".join(role.name for role in roles)
        message = f"disagg is {as_text(label.value)}, but the recipe has {names} workers"
        yield warning(
            message,
            row.fields["srt-recipe"],
            related=[see("entry", label), see("recipe", roles[0].at("workers"))],
        )


@row_rule(
    "framework-label",
    reason="""Results are credited to the entry's framework, so the workers that generate must run its engine.
    An unknown label takes its engine from the recipe, and is a warning if it names another.""",
    fix="correct the entry's framework, or select a recipe for that engine",
    example="""
    entry: {framework: dynamo-vllm}
    row: {worker: {}}
    """,
)
def framework_label(job: Job, row: RowPoint) -> Iterator[Finding]:
    label, role = row.fields["framework"], job.recipe.generator
    if role is None:
        return
    known = engine_of(label.value)
    named = [known] if known else list(filter(None, map(engine_of, re.split(r"[-_]", label.value))))
    if not named:
        yield NotChecked("the framework's engine is not known")
    elif role.engine not in named:
        message = f"the framework is {label.value}, but the {role.name} workers of a recipe run {role.engine}"
        report = error if known else warning
        yield report(message, label, related=[see("recipe", role.engine_node or role.at("args"))])


@row_rule(
    "node-count",
    reason="""The workflow plans capacity from an aggregated row's num-nodes, while Slurm is asked for the
    recipe's nodes.""",
    fix="correct the row's num-nodes",
    example="""
    row: {worker: {}, num-nodes: 2}
    """,
)
def node_count(job: Job, row: RowPoint) -> Iterator[Finding]:
    stated = row.fields.get("node-count")
    if stated is None or row.read("disagg") or not job.recipe.working:
        return
    recipe = job.recipe
    if not job.knows_node_size:
        yield UNKNOWN_NODE
        return
    asked = nodes.job_nodes(recipe)
    if stated.value not in (nodes.engine_nodes(recipe), asked):
        message = f"the row's num-nodes is {stated.value}, but the recipe asks for {plural(asked, 'node')}"
        yield warning(message, stated, related=[see("recipe", role.at("nodes")) for role in recipe.working])
