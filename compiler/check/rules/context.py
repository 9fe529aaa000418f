"""Whether requests, and an engine's limit on them, fit the model's own context."""

from __future__ import annotations

from collections.abc import Iterator

from ...compile.job import Job
from ...model.diagnostics import see
from ..refusals.conditions import values_of
from ..rule import Finding, NotChecked, recipe_rule
from ..views.sharding import ContextLimit
from ..views.worker import Worker, job_workers

_OFF = (None, 0, "", "no", "n", "off")
"""The values with which a variable does not turn something on."""


@recipe_rule(
    "model-context",
    reason="""SGLang and vLLM stop at start-up if their length limit is above the context in the model's
    config, unless a variable allows it. With no limit stated, they take that context, and refuse a longer
    request. Rope scaling, in the config or in an override, counts as it does in each engine. This is an error
    on an exact release, and a warning on any other image.""",
    fix="lower the limit to the model's context",
    example="""
    entry: {model: Qwen/Qwen3-32B-FP8, image: "lmsysorg/sglang:v0.5.17"}
    recipe: {roles: {agg: {args: {context-length: 65536}}}}
    """,
)
def model_context(job: Job) -> Iterator[Finding]:
    for worker in job_workers(job).values():
        engine, rule = worker.role.engine, worker.sharding.context
        if rule is None:
            continue
        is_stated = worker.role.arg(engine.limits.context) is not None
        if worker.model and worker.model.positions:
            context = int(max(values_of(worker, rule.tokens)))  # the longest, if the release is in doubt
            yield from _stated_limit(worker, context, rule) if is_stated else _requests(job, worker, context)
        elif is_stated and isinstance(worker.loaded, NotChecked):
            yield worker.loaded
        elif is_stated:
            yield NotChecked("the model's context is not known")


def _stated_limit(worker: Worker, context: int, rule: ContextLimit) -> Iterator[Finding]:
    """Report a length limit above the model's context, unless a variable allows that."""
    name, allow = worker.role.engine.limits.context, rule.allow
    node = worker.role.arg(name)
    if node is None or (worker.count(name) or 0) <= context or worker.variable(allow) not in _OFF:
        return
    if rule.allowed_on_amd and not worker.is_on_cuda:
        yield NotChecked(f"an image for AMD GPUs may set {allow}")
    else:
        message = f"{name} is {node.value}, but the context of {worker.model_name} is {context} tokens"
        fix = f'lower it to {context}; or set {allow}: "1", if the model is known to work beyond that'
        yield worker.refusal(message, node, fix, [see("model", worker.around.model_line)])


def _requests(job: Job, worker: Worker, context: int) -> Iterator[Finding]:
    """Report requests that are longer than the model's context, for a role that states no limit."""
    workload = job.workload
    if workload is None or workload.isl is None or workload.osl is None:
        return
    needed = workload.isl.value + workload.osl.value
    if needed > context and worker.role is job.recipe.generator:
        message = f"a request has {needed} tokens, but the context of {worker.model_name} is {context}"
        fix = "shorten the requests, or extend the context by an override of the model's config"
        yield worker.refusal(message, workload.isl, fix, [see("osl", workload.osl), see("model", job.model)])
