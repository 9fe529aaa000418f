"""The least that a worker's weights take on its fullest GPU. Whatever is in doubt counts for less."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ...catalog.checkpoints.record import Model, WeightPart
from ...data import DataFile
from ...model.topology.shape import has_unread_size
from .worker import Worker


class _MemoryFacts(NamedTuple):
    quantization: Mapping[str, int]
    quantizing_loaders: Sequence[str]
    may_quantize: str
    may_spread: str
    own_draft: Sequence[str]
    footprints: Sequence[dict[str, Any]]
    """A test holds them to the schema of a project's footprints."""


MEMORY = DataFile("memory", _MemoryFacts)
_MOST_GPUS = 10**6
"""A size in a recipe may be too large for a float."""


class GpuShare(NamedTuple):
    gpus: int
    """The GPUs that together hold the model."""
    whole_gib: float
    """One copy of the model."""
    copied_gib: float
    """What one GPU holds beyond an equal share of that."""

    @property
    def gib(self) -> float:
        return self.whole_gib / self.gpus + self.copied_gib


def least_share(worker: Worker, model: Model) -> GpuShare | None:
    """The average over the worker's GPUs, which some GPU must reach. None for an unknown format."""
    loaded = _as_loaded(worker, model)
    if loaded is None:
        return None
    gpus, copies = _layout(worker, loaded)
    counted, tensors = sum(part.gib for part in loaded.weights), loaded.tensor_bytes / 2**30
    if 0 < tensors < counted:  # the config was misread, or the checkpoint is not what it says
        return GpuShare(gpus, tensors, 0)
    copied = sum(part.gib * (copies.get(part.part, 1) - 1) for part in loaded.weights)
    return GpuShare(gpus, max(counted, tensors), copied / gpus)


def overflows(worker: Worker) -> bool:
    """Whether the weights alone are known to fill a GPU that the worker may get."""
    share = worker.model and least_share(worker, worker.model)
    return bool(share and any(gpu and share.gib >= gpu.gib for gpu in worker.around.gpus))


def _as_loaded(worker: Worker, model: Model) -> Model | None:
    """The model after whatever the engine may quantize as it loads."""
    if worker.flag("load-format") in MEMORY.content.quantizing_loaders:
        return None
    if method := worker.flag("quantization"):
        bits = MEMORY.content.quantization.get(str(method))
        if bits is None:
            return None
        if bits < model.bits:
            return model.narrowed(bits)
    is_converted = model.quantization == "nvfp4" and not worker.is_on_cuda
    if is_converted or _turns_on(worker, MEMORY.content.may_quantize):
        return model.narrowed(min(model.bits, 8))
    return model


def _turns_on(worker: Worker, pattern: str) -> bool:
    return any(map(worker.variable, _variables_like(pattern, worker.stated)))


@lru_cache(maxsize=1024)  # recipes repeat each other's keys
def _variables_like(pattern: str, stated: frozenset[str]) -> list[str]:
    search = re.compile(pattern).search
    return [name[1:] for name in stated if name.startswith("$") and search(name)]


def _layout(worker: Worker, model: Model) -> tuple[int, dict[WeightPart, float]]:
    """The GPUs that share one copy of the experts, and how many copies of each other part they hold."""
    role = worker.role
    sizes = role.engine.memory.sharing if role.engine.memory else ()
    gpus = min(math.prod(max(role.size(size), 1) for size in sizes), _MOST_GPUS)
    if has_unread_size(role) or not any(map(role.setting, sizes)):
        return min(max(role.gpus, gpus), _MOST_GPUS), {}
    if (
        gpus == _MOST_GPUS
        or worker.active(worker.sharding.unknown)
        or _turns_on(worker, MEMORY.content.may_spread)
    ):
        return gpus, {}
    stage, tp = gpus // max(role.size("pp"), 1), max(role.size("tp"), 1)
    if "expert-parallel" in role.engine.settings:  # each DP rank is a TP group of its own
        attention_copies = stage // tp
        # Without expert parallelism, the shared experts may be fused with the routed ones.
        shared_copies = attention_copies if role.switch("expert-parallel") else 1
        others = attention_copies
    else:
        attention_copies, shared_copies, others = min(_attention_ranks(worker, tp), tp), 1, 1
    return gpus, {
        "attention": attention_copies,
        "kv": max(attention_copies, stage / (model.kv_heads or stage)),
        "copied": stage,
        "shared": shared_copies,
        "dense": others,
        "embedding": others,
        "head": others,
    }


def _attention_ranks(worker: Worker, tp: int) -> int:
    """Into how many data-parallel groups the TP ranks fall for attention."""
    role = worker.role
    if not role.dp_attention:
        return 1
    if role.engine.parallelism.dp_inside_tp:
        return max(role.size("dp") if role.switch("dp-attention") else 1, role.size("attention-dp"))
    return tp
