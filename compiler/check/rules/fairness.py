"""Whether a speculative result is comparable with the others, and an accuracy result means anything."""

from __future__ import annotations

from collections.abc import Iterator

from ...compile.job import Job
from ...model.diagnostics import see
from ...model.engine import AcceptanceKeys
from ...model.point import RowPoint
from ...model.recipe import Recipe
from ...model.speculation import speculation
from ...model.tree import Node
from ..rule import Finding, NotChecked, error, recipe_rule, row_rule, warning


@recipe_rule(
    "chat-template",
    reason="""Draft models are trained on chat text. Without the template their acceptance rate is unlike real
    use, so a speculative fixed-sequence score cannot be compared with others. A plain recipe gets a
    warning.""",
    fix="delete use_chat_template; it is on by default",
    example="""
    row: {spec-decoding: mtp}
    recipe:
      roles: {agg: {args: {speculative-algorithm: EAGLE}}}
      benchmark: {type: sa-bench, use_chat_template: false}
    """,
)
def chat_template(job: Job) -> Iterator[Finding]:
    recipe, path = job.recipe, ("benchmark", "use_chat_template")
    if (
        not job.workload
        or job.workload.agentic
        or recipe.client != "sa-bench"
        or recipe.is_on(*path, default=True)
    ):
        return
    if spec := next(filter(None, map(speculation, recipe.working)), None):
        message = "the recipe speculates with the chat template off"
        report = error if job.row else warning  # the job runs; only InferenceX's policy forbids it
        yield report(message, recipe.tree.get(*path), related=[see("speculates", spec.at)])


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
    fields = row.fields
    if row.is_eval or not row.agentic:
        run = "an accuracy" if row.is_eval else "a fixed-sequence"
        cause = fields["eval-srt-recipe"] if row.is_eval else fields
        for node in _forcing(job.recipe):
            yield error(f"{run} run forces its acceptance length", node, related=[see("row", cause)])
    elif job.acceptance is None and row.speculates:
        if not job.workspace.curves.names:
            yield NotChecked("the project has no golden acceptance curves")
        elif any(_forcing(job.recipe)):
            yield NotChecked("no golden acceptance curve applies")


def _forcing(recipe: Recipe) -> Iterator[Node]:
    """The lines that force an acceptance length."""
    for role in recipe.working:
        forcing = role.engine.acceptance or AcceptanceKeys()
        if forcing.variable:
            node = recipe.tree.get("environment", forcing.variable) or role.env.get(forcing.variable)
            if node and node.value and not node.value.startswith("-"):  # a negative length turns it off
                yield node
        elif forcing.argument:
            if argument := role.arg(forcing.argument):
                yield argument
        elif forcing.config and (spec := speculation(role)):
            keys = forcing.config
            if spec.config.get(keys["method"]) == keys["forced"]:
                yield spec.at
