"""Whether requests, and an engine's limit on them, fit the model's own context."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from ...catalog.checkpoints.record import Model
from ...compile.job import Job
from ...data import facts
from ...model.diagnostics import see
from ...model.values import SIZE_UNITS, as_int
from ..rule import Finding, NotChecked, recipe_rule
from ..views.loaded import Loaded, loaded_by, reaches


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
    for role in job.recipe.working:
        if "context" not in facts("sharding").get(role.engine.name, {}):
            continue
        is_stated = role.arg(role.engine.limits.context) is not None
        worker = loaded_by(job, role)
        if isinstance(worker, Loaded) and worker.model.positions:
            check = _stated_limit if is_stated else _requests
            yield from check(worker)
        elif is_stated:
            yield worker if isinstance(worker, NotChecked) else NotChecked("the model's context is not known")


def _stated_limit(worker: Loaded) -> Iterator[Finding]:
    """Report a length limit above the model's context, unless a variable allows that."""
    name, allow = worker.role.engine.limits.context, worker.engine["context"]["allow"]
    node = worker.role.arg(name)
    assert node is not None
    limit, context = _tokens(node.value), _context(worker)
    if limit <= context or worker.sets_any({allow: "1|true|yes|y|on"}):
        return
    if worker.engine["context"].get("allowed-on-amd") and not worker.is_on_cuda:
        yield NotChecked(f"an image for AMD GPUs may set {allow}")
    else:
        message = f"{name} is {node.value}, but the context of {worker.name} is {context} tokens"
        fix = f'lower it to {context}; or set {allow}: "1", if the model is known to work beyond that'
        yield worker.refusal(message, node, fix)


def _requests(worker: Loaded) -> Iterator[Finding]:
    """Report requests that are longer than the model's context, for a role that states no limit."""
    workload = worker.job.workload
    if workload is None or workload.isl is None or workload.osl is None:
        return
    needed, context = workload.isl.value + workload.osl.value, _context(worker)
    if needed > context and worker.role is worker.job.recipe.generator:
        message = f"a request has {needed} tokens, but the context of {worker.name} is {context}"
        fix = "shorten the requests, or extend the context by an override of the model's config"
        yield worker.refusal(message, workload.isl, fix, [see("osl", workload.osl)])


def _tokens(value: Any) -> int:
    """Read a length limit, which vLLM also takes as `128k` or `1M`. 0 for `auto` and other words."""
    if scaled := re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?)([kmKM])", str(value)):
        return int(float(scaled[1]) * SIZE_UNITS[scaled[2]])
    return as_int(value) or 0


def _context(worker: Loaded) -> int:
    """The model's context after rope scaling. If the image's release is in doubt, the longest possible."""
    model, scaling = worker.model, worker.engine["context"]["scaling"]
    if not model.rope_factor > 1:
        return model.positions
    releases = worker.releases
    if "" in releases:  # an unknown release may be on either side of any change
        releases += tuple(entry["to"] for entry in scaling if "to" in entry)
    # The entries change at most once over the releases, so the first and the last stand for all.
    return max(_scaled(model, scaling, release) for release in {releases[0], releases[-1]})


def _scaled(model: Model, scaling: list[dict[str, Any]], release: str) -> int:
    """The model's context under the first scaling rule that holds for it in this release."""
    has_original = bool(model.rope_original)
    for entry in scaling:
        if (
            model.rope_type in entry.get("types", [model.rope_type])
            and model.rope_type not in entry.get("except", ())
            and entry.get("has-original", has_original) == has_original
            and reaches(entry, release)
        ):
            length = model.rope_original if entry["multiplies"] == "original" else model.positions
            return int(length * model.rope_factor)
    return model.positions
