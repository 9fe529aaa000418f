"""The model that a worker loads, and the engine build that loads it (`data/sharding.yaml`)."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ...catalog.checkpoints.gpus import Gpu, known_gpu
from ...catalog.checkpoints.record import Model
from ...catalog.flags.table import release_numbers
from ...catalog.make.models.config import overridden
from ...compile.job import Job
from ...data import facts
from ...model.diagnostics import Diagnostic, Related, see
from ...model.recipe import Role
from ...model.tree import Node
from ...model.values import as_text
from ..rule import NotChecked, error, warning
from .workers import active_argument, gpu_labels, is_active, model_of

NO_RECORD = NotChecked("the model has no record; infx catalog model makes one")


class Loaded(NamedTuple):
    """One role of a job, with its model as the role's overrides leave it."""

    job: Job
    role: Role
    model: Model
    engine: dict[str, Any]
    """The engine's part of the data file."""

    @property
    def name(self) -> str:
        return str(self.job.model.value)

    @property
    def releases(self) -> tuple[str, ...]:
        """The releases that the role's image may hold. An empty string stands for an unknown one."""
        image = self.job.image_of(self.role).value
        return self.job.workspace.catalog.match(self.role.engine.name, image).releases or ("",)

    @property
    def gpus(self) -> list[Gpu | None]:
        """Each kind of GPU that the job may get; None for one that is not known."""
        return [known_gpu(label) for label in gpu_labels(self.job)]

    @property
    def is_on_cuda(self) -> bool:
        return all(gpu and gpu.cuda for gpu in self.gpus)

    def variable(self, name: str) -> Node | None:
        """A variable of the workers. The recipe's `environment` beats the role's."""
        return self.job.tree.get("environment", name) or self.role.env.get(name)

    def sets_any(self, wanted: Mapping[str, str]) -> bool:
        """Whether any name in `wanted` is active, with a value that matches its pattern.

        A name in upper case is a variable, and any other is an argument.
        """
        for name, pattern in wanted.items():
            node = self.variable(name) if name.isupper() else self.role.arg(name)
            if node and is_active(node) and re.fullmatch(pattern, as_text(node.plain).lower(), re.DOTALL):
                return True
        return False

    def refusal(self, message: str, at: Node, fix: str, related: Iterable[Related] = ()) -> Diagnostic:
        """An error if the engine is certainly a release whose source was read, and otherwise a warning."""
        image, script = self.job.image_of(self.role), self.job.setup_script
        lines = [*related, see("model", self.job.model)]
        if not self.job.workspace.catalog.match(self.role.engine.name, image.value).certain:
            lines.append(see("its build may differ", image, image.value))
        elif script:
            lines.append(see("may patch it", script))
        else:
            return error(message, at, related=lines, fix=fix)
        return warning(message, at, related=lines, fix=fix)


def loaded_by(job: Job, role: Role) -> Loaded | NotChecked:
    """The role with the model that it loads, or the reason why that model is not known."""
    engine = facts("sharding").get(role.engine.name)
    if engine is None:
        return NotChecked(f"how {role.engine} loads a model is not known")
    model = model_of(job)
    if model is None:
        return NO_RECORD
    if name := active_argument(role, engine["other-model"]):
        return NotChecked(f"{name} may change the model's config")
    overrides = role.arg(engine.get("overrides", ""))
    if overrides and is_active(overrides):
        changes = json_mapping(overrides)
        model = None if changes is None else overridden(model, changes)
        if model is None:
            return NotChecked(f"{engine['overrides']} may change the model's config")
    return Loaded(job, role, model, engine)


def json_mapping(node: Node) -> dict[str, Any] | None:
    """The mapping in an argument that takes JSON, or None if it holds none."""
    try:
        value = json.loads(node.value) if isinstance(node.value, str) else node.plain
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def reaches(entry: Mapping[str, Any], release: str) -> bool:
    """Whether an entry still holds in a release: one up to its `to`, post releases included.

    An entry without `to` always holds. One with `to` is taken not to hold in an unknown release.
    """
    if "to" not in entry:
        return True
    return bool(release) and release_numbers(release) <= release_numbers(entry["to"])
