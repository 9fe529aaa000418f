"""Whether a job runs at the acceptance length that its recipe, or its place among the results, promises."""

from __future__ import annotations

from collections.abc import Iterator

from ...compile.bind.acceptance import is_left_to_recipe, opting_out, stated_length
from ...compile.bind.curves import needs_golden_length
from ...compile.bind.identity import is_adaptive
from ...compile.job import Job
from ...model.diagnostics import see
from ...model.point import RowPoint
from ...model.speculation import speculates, speculation
from ..rule import Finding, NotChecked, error, row_rule, warning


@row_rule(
    "synthetic-acceptance",
    evals=True,
    reason="""A forced acceptance length keeps draft tokens that the model would reject, so the output is
    wrong. Only AgentX throughput runs may use one, at the golden value. In a project with golden curves the
    compiler sets and clears it; in one without, it stays as written.""",
    fix="delete the setting, or add the project's golden acceptance curves",
    example="""
    recipe: {roles: {agg: {env: {SGLANG_SIMULATE_ACC_LEN: "3"}}}}
    """,
)
def synthetic_acceptance(job: Job, row: RowPoint) -> Iterator[Finding]:
    fields, forced = row.fields, list(filter(None, map(stated_length, job.recipe.working)))
    if row.is_eval or not row.agentic:
        run = "an accuracy" if row.is_eval else "a fixed-sequence"
        cause = fields.nearest("eval-srt-recipe") if row.is_eval else fields
        for node in forced:
            yield error(f"{run} run forces its acceptance length", node, related=[see("row", cause)])
    elif job.acceptance is None and row.speculates:
        if not job.workspace.curves.names:
            yield NotChecked("the project has no golden acceptance curves")
        elif forced:
            yield NotChecked("no golden acceptance curve applies")


@row_rule(
    "dropped-acceptance",
    reason="""In a project with golden curves, the curves decide every job's acceptance length: a speculating
    AgentX job gets its curve's, and any other job gets none. A length that the recipe forces then never
    reaches the engine, and the result is not the one that its author meant to measure.""",
    fix="delete the recipe's length",
    example="""
    recipe: {roles: {agg: {env: {SGLANG_SIMULATE_ACC_LEN: "2.27"}}}}
    files:
      fragments/acceptance/other_mtp.yaml: "other: {thinking_on: {3: 2.5}}"
    """,
)
def dropped_acceptance(job: Job, row: RowPoint) -> Iterator[Finding]:
    if job.unforced is None:
        return
    for name, role in job.recipe.over(job.unforced).roles.items():
        stated, bound = stated_length(role), stated_length(job.recipe.roles[name])
        if stated is None or (bound and bound.value == stated.value):
            continue
        fix = f"delete it; {opting_out(row)}" if needs_golden_length(row) else "delete it"
        if bound and job.acceptance:
            message = f"the acceptance length {stated.value} is replaced by the golden {bound.value}"
            yield warning(message, stated, related=[see("curve", job.acceptance)], fix=fix)
        else:
            message = f"the acceptance length {stated.value} is removed, as the project has golden curves"
            yield warning(message, stated, fix=fix)


@row_rule(
    "real-acceptance",
    reason="""AgentX results are compared at a golden acceptance length. A speculating job that has none is
    measured with real acceptance, so its number cannot be set beside the others. In edition 1, a project
    without any curve is only listed as not checked, under synthetic-acceptance.""",
    fix="add the model's curve to the acceptance folder",
    example="""
    settings: {edition: 2}
    scenario: {dram-utilization: null}
    row: {gpus-per-worker: 8, kv-offloading: none, spec-decoding: mtp}
    recipe: {roles: {agg: {args: {speculative-algorithm: EAGLE}}}}
    files:
      fragments/telemetry-native.yaml: "telemetry: {enabled: true}"
    """,
)
def real_acceptance(job: Job, row: RowPoint) -> Iterator[Finding]:
    role, workspace = job.recipe.generator, job.workspace
    if role is None or not needs_golden_length(row) or stated_length(role) or is_adaptive(role, row):
        return
    if is_left_to_recipe(row, job.recipe, workspace.settings):
        return
    label = row.fields["spec-decoding"]
    if workspace.curves.names:
        if not speculation(role) and (speculates(job.recipe) or not row.multinode):  # else speculation-label
            message = f"no golden acceptance length is forced, as the {role.name} role states no speculation"
            fix = f"state it in the role's arguments; {opting_out(row)}"
            yield warning(message, label, related=[see("recipe", role.at("args"))], fix=fix)
    elif row.edition.identifies_speculation:
        message = f"no golden acceptance length is forced, as {workspace.layout.acceptance}/ has no curves"
        yield warning(message, label, fix=f"add the model's curve there; {opting_out(row)}")
