"""Whether a speculative result is comparable with the others."""

from __future__ import annotations

from collections.abc import Iterator

from ...compile.job import Job
from ...model.diagnostics import see
from ...model.speculation import speculation
from ..rule import Finding, error, recipe_rule, warning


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
