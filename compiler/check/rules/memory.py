"""Memory fractions that leave no room for the weights."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from ...catalog.checkpoints.gpus import Gpu, known_gpu
from ...catalog.checkpoints.record import Model
from ...compile.job import Job
from ...data import DataFile
from ...model.diagnostics import Diagnostic, plural, see
from ...model.image import parse_image
from ...model.recipe import Role
from ...model.speculation import speculation
from ...model.topology.shape import has_unread_size
from ...model.tree import Node
from ..rule import Finding, NotChecked, error, recipe_rule, warning
from ..views.surroundings import gpu_labels, model_of
from ..views.worker import Worker, job_workers


class _MemoryFacts(NamedTuple):
    quantization: Mapping[str, int]
    own_draft: Sequence[str]
    footprints: Sequence[dict[str, Any]]
    """A test holds them to the schema of a project's footprints."""


MEMORY = DataFile("memory", _MemoryFacts)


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
    for worker in job_workers(job).values():
        role, cap = worker.role, _cap(worker)
        if isinstance(cap, NotChecked):
            yield cap
            continue
        if cap is None:
            yield from _against_whole_gpus(job, role)
            continue
        for label in gpu_labels(job):
            gpu = known_gpu(label)
            measured = _footprint(job, role, gpu.name if gpu else label.lower())
            finding = _against_bound(job, role, cap, gpu)
            if measured and not isinstance(finding, Diagnostic):
                finding = _against_footprint(job, role, cap, *measured)
            if finding:
                yield finding


def _against_whole_gpus(job: Job, role: Role) -> list[Finding]:
    """Check a role that states no fraction. Whatever fraction the engine chooses is at most 1."""
    cap = _Cap("", 1, role.setting("tp") or role.at("gpus"))
    findings = (_against_bound(job, role, cap, known_gpu(label)) for label in gpu_labels(job))
    errors: list[Finding] = [finding for finding in findings if isinstance(finding, Diagnostic)]
    return errors or [NotChecked("the memory fraction is left to the engine")]


def _cap(worker: Worker) -> _Cap | NotChecked | None:
    """Read the role's memory fraction. None if the recipe leaves it to the engine."""
    role, memory = worker.role, worker.role.engine.memory
    if memory is None:
        return NotChecked(f"how {role.engine} divides memory is not known")
    if argument := worker.active(memory.unknown):
        return NotChecked(f"{argument} may change what a GPU holds")
    if not memory.fraction:
        return _Cap("", 1, role.at("gpus"))
    for name in memory.fraction:
        if (given := role.arg(name)) and type(given.value) in (int, float, str):
            try:
                return _Cap(name, float(given.value), given)
            except (ValueError, OverflowError):
                return NotChecked("the memory fraction is not a number")
    return None


def _against_bound(job: Job, role: Role, cap: _Cap, gpu: Gpu | None) -> Finding | None:
    """Check the fraction against a lower bound on the weights, from the model's record.

    However the weights are divided, some GPU holds at least the average share of them.
    """
    model = model_of(job)
    if model is None or not (model.tensor_bytes or model.parameters * model.bits):
        return NotChecked("the model's size is not known")
    if gpu is None:
        return NotChecked("the GPU's memory is not known")
    bound = _least_weights(model, job.model.value, role)
    if bound is None:
        return NotChecked("the weights may be quantized as they load")
    gib, weights = bound
    gpu_count = _sharing(role)
    floor = float(Decimal(gib / gpu.gib) / gpu_count)
    if not cap.value <= floor:
        return None
    place = f"{gpu_count} {gpu.name.upper()} of {gpu.gib:.1f} GiB"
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
    if quantization and quantization.value:
        bits = min(bits, MEMORY.content.quantization.get(str(quantization.value), 0))
        if not bits:
            return None
    if model.tensor_bytes and bits == model.bits:
        gib = model.tensor_bytes / 2**30
        return gib, f"the tensors of {name} are {gib:.1f} GiB"
    gib = model.parameters * bits / 8 / 2**30
    part = "routed experts" if model.experts else "layers"
    return gib, f"the {bits}-bit {part} of {name} alone are {gib:.1f} GiB"


