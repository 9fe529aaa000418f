"""The facts that a condition may name, beside flags and variables."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...catalog.checkpoints.gpus import Gpu
from ...catalog.checkpoints.record import Model
from ..views.values import UNKNOWN
from ..views.worker import Worker


def _nodes(worker: Worker) -> Any:
    if not worker.around.knows_node_size or worker.role.recipe.gpus_per_node < 1:
        return UNKNOWN
    return -(-worker.role.gpus // worker.role.recipe.gpus_per_node)


def _of_gpu(read: Callable[[Gpu], Any]) -> Callable[[Worker], Any]:
    """A fact about the GPU is known if every GPU that the job may get agrees on it."""

    def fact(worker: Worker) -> Any:
        values = {read(gpu) if gpu else UNKNOWN for gpu in worker.around.gpus}
        return values.pop() if len(values) == 1 else UNKNOWN

    return fact


def _of_model(read: Callable[[Model], Any]) -> Callable[[Worker], Any]:
    def fact(worker: Worker) -> Any:
        model = worker.model
        return read(model) if model and model.architecture else UNKNOWN

    return fact


def _attends_by(*kinds: str) -> Callable[[Worker], Any]:
    return _of_model(lambda model: any(kind in model.attention for kind in kinds))


FACTS: dict[str, Callable[[Worker], Any]] = {
    "role": lambda worker: worker.role.name,
    "gpus": lambda worker: worker.role.gpus if worker.around.knows_node_size else UNKNOWN,
    "nodes": _nodes,
    "frontend": lambda worker: worker.role.recipe.frontend,
    "schema": lambda worker: worker.role.recipe.schema,
    "image": lambda worker: str(worker.image.value),
    "release": lambda worker: (worker.match.certain and worker.match.releases[0]) or UNKNOWN,
    "isl": lambda worker: worker.around.load("isl") or UNKNOWN,
    "osl": lambda worker: worker.around.load("osl") or UNKNOWN,
    "concurrency": lambda worker: worker.around.load("concurrency") or UNKNOWN,
    "gpu.name": _of_gpu(lambda gpu: gpu.name),
    "gpu.vendor": _of_gpu(lambda gpu: "nvidia" if gpu.cuda else "amd"),
    "gpu.generation": _of_gpu(lambda gpu: gpu.generation),
    "gpu.capability": _of_gpu(lambda gpu: gpu.capability or UNKNOWN),
    "model.name": lambda worker: worker.model_name or UNKNOWN,
    "model.architecture": _of_model(lambda model: model.architecture),
    "model.quantization": _of_model(lambda model: model.quantization or UNKNOWN),
    "model.context": lambda worker: (worker.model and worker.model.positions) or UNKNOWN,
    "model.rope_type": lambda worker: worker.model.rope_type if worker.model else UNKNOWN,
    "model.rope_factor": lambda worker: (worker.model.rope_factor or 1) if worker.model else UNKNOWN,
    "model.rope_original": lambda worker: worker.model.rope_original if worker.model else UNKNOWN,
    "model.attention": _of_model(lambda model: model.attention),
    "model.quant_method": _of_model(lambda model: model.quant_method or UNKNOWN),
    "model.bits": _of_model(lambda model: model.bits if model.quantization else UNKNOWN),
    "model.heads": _of_model(lambda model: model.heads or UNKNOWN),
    "model.kv_heads": _of_model(lambda model: model.kv_heads or UNKNOWN),
    "model.window": _of_model(lambda model: model.window or UNKNOWN),
    "model.draft_block": _of_model(lambda model: model.draft_block or UNKNOWN),
    "model.features": _of_model(lambda model: model.features),
    "model.moe": _of_model(lambda model: model.experts > 0),
    "model.mla": _attends_by("mla", "dsa", "compressed"),
    "model.sparse": _attends_by("dsa", "compressed"),
    "model.hybrid": _attends_by("kda", "linear", "mamba"),
}
