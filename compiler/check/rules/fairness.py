"""Whether a speculative result is comparable with the others, and an accuracy result means anything."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ...data import facts
from ...diagnostics import raise_errors, see
from ...model.recipe import Recipe
from ...model.speculation import speculation
from ...model.tree import Node, put
from ..rule import Finding, Job, NotChecked, error, point_rule


@point_rule(
    "chat-template",
    reason="""Draft models are trained on chat text. Without the template their acceptance rate is unlike real
    use, so a speculative fixed-sequence score cannot be compared with others.""",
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
    if job.point.agentic or recipe.client != "sa-bench" or recipe.is_on(*path, default=True):
        return
    if found := next(filter(None, map(speculation, recipe.working)), None):
        message = "the recipe speculates with the chat template off"
        yield error(message, recipe.tree.get(*path), related=[see("speculates", found.at)])


@point_rule(
    "synthetic-acceptance",
    reason="""A forced acceptance length keeps draft tokens that the model would reject, so the output is
    wrong. Only AgentX throughput runs may use one, at the golden value. In a project with golden curves the
    compiler sets and clears it; in one without, it stays as written. This rule also compiles each
    eval-srt-recipe.""",
    fix="delete the setting, or add the project's golden acceptance curves",
    example="""
    recipe: {roles: {agg: {env: {SGLANG_SIMULATE_ACC_LEN: "3"}}}}
    """,
)
def synthetic_acceptance(job: Job) -> Iterator[Finding]:
    fields = job.point.fields
    if not job.point.agentic:
        for node in _forcing(job.recipe):
            yield error(
                "a fixed-sequence run forces its acceptance length", node, related=[see("row", fields)]
            )
    elif job.compiled.acceptance is None and job.point.read("spec-decoding") != "none":
        if not job.fleet.pipeline.curves.names:
            yield NotChecked("the project has no golden acceptance curves")
        elif any(_forcing(job.recipe)):
            yield NotChecked("no golden acceptance curve applies")
    if reference := fields.get("eval-srt-recipe"):
        for node in _forcing(_accuracy_recipe(job, reference)):
            yield error("an accuracy run forces its acceptance length", node, related=[see("row", reference)])


def _accuracy_recipe(job: Job, reference: Node) -> Recipe:
    """The recipe that the point's eval-only job would bind."""
    fields = put(job.point.fields, ["srt-recipe"], reference)
    point = replace(job.point, fields=fields, job={"EVAL_ONLY": reference.giving("true")})
    compiled, found = job.fleet.pipeline.attempt(point)
    raise_errors(found)
    assert compiled is not None
    return compiled.recipe


def _forcing(recipe: Recipe) -> Iterator[Node]:
    """The lines that force an acceptance length."""
    for role in recipe.working:
        how = facts("acceptance")["engines"].get(role.engine, {})
        if "length" in how:
            node = recipe.tree.get("environment", how["length"]) or role.env.get(how["length"])
            if node and node.value and not node.value.startswith("-"):  # a negative length turns it off
                yield node
        elif "argument" in how:
            yield from filter(None, [role.arg(how["argument"])])
        elif "config" in how and (found := speculation(role)):
            keys = how["config"]
            if found.config.get(keys["method"]) == keys["forced"]:
                yield found.at
