"""Whether a speculative result is comparable with the others."""

from __future__ import annotations

from collections.abc import Iterator

from ...compile.job import Job
from ...model.diagnostics import see
from ...model.speculation import speculation
from ..rule import Finding, error, note, recipe_rule, warning
from ..views.checks import CHECKS
from ..views.surroundings import model_of


@recipe_rule(
    "chat-template",
    reason="""Draft models are trained on chat text. Without the template their acceptance rate is unlike real
    use, so a speculative fixed-sequence score cannot be compared with others. A plain recipe gets a
    warning. A model such as DeepSeek V4 is published without a template, and sa-bench stops on it unless the
    recipe names a custom_tokenizer. That is a note, since your copy of the model may have been given one.""",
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
    if not job.workload or job.workload.agentic or recipe.client != "sa-bench":
        return
    tokenizer = _needed_tokenizer(job)
    if recipe.is_on(*path, default=True):
        if tokenizer:
            message = f"{job.model.value} is published without a chat template, which sa-bench needs here"
            fix = f"set benchmark.custom_tokenizer: {tokenizer}"
            yield note(message, recipe.tree.nearest(*path), related=[see("model", job.model)], fix=fix)
    elif spec := next(filter(None, map(speculation, recipe.working)), None):
        message = "the recipe speculates with the chat template off"
        fix = f"delete use_chat_template, and set custom_tokenizer: {tokenizer}" if tokenizer else ""
        report = error if job.row else warning  # the job runs; only InferenceX's policy forbids it
        yield report(message, recipe.tree.get(*path), related=[see("speculates", spec.at)], fix=fix)


def _needed_tokenizer(job: Job) -> str:
    """The tokenizer that the recipe would have to name for sa-bench to apply a chat template, if any."""
    model = model_of(job)
    tokenizers = CHECKS.content.chat_tokenizers.get(model.architecture) if model else None
    if tokenizers is None or job.loaded.read("benchmark", "custom_tokenizer"):
        return ""
    return tokenizers.get(job.recipe.generating_engine.name, tokenizers["any"])
