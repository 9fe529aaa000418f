"""Memory fractions that leave no room for the weights."""

from __future__ import annotations

import math
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from ...data import facts
from ...diagnostics import Diagnostic, plural, see
from ...job import Job
from ...model.image import parse_image
from ...model.recipe import Role
from ...model.speculation import speculation
from ...model.tree import Node
from ...models.gpus import Gpu, known_gpu
from ...models.record import Model
from ...topology.shape import has_unread_size
from ..rule import Finding, NotChecked, error, recipe_rule, warning
from .workers import active_argument, gpu_labels, is_on, model_of


class _Cap(NamedTuple):
    """The share of a GPU that a worker lets its weights and KV cache take."""

    name: str
    """The argument; empty for an engine that has none."""
    value: float
    at: Node


@recipe_rule(
    "memory-floor",
    reason="""An engine's memory fraction caps its weights and KV cache together, so at or below the weights'
    share of a GPU the server stops after loading them. The bound from the model's record is an error: it
    counts the tensors, or else the routed experts or a dense model's layers. A measured footprint is tighter,
    and is an error on the digest it was measured on and a warning on any other image. A fraction above the
    floor may still be too low.""",
    fix="raise the fraction, or spread the model over more GPUs",
    example="""
    entry: {model: deepseek-ai/DeepSeek-V4-Pro, image: "lmsysorg/sglang:deepseek-v4-hopper"}
    cluster: {gpu: h200}
    row: {tp: 8}
    recipe: {roles: {agg: {gpus: 8, args: {tp-size: 8, mem-fraction-static: 0.88}}}}
    """,
)
def memory_floor(job: Job) -> Iterator[Finding]:
    for role in job.recipe.roles.values():
        cap = _cap(role)
        if isinstance(cap, NotChecked):
            yield cap
            continue
        if cap is None:
            yield from _against_whole_gpus(job, role)
            continue
        for label in gpu_labels(job):
            gpu = known_gpu(label)
            measured = _footprint(job, role, gpu.name if gpu else label.lower())
            found = _against_bound(job, role, cap, gpu)
            if measured and not isinstance(found, Diagnostic):
                found = _against_footprint(job, role, cap, *measured)
            yield from filter(None, [found])


def _against_whole_gpus(job: Job, role: Role) -> list[Finding]:
    """Whatever fraction the engine chooses, it is at most 1."""
    cap = _Cap("", 1, role.setting("tp") or role.at("gpus"))
    findings = (_against_bound(job, role, cap, known_gpu(label)) for label in gpu_labels(job))
    errors: list[Finding] = [finding for finding in findings if isinstance(finding, Diagnostic)]
    return errors or [NotChecked("the memory fraction is left to the engine")]


def _cap(role: Role) -> _Cap | NotChecked | None:
    """None if the recipe leaves the fraction to the engine."""
    engine = role.engine.memory
    if engine is None:
        return NotChecked(f"how {role.engine} divides memory is not known")
    if moving := active_argument(role, engine.unknown):
        return NotChecked(f"{moving} may change what a GPU holds")
    if not engine.fraction:
        return _Cap("", 1, role.at("gpus"))
    for name in engine.fraction:
        if (given := role.arg(name)) and type(given.value) in (int, float, str):
            try:
                return _Cap(name, float(given.value), given)
            except (ValueError, OverflowError):
                return NotChecked("the memory fraction is not a number")
    return None


def _against_bound(job: Job, role: Role, cap: _Cap, gpu: Gpu | None) -> Finding | None:
    """Some GPU holds at least the average share of the weights, whatever else it holds."""
    model = model_of(job)
    if model is None or not (model.tensor_bytes or model.parameters * model.bits):
        return NotChecked("the model's size is not known")
    if gpu is None:
        return NotChecked("the GPU's memory is not known")
    bound = _least_weights(model, job.model.value, role)
    if bound is None:
        return NotChecked("the weights may be quantized as they load")
    gib, weights = bound
    count = _sharing(role)
    floor = float(Decimal(gib / gpu.gib) / count)
    if not cap.value <= floor:
        return None
    place = f"{count} {gpu.name.upper()} of {gpu.gib:.1f} GiB"
    related = [see("model", job.model)]
    if floor >= 1:
        fix = f"give each copy of the model more than {plural(math.floor(gib / gpu.gib), 'GPU')}"
        return error(f"the weights do not fit: {weights}, on {place}", cap.at, related=related, fix=fix)
    message = f"{cap.name} {cap.value:g} is not above the floor {floor:.4f}: {weights}, on {place}"
    return error(message, cap.at, related=related)


