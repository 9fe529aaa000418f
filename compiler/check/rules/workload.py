"""Whether the engine's limits suit the workload, and each other."""

from __future__ import annotations

from collections.abc import Iterator

from ...data import facts
from ...diagnostics import plural, see
from ...model.recipe import Role
from ...model.speculation import speculates
from ...model.tree import Node
from ...model.values import as_int, as_text, show
from ..rule import Finding, Job, NotChecked, error, note, point_rule, warning
from .shapes import UNKNOWN_SHAPE, engine_facts, has_unread_size, ratio, workers_of

_TEMPLATE_TOKENS = 16


@point_rule(
    "context-length",
    reason="""A worker refuses or cuts a request that is longer than its limit. Decode needs isl + osl, and
    prefill more than isl. A chat template adds tokens, so with one a margin under 16 is a warning.""",
    fix="raise the limit, or delete it",
    example="""
    recipe: {roles: {agg: {args: {context-length: 9000}}}}
    """,
)
def context_length(job: Job) -> Iterator[Finding]:
    if job.point.agentic:
        return
    isl, osl = job.point.fields["isl"], job.point.fields["osl"]
    for role in job.recipe.working:
        name = engine_facts(role).get("context")
        if name is None:
            yield NotChecked("the engine's context limit is not known")
        node = role.arg(name) if name else None
        if node is None:
            continue
        limit = as_int(node.value) or 0
        needed = isl.value + (1 if role.name == "prefill" else osl.value)
        if limit < 1:
            yield NotChecked("the context limit is not a plain number")
        elif limit < needed:
            message = f"{name} is {limit}, but the {role.name} workers need {needed} tokens for each request"
            yield error(message, node, related=[see("isl", isl), see("osl", osl)])
        elif role.name != "prefill" and limit < needed + _TEMPLATE_TOKENS and _uses_chat_template(job):
            message = (
                f"{name} is {limit}, which leaves {plural(limit - needed, 'token')} for the chat template"
            )
            yield warning(message, node, related=[see("isl", isl), see("osl", osl)])


def _uses_chat_template(job: Job) -> bool:
    if job.recipe.client == "sa-bench":
        return job.recipe.is_on("benchmark", "use_chat_template", default=True)
    return speculates(job.recipe)


@point_rule(
    "decode-slots",
    reason="""With twice as many requests in flight as the decode workers can batch, half of them wait, and
    the point measures the queue. Somewhat more than the slots is normal: it keeps prefill busy. An AgentX
    session pauses between requests, so there this is only a note.""",
    fix="lower the concurrency or raise the batch limit; waive the rule if the queue is the subject",
    example="""
    row: {conc-list: [64]}
    recipe: {roles: {agg: {args: {max-running-requests: 16}}}}
    """,
)
def decode_slots(job: Job) -> Iterator[Finding]:
    role = job.recipe.generator
    if role is None or role.workers < 1:
        return
    node = role.arg(engine_facts(role).get("slots", ""))
    limit = (as_int(node.value) or 0) if node else 0
    if node is None or limit < 1:
        yield NotChecked("the batch limit is left to the engine")
        return
    slots = limit * _batches(role)
    if slots < 1 or has_unread_size(role):
        yield UNKNOWN_SHAPE
        return
    conc = job.point.fields["conc"]
    highest = max(conc.items or [conc], key=lambda each: int(each.value))
    if highest.value >= 2 * role.workers * slots:
        message = (
            f"concurrency {highest.value} is {ratio(highest.value, role.workers * slots):.1f} times the "
            f"{role.workers * slots} slots of {plural(role.workers, f'{role.name} worker')}"
        )
        report = note if job.point.agentic else warning
        yield report(message, highest, related=[see("limit", node), workers_of(role)])


def _batches(role: Role) -> int:
    """How many batches of the stated size one worker runs."""
    if role.engine == "sglang":  # its limit covers all attention ranks, but not replicas
        return 1 if role.switch("dp-attention") else role.size("dp")
    if role.engine == "vllm" or not role.dp_attention:
        return role.size("dp")
    return role.size("tp") if role.engine == "trtllm" else role.gpus


@point_rule(
    "attention-ranks",
    evals=True,
    reason="""Under DP attention SGLang divides its TP group, and some of its limits, among the attention
    ranks. It stops at start-up if the group does not divide evenly or a rank's share is zero.""",
    fix="choose a DP size that divides TP, and limits of at least that size",
    example="""
    row: {worker: {dp-attn: true}}
    recipe: {roles: {agg: {args: {enable-dp-attention: true, data-parallel-size: 3}}}}
    """,
)
def attention_ranks(job: Job) -> Iterator[Finding]:
    for role in job.recipe.working:
        if role.engine != "sglang" or not role.dp_attention:
            continue
        if has_unread_size(role):
            yield UNKNOWN_SHAPE
            continue
        setting = "attention-dp" if role.size("attention-dp") > 1 else "dp"
        ranks, at = role.size(setting), role.setting(setting)
        if at is None:
            continue
        if role.size("tp") % ranks and not role.arg(*engine_facts(role)["sizes-in"]):
            message = f"{ranks} attention ranks do not divide TP {role.size('tp')}"
            yield error(message, at, related=[see("TP", role.setting("tp") or role.at("args"))])
        for name in engine_facts(role)["split"]:
            if (node := role.arg(name)) and 0 < (as_int(node.value) or 0) < ranks:
                message = f"{name} is {node.value}, which leaves nothing for each of {ranks} attention ranks"
                yield error(message, node, related=[see("ranks", at)])


@point_rule(
    "role-mismatch",
    evals=True,
    reason="""Prefill hands its KV cache to decode, so both should store it in the same type and page size and
    move it the same way. Only values that both roles set are compared.""",
    fix="give both roles one value, best from a shared anchor or fragment",
    example="""
    row: {prefill: {}}
    recipe: {roles: {prefill: {args: {page-size: 64}}, decode: {args: {page-size: 128}}}}
    """,
)
def role_mismatch(job: Job) -> Iterator[Finding]:
    prefill, decode = job.recipe.roles.get("prefill"), job.recipe.roles.get("decode")
    if prefill is None or decode is None:
        return
    if prefill.engine != decode.engine:
        yield NotChecked("prefill and decode run different engines")
        return
    for name, *inner in engine_facts(prefill).get("agree", ()):
        first, second = (outer and outer.get(*inner) for outer in (prefill.arg(name), decode.arg(name)))
        if first and second and len({_meaning(first), _meaning(second)} - {None}) > 1:
            subject = ".".join([name, *inner])
            message = f"{subject} is {show(second.plain)} on decode, but {show(first.plain)} on prefill"
            yield warning(message, second, related=[see("prefill", first)])


def _meaning(node: Node) -> str | None:
    word = as_text(node.plain).lower()
    return None if node.value is None else facts("checks")["synonyms"].get(word, word)
