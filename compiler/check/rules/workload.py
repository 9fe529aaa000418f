"""Whether the engine's limits suit the workload, and each other."""

from __future__ import annotations

from collections.abc import Iterator

from ...compile.job import Job
from ...model.diagnostics import plural, see
from ...model.recipe import Role
from ...model.topology.shape import batches, has_unread_size
from ...model.tree import Node
from ...model.values import as_text, show
from ..refusals.judge import refused_lines
from ..rule import Finding, NotChecked, note, recipe_rule, warning
from ..views.checks import CHECKS
from ..views.lines import UNKNOWN_SHAPE, ratio, workers_of
from ..views.worker import job_workers


@recipe_rule(
    "decode-slots",
    reason="""With three times as many requests in flight as the decode workers can batch, most of them wait,
    and the job measures the queue. Up to twice the slots is common practice, since the next request is
    prefilled while one decodes; between the two is a note. An AgentX session pauses between requests, so
    there this is never more than a note.""",
    fix="lower the concurrency or raise the batch limit; waive the rule if the queue is the subject",
    example="""
    row: {conc-list: [64]}
    recipe: {roles: {agg: {args: {max-running-requests: 16}}}}
    """,
)
def decode_slots(job: Job) -> Iterator[Finding]:
    role, workload = job.recipe.generator, job.workload
    if role is None or role.workers < 1 or workload is None or not workload.concurrencies:
        return
    node = role.arg(role.engine.limits.slots)
    limit = job_workers(job)[role.name].count(role.engine.limits.slots) or 0
    if node is None or limit < 1:
        yield NotChecked("the batch limit is left to the engine")
        return
    slots = limit * batches(role)
    if slots < 1 or has_unread_size(role):
        yield UNKNOWN_SHAPE
        return
    highest = max(workload.concurrencies, key=lambda conc: int(conc.value))
    if highest.value > 2 * role.workers * slots:
        message = (
            f"concurrency {highest.value} is {ratio(highest.value, role.workers * slots):.1f} times the "
            f"{role.workers * slots} slots of {plural(role.workers, f'{role.name} worker')}"
        )
        is_queue = highest.value >= 3 * role.workers * slots and not workload.agentic
        report = warning if is_queue else note
        yield report(message, highest, related=[see("limit", node), workers_of(role)])


@recipe_rule(
    "attention-ranks",
    reason="""Under DP attention SGLang divides its TP group, and some of its limits, among the attention
    ranks. It stops at start-up if the group does not divide evenly or a rank's share is zero. This is an
    error on an exact release, and a warning on any other image.""",
    fix="choose a DP size that divides TP, and limits of at least that size",
    example="""
    row: {worker: {dp-attn: true}}
    recipe: {roles: {agg: {args: {enable-dp-attention: true, data-parallel-size: 3}}}}
    """,
)
def attention_ranks(job: Job) -> Iterator[Finding]:
    for worker in job_workers(job).values():
        role = worker.role
        if not role.engine.parallelism.dp_inside_tp or not role.dp_attention:
            continue
        if has_unread_size(role):
            yield UNKNOWN_SHAPE
            continue
        setting = "attention-dp" if role.size("attention-dp") > 1 else "dp"
        ranks, at = role.size(setting), role.setting(setting)
        if at is None:
            continue
        if role.size("tp") % ranks and not role.arg(*role.engine.parallelism.sizes_in):
            message = f"{ranks} attention ranks do not divide TP {role.size('tp')}"
            yield worker.refusal(message, at, related=[see("TP", role.setting("tp") or role.at("args"))])
        for name in role.engine.limits.split:
            if (node := role.arg(name)) and 0 < (worker.count(name) or 0) < ranks:
                message = f"{name} is {node.value}, which leaves nothing for each of {ranks} attention ranks"
                yield worker.refusal(message, node, related=[see("ranks", at)])


@recipe_rule(
    "role-mismatch",
    reason="""Prefill hands its KV cache to decode, so both should store it in the same type and page size and
    move it the same way. Only values that both roles set are compared. Where the engine is known to refuse
    the pair, startup-refusal reports it instead.""",
    fix="give both roles one value, best from a shared anchor or fragment",
    example="""
    row: {prefill: {}}
    recipe:
      roles:
        prefill: {args: {disaggregation-transfer-backend: nixl}}
        decode: {args: {disaggregation-transfer-backend: mooncake}}
    """,
)
def role_mismatch(job: Job) -> Iterator[Finding]:
    prefill, decode = job.recipe.roles.get("prefill"), job.recipe.roles.get("decode")
    if prefill is None or decode is None:
        return
    if prefill.engine is not decode.engine:
        yield NotChecked("prefill and decode run different engines")
        return
    for name, *inner in prefill.engine.agree:
        on_prefill, on_decode = _value_in(prefill, name, inner), _value_in(decode, name, inner)
        if on_prefill is None or on_decode is None:
            continue
        meanings = {_meaning(on_prefill), _meaning(on_decode)} - {None}
        if len(meanings) > 1 and on_decode not in refused_lines(job):
            subject = ".".join([name, *inner])
            message = (
                f"{subject} is {show(on_decode.plain)} on decode, but {show(on_prefill.plain)} on prefill"
            )
            yield warning(message, on_decode, related=[see("prefill", on_prefill)])


def _value_in(role: Role, name: str, inner: list[str]) -> Node | None:
    """The role's argument `name`, or the value at the path `inner` within it."""
    argument = role.arg(name)
    return argument.get(*inner) if argument else None


def _meaning(node: Node) -> str | None:
    """A value as text that is equal for its synonyms. None for null."""
    word = as_text(node.plain).lower()
    return None if node.value is None else CHECKS.content.synonyms.get(word, word)
