"""What a record can ask about one role's workers: flags, variables, and the facts of the job around them."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection
from functools import cache, cached_property, lru_cache
from typing import Any, Protocol

from ...catalog.checkpoints.gpus import Gpu
from ...catalog.checkpoints.record import Model
from ...catalog.flags.store import Catalog
from ...model.recipe import Role, is_passed, is_passed_node
from ...model.tree import Node
from ...model.values import as_text
from .values import UNKNOWN, from_flag, from_text


class Surroundings(Protocol):
    """What is known of a job beside its recipe."""

    @property
    def model(self) -> Model | None: ...

    @property
    def model_name(self) -> str: ...

    @property
    def gpus(self) -> Collection[Gpu | None]:
        """Each kind of GPU that the job may get; None for one that is not known."""

    @property
    def knows_node_size(self) -> bool: ...

    @property
    def exported(self) -> Collection[str]:
        """Variables that reach the job from outside its recipe."""

    def load(self, measure: str) -> int | None:
        """The benchmark's `isl`, `osl` or highest `concurrency`."""


class Worker:
    def __init__(self, role: Role, image: Node, catalog: Catalog, around: Surroundings) -> None:
        self.role = role
        self.image = image
        self.match = catalog.match(role.engine.name, image.value)
        named = tuple(filter(None, self.match.releases))
        self.releases = named or tuple(catalog.versions(role.engine.name)) or ("",)
        """Those that the image may hold, oldest first. An engine without tables has one, with no name."""
        self.around = around
        self.prefill: Worker | None = None
        """For decode, the prefill role, if it runs the same engine."""
        self.env = role.env | role.recipe.tree.entries_at("environment")
        self.terms: dict[str | tuple[str, str], Any] = {}
        """The values of terms and facts, by name and, where it matters, by release."""
        self._flags: dict[str, Any] = {}
        self._dotted_keys = _dotted_keys(role)
        wholes = [name.partition(".")[0] for name in self._dotted_keys]
        self.stated = frozenset([*role.spellings, *wholes, *[f"${name}" for name in self.env]])
        """The flags under all their names, and the `$VARIABLES`."""

    @property
    def passed(self) -> list[str]:
        """The flags that reach the engine, as they are written."""
        return [name for name, key in self.role.keys.items() if is_passed_node(self.role.args[key])]

    @cached_property
    def _unstated(self) -> Any:
        """A flag that the recipe lacks may still come from a file that it names."""
        return UNKNOWN if self.role.arg(*self.role.engine.parallelism.sizes_in) else None

    def flag(self, path: str) -> Any:
        """The value of a flag, or of a dotted part of it, as the engine receives it."""
        if path not in self._flags:
            is_stated = _steps(path)[0] in self.stated
            self._flags[path] = self._read_flag(path) if is_stated else self._unstated
        return self._flags[path]

    def _read_flag(self, path: str) -> Any:
        node, inner = self._locate(path)
        if node is None:
            has_parts = self._dotted_keys and any(name.startswith(f"{path}.") for name in self._dotted_keys)
            return True if has_parts else self._unstated
        value = node.plain
        if isinstance(value, str):
            value = _json(value) if inner else from_flag(value)
        for step in inner:
            if not isinstance(value, dict):
                return None if value is None else UNKNOWN
            value = value[step] if step in value else value.get(step.replace("_", "-"))
        return value

    def _locate(self, path: str) -> tuple[Node | None, tuple[str, ...]]:
        """The argument that holds a path, and the steps that are left inside it."""
        role = self.role
        if self._dotted_keys and (key := self._dotted_keys.get(role.flag_name(path))) is not None:
            return (role.args[key] if is_passed(role.args[key].value) else None), ()
        name, inner = _steps(path)
        key = role.spellings.get(name)
        if key is None or (key != name and _is_negative(role.flag_name(key)) != _is_negative(name)):
            return None, ()
        node = role.args[key]
        return (node if role.engine.passing.file or is_passed(node.value) else None), inner

    def variable(self, name: str) -> Any:
        node = self.env.get(name)
        if node is None or node.value is None:
            return UNKNOWN if name in self.around.exported else None
        return from_text(as_text(node.value))

    def line_of(self, kind: str, name: str) -> Node | None:
        """Where a flag, a variable, an option or the image is written, if it is."""
        if kind == "flag":
            node, inner = self._locate(name)
            return node.nearest(*inner) if node and self.flag(name) is not None else None
        if kind == "option":
            return self.role.recipe.tree.get(*self.role.engine_path, name)
        return self.env.get(name) if kind == "variable" else self.image

    def option(self, name: str) -> Any:
        """One of srtctl's options beside the engine's `type`. A null is stated, and false."""
        node = self.line_of("option", name)
        if node is None:
            return None
        return from_text(node.value) if isinstance(node.value, str) else node.plain or False


def _dotted_keys(role: Role) -> dict[str, Any]:
    """The keys such as `a.b`, which set a part of the flag `a`."""
    if not role.engine.builds.dotted_keys:
        return {}
    return {name: key for name, key in role.keys.items() if "." in name}


@lru_cache(maxsize=4096)
def _steps(path: str) -> tuple[str, tuple[str, ...]]:
    """A dotted path as its flag, and the keys inside that."""
    name, *inner = path.split(".")
    return name, tuple(inner)


@cache
def _is_negative(name: str) -> bool:
    """A flag table gives a switch and its opposite one setting, and only their names tell them apart."""
    return name.startswith("no-") != name.removeprefix("no-").startswith("disable-")


@lru_cache(maxsize=1024)
def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return UNKNOWN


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
        model = worker.around.model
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
    "model.name": lambda worker: worker.around.model_name or UNKNOWN,
    "model.architecture": _of_model(lambda model: model.architecture),
    "model.quantization": _of_model(lambda model: model.quantization or UNKNOWN),
    "model.context": _of_model(lambda model: model.positions or UNKNOWN),
    "model.moe": _of_model(lambda model: model.experts > 0),
    "model.mla": _attends_by("mla", "dsa", "compressed"),
    "model.sparse": _attends_by("dsa", "compressed"),
    "model.hybrid": _attends_by("kda", "linear", "mamba"),
}