def _least_weights(model: Model, name: str, role: Role) -> tuple[float, str] | None:
    """The GiB that the loaded weights take at the least, and that in words. None for an unknown format."""
    bits = model.bits
    quantization = role.arg("quantization")
    if quantization and is_on(quantization):
        bits = min(bits, facts("memory")["quantization"].get(str(quantization.value), 0))
        if not bits:
            return None
    if model.tensor_bytes and bits == model.bits:
        gib = model.tensor_bytes / 2**30
        return gib, f"the tensors of {name} are {gib:.1f} GiB"
    gib = model.parameters * bits / 8 / 2**30
    part = "routed experts" if model.experts else "layers"
    return gib, f"the {bits}-bit {part} of {name} alone are {gib:.1f} GiB"


def _sharing(role: Role) -> int:
    """The GPUs that can share one copy of the weights: all of the worker's, when in doubt."""
    sizes = role.engine.memory.sharing if role.engine.memory else ()
    stated = math.prod(max(role.size(size), 1) for size in sizes)
    if any(role.setting(size) for size in sizes) and not has_unread_size(role):
        return stated
    return max(role.gpus, stated)


def _footprint(job: Job, role: Role, gpu: str) -> tuple[dict[str, Any], Node | None] | None:
    """The measurement nearest to this image, and its line if the project made it. The project's win a tie."""
    own = job.workspace.settings.items_at("footprints")
    rows = [(each.plain, each) for each in own] + [(each, None) for each in facts("memory")["footprints"]]
    rows = [pair for pair in rows if _describes(pair[0], job, role, gpu)]
    image = job.image_of(role).value
    return max(rows, key=lambda pair: _likeness(pair[0]["image"], image), default=None)


def _describes(row: dict[str, Any], job: Job, role: Role, gpu: str) -> bool:
    if (row["model"].lower(), row["engine"]) != (job.model.value.lower(), role.engine.name):
        return False
    layout = {size: role.size(size) for size in ("tp", "pp", "dp", "ep")}
    if role.switch("expert-parallel"):
        layout["ep"] = layout["tp"] * layout["dp"]
    dp_attention = role.switch("dp-attention") or role.size("attention-dp") > 1
    layout["dp"] = max(layout["dp"], role.size("attention-dp"))
    return (
        row["gpu"].lower() == gpu
        and all(row.get(size, 1) == count for size, count in layout.items())
        and ("dp-attention" not in role.engine.settings or row.get("dp-attention", False) == dp_attention)
    )


def _likeness(measured: str, image: str) -> tuple[bool, bool]:
    """Whether two images have one digest, and whether they have one name."""
    one, other = parse_image(measured), parse_image(image)
    return bool(one.digest) and one.digest == other.digest, (one.repository, one.tag) == (
        other.repository,
        other.tag,
    )


def _against_footprint(
    job: Job, role: Role, cap: _Cap, row: dict[str, Any], line: Node | None
) -> Finding | None:
    draft = row.get("draft-gib", 0) if _loads_own_draft(role) else 0
    gib = row["weights-gib"] + draft
    floor = gib / row["free-gib"]
    if not cap.value <= floor:
        return None
    image = job.image_of(role)
    weights = f"{row['model']} with its MTP layers" if draft else row["model"]
    message = (
        f"{cap.name} {cap.value:g} is not above the measured floor {floor:.4f}: "
        f"{weights} took {gib:.2f} of {row['free-gib']:.2f} GiB "
        f"on each {row['gpu'].upper()} under {row['image']}"
    )
    related = [see("image", image, image.value), *([see("measured", line)] if line else [])]
    same_digest, _ = _likeness(row["image"], image.value)
    if same_digest:
        return error(message, cap.at, related=related)
    fix = (
        "raise the fraction; or, as builds lay weights out differently,\n"
        "record what this image takes under footprints in infx.yaml"
    )
    return warning(message, cap.at, related=related, fix=fix)


def _loads_own_draft(role: Role) -> bool:
    found = speculation(role)
    return bool(
        found and not found.draft_model and found.method.endswith(tuple(facts("memory")["own-draft"]))
    )
