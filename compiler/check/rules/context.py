"""Whether the requests, the engine's limit on their length and the model's own context suit each other."""

from __future__ import annotations

from collections.abc import Iterator

from ...compile.job import Job
from ...model.diagnostics import see
from ..refusals.conditions import values_of
from ..rule import Finding, NotChecked, error, recipe_rule
from ..views.sharding import ContextLimit
from ..views.worker import Worker, job_workers

_OFF = (None, 0, "", "no", "n", "off")
"""The values with which a variable does not turn something on."""


@recipe_rule(
    "context-length",
    reason="""A worker refuses or cuts a request that is longer than its limit. Decode needs isl + osl, and
    prefill more than isl. sa-bench and InferenceX's client count a chat template's tokens within isl, so no
    margin is needed.""",
    fix="raise the limit, or delete it",
    example="""
    recipe: {roles: {agg: {args: {context-length: 9000}}}}
    """,
)
def context_length(job: Job) -> Iterator[Finding]:
    workload = job.workload
    if workload is None or workload.isl is None or workload.osl is None:
        return
    for worker in job_workers(job).values():
        role, name = worker.role, worker.role.engine.limits.context
        if not name:
            yield NotChecked("the engine's context limit is not known")
        node = role.arg(name)
        if node is None:
            continue
        limit, needed = worker.count(name) or 0, _needed(job, worker)
        if limit < 1:
            yield NotChecked("the context limit is not a plain number")
        elif limit < needed:
            message = f"{name} is {limit}, but the {role.name} workers need {needed} tokens for each request"
            context, fix = _context(worker), ""
            if 0 < context < needed:
                fix = f"shorten the requests: the model's own context is {context} tokens"
            yield error(message, node, related=[see("isl", workload.isl), see("osl", workload.osl)], fix=fix)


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
        if context := _context(worker):
            yield from (
                _stated_limit(job, worker, context, rule) if is_stated else _requests(job, worker, context)
            )
        elif is_stated and isinstance(worker.loaded, NotChecked):
            yield worker.loaded
        elif is_stated:
            yield NotChecked("the model's context is not known")


def _needed(job: Job, worker: Worker) -> int:
    """The tokens that a worker must hold of each request; 0 if the lengths are not fixed."""
    workload = job.workload
    if workload is None or workload.isl is None or workload.osl is None:
        return 0
    return int(workload.isl.value + (1 if worker.role.name == "prefill" else workload.osl.value))


def _context(worker: Worker) -> int:
    """The model's context after rope scaling, and the longest if the release is in doubt; 0 if not known."""
    rule = worker.sharding.context
    if rule is None or worker.model is None or not worker.model.positions:
        return 0
    return int(max(values_of(worker, rule.tokens)))


def _stated_limit(job: Job, worker: Worker, context: int, rule: ContextLimit) -> Iterator[Finding]:
    """Report a length limit above the model's context, unless a variable allows that."""
    name, allow = worker.role.engine.limits.context, rule.allow
    node = worker.role.arg(name)
    if node is None or (worker.count(name) or 0) <= context or worker.variable(allow) not in _OFF:
        return
    if rule.allowed_on_amd and not worker.is_on_cuda:
        yield NotChecked(f"an image for AMD GPUs may set {allow}")
    else:
        message = f"{name} is {node.value}, but the context of {worker.model_name} is {context} tokens"
        lower = f"lower it to {context}"
        if _needed(job, worker) > context:
            lower += ", and shorten the requests to fit"
        fix = f'{lower}; or set {allow}: "1", if the model is known to work beyond that'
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