def _sharing(role: Role) -> int:
    """How many GPUs share one copy of the weights. When in doubt, all of the worker's."""
    sizes = role.engine.memory.sharing if role.engine.memory else ()
    stated = math.prod(max(role.size(size), 1) for size in sizes)
    if any(role.setting(size) for size in sizes) and not has_unread_size(role):
        return stated
    return max(role.gpus, stated)


def _footprint(job: Job, role: Role, gpu: str) -> tuple[dict[str, Any], Node | None] | None:
    """The measured footprint that best matches the role's image, with its line if it is the project's own.

    The project's own footprints come first, so they win a tie with the shipped ones.
    """
    own = [(node.plain, node) for node in job.workspace.settings.items_at("footprints")]
    shipped = [(footprint, None) for footprint in MEMORY.content.footprints]
    matching = [
        (footprint, line) for footprint, line in own + shipped if _describes(footprint, job, role, gpu)
    ]
    image = job.image_of(role).value
    return max(matching, key=lambda pair: _likeness(pair[0]["image"], image), default=None)


def _describes(footprint: dict[str, Any], job: Job, role: Role, gpu: str) -> bool:
    """Whether a footprint was measured with this model, engine, GPU and parallel sizes."""
    if (footprint["model"].lower(), footprint["engine"]) != (job.model.value.lower(), role.engine.name):
        return False
    sizes = {size: role.size(size) for size in ("tp", "pp", "dp", "ep")}
    if role.switch("expert-parallel"):
        sizes["ep"] = sizes["tp"] * sizes["dp"]
    dp_attention = role.switch("dp-attention") or role.size("attention-dp") > 1
    sizes["dp"] = max(sizes["dp"], role.size("attention-dp"))
    return (
        footprint["gpu"].lower() == gpu
        and all(footprint.get(size, 1) == count for size, count in sizes.items())
        and (
            "dp-attention" not in role.engine.settings or footprint.get("dp-attention", False) == dp_attention
        )
    )


def _likeness(measured: str, image: str) -> tuple[bool, bool]:
    """Whether two images have one digest, and whether they have one name."""
    one, other = parse_image(measured), parse_image(image)
    same_digest = bool(one.digest) and one.digest == other.digest
    same_name = (one.repository, one.tag) == (other.repository, other.tag)
    return same_digest, same_name


def _against_footprint(
    job: Job, role: Role, cap: _Cap, footprint: dict[str, Any], line: Node | None
) -> Finding | None:
    """Check the fraction against the memory that the weights were measured to take."""
    draft = footprint.get("draft-gib", 0) if _loads_own_draft(role) else 0
    gib = footprint["weights-gib"] + draft
    floor = gib / footprint["free-gib"]
    if not cap.value <= floor:
        return None
    image = job.image_of(role)
    weights = f"{footprint['model']} with its MTP layers" if draft else footprint["model"]
    message = (
        f"{cap.name} {cap.value:g} is not above the measured floor {floor:.4f}: "
        f"{weights} took {gib:.2f} of {footprint['free-gib']:.2f} GiB "
        f"on each {footprint['gpu'].upper()} under {footprint['image']}"
    )
    related = [see("image", image, image.value)]
    if line:
        related.append(see("measured", line))
    same_digest, _ = _likeness(footprint["image"], image.value)
    if same_digest:
        return error(message, cap.at, related=related)
    fix = (
        "raise the fraction; or, as builds lay weights out differently,\n"
        "record what this image takes under footprints in infx.yaml"
    )
    return warning(message, cap.at, related=related, fix=fix)


def _loads_own_draft(role: Role) -> bool:
    """Whether the role drafts with layers of the model's own checkpoint, which adds to its weights."""
    spec = speculation(role)
    if spec is None or spec.draft_model:
        return False
    return spec.method.endswith(tuple(MEMORY.content.own_draft))
