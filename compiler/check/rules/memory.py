"""Memory fractions that leave no room for the weights."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...catalog.checkpoints.gpus import Gpu, known_gpu
from ...compile.job import Job
from ...model.diagnostics import Diagnostic, plural, see
from ...model.image import parse_image
from ...model.recipe import Role
from ...model.speculation import speculation
from ...model.tree import Node
from ...model.values import digest
from ...model.worker_identity import parallel_sizes, weight_arguments
from ..rule import Finding, NotChecked, error, recipe_rule, warning
from ..views.lessons import RunRecords, has_same_checkpoint
from ..views.surroundings import gpu_labels
from ..views.weights import MEMORY, least_share
from ..views.worker import Worker, job_workers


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
    counts each part at its own width, and what several ranks hold a copy of. A measured footprint is tighter,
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
            yield from _against_whole_gpus(job, worker)
            continue
        for label in gpu_labels(job):
            gpu = known_gpu(label)
            measured = _footprint(job, role, gpu.name if gpu else label.lower())
            finding = _against_bound(job, worker, cap, gpu)
            if measured and not isinstance(finding, Diagnostic):
                finding = _against_footprint(job, role, cap, *measured)
            if finding:
                yield finding


def _against_whole_gpus(job: Job, worker: Worker) -> list[Finding]:
    """Check a role that states no fraction. Whatever fraction the engine chooses is at most 1."""
    cap = _Cap("", 1, worker.role.setting("tp") or worker.role.at("gpus"))
    findings = (_against_bound(job, worker, cap, known_gpu(label)) for label in gpu_labels(job))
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


def _against_bound(job: Job, worker: Worker, cap: _Cap, gpu: Gpu | None) -> Finding | None:
    """Check the fraction against a lower bound on the weights, from the model's record."""
    if worker.model is None or not (worker.model.tensor_bytes or worker.model.weights):
        return NotChecked("the model's size is not known")
    if gpu is None:
        return NotChecked("the GPU's memory is not known")
    share = least_share(worker, worker.model)
    if share is None:
        return NotChecked("the weights may be quantized as they load")
    floor = share.gib / gpu.gib
    if not cap.value <= floor:
        return None
    weights = (
        f"{worker.model_name} takes at least {math.floor(10 * share.gib) / 10:.1f} GiB a GPU, "
        f"on {share.gpus} {gpu.name.upper()} of {gpu.gib:.1f} GiB"
    )
    related = [see("model", job.model)]
    values = [worker.model_name, f"{share.gpus} {gpu.name.upper()}"]
    if floor >= 1:
        too_few = math.floor(share.whole_gib / gpu.gib)
        fix = f"give each copy of the model more than {plural(too_few, 'GPU')}"
        if share.gpus > too_few:
            fix = "spread the model over more GPUs; each also holds its own copy of what they do not split"
        return error(f"the weights do not fit: {weights}", cap.at, related=related, fix=fix, values=values)
    message = f"{cap.name} {cap.value:g} is not above the floor {floor:.4f}: {weights}"
    return error(message, cap.at, related=related, values=[*values, f"{cap.name} {cap.value:g}"])


def _footprint(job: Job, role: Role, gpu: str) -> tuple[dict[str, Any], Node | None] | None:
    """The measured footprint that best matches the role's image, with its line if it is the project's own.

    The project's own footprints come first, so they win a tie with the shipped ones.
    """
    own = [
        (node.plain, node) for node in (*job.workspace.settings.items_at("footprints"), *_recorded(job, role))
    ]
    shipped = [(footprint, None) for footprint in MEMORY.content.footprints]
    matching = [
        (footprint, line) for footprint, line in own + shipped if _describes(footprint, job, role, gpu)
    ]
    image = job.image_of(role).value
    drafts = bool(matching) and _loads_own_draft(role)
    return max(
        matching,
        key=lambda pair: (_likeness(pair[0]["image"], image), drafts and "draft-gib" in pair[0]),
        default=None,
    )


def _recorded(job: Job, role: Role) -> Iterator[Node]:
    """The footprints of `infx catalog run` that were measured with the role's other arguments."""
    for record in job.workspace.shared(RunRecords).footprints:
        if _is_of_model(record["footprint"].plain, job) and has_same_checkpoint(record, job):
            arguments = digest(weight_arguments(role))
            if record.read("arguments", default=arguments) == arguments:
                yield record["footprint"]


def _is_of_model(footprint: dict[str, Any], job: Job) -> bool:
    """A run knows a plain recipe's model only by its path, which may be an alias."""
    names = (job.model.value, job.tree.read("model", "path"))
    return footprint["model"].lower() in (str(name).lower() for name in names)


def _describes(footprint: dict[str, Any], job: Job, role: Role, gpu: str) -> bool:
    """Whether a footprint was measured with this model, engine, GPU and parallel sizes."""
    return (
        _is_of_model(footprint, job)
        and (footprint["engine"], footprint["gpu"].lower()) == (role.engine.name, gpu)
        and all(
            footprint.get(key, False if key == "dp-attention" else 1) == value
            for key, value in parallel_sizes(role).items()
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
        "record what this image takes, with infx catalog run or under footprints in infx.yaml"
    )
    return warning(message, cap.at, related=related, fix=fix)


def _loads_own_draft(role: Role) -> bool:
    """Whether the role drafts with layers of the model's own checkpoint, which adds to its weights."""
    spec = speculation(role)
    if spec is None or spec.draft_model:
        return False
    return spec.method.endswith(tuple(MEMORY.content.own_draft))
