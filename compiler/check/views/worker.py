"""What one role's engine receives: flags, variables, image, model and GPUs. Every engine rule reads this."""

from __future__ import annotations

import re
from collections.abc import Iterable
from fnmatch import translate
from functools import lru_cache
from typing import Any

from ...catalog.checkpoints.record import Model
from ...catalog.flags.parser import is_negative
from ...catalog.flags.store import Catalog
from ...compile.job import Job
from ...model.diagnostics import Diagnostic, Related, see
from ...model.memo import cached_property, once_each
from ...model.recipe import Role, is_passed, is_passed_node
from ...model.tree import KeyPath, Node, put
from ...model.values import as_int, as_text
from ..rule import NotChecked, error
from .certainty import rated
from .sharding import SHARDING, Sharding
from .surroundings import JobSurroundings, Surroundings
from .values import UNKNOWN, from_flag, from_json, from_text

NO_RECORD = NotChecked("the model has no record; infx catalog model makes one")


class Worker:
    """The workers of one role. A value is None where it is not stated, and `UNKNOWN` where it is hidden."""

    def __init__(self, role: Role, image: Node, catalog: Catalog, around: Surroundings) -> None:
        self.role = role
        self.image = image
        self._catalog = catalog
        self.match = catalog.match(role.engine.name, image.value)
        named = tuple(filter(None, self.match.releases))
        self.releases = named or tuple(catalog.versions(role.engine.name)) or ("",)
        """Those that the image may hold, oldest first. An engine without tables has one, with no name."""
        self.around = around
        self.sharding = SHARDING.content.get(role.engine.name) or Sharding()
        self.prefill: Worker | None = None
        """For decode, the prefill role, if it runs the same engine."""
        self.env = role.env | role.recipe.tree.entries_at("environment")
        self.terms: dict[str | tuple[str, str], Any] = {}
        """The values of terms and facts, by name and, where it matters, by release."""
        self._flags: dict[str, Any] = {}
        self._dotted_keys = _dotted_keys(role)

    @cached_property
    def stated(self) -> frozenset[str]:
        """The flags under all their names, and the `$VARIABLES`."""
        return _stated(tuple(self.role.spellings), tuple(self._dotted_keys), tuple(self.env))

    def with_value(self, path: KeyPath, value: Any) -> Worker:
        """The worker as it would be with one value of the recipe changed, to try a fix before offering it."""
        recipe = self.role.recipe
        changed = recipe.over(put(recipe.tree, path, recipe.tree.nearest(*path).giving(value)))
        worker = Worker(changed.roles[self.role.name], self.image, self._catalog, self.around)
        worker.prefill = self.prefill
        return worker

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

    def count(self, path: str) -> int | None:
        """The value of a flag that takes a whole number, or None if it has no such value."""
        return as_int(self.flag(path))

    def mapping(self, name: str) -> dict[str, Any] | None:
        """The value of a flag that takes a JSON mapping, or None if it has no such value."""
        value = self.flag(name)
        value = from_json(value) if isinstance(value, str) else value
        return value if isinstance(value, dict) else None

    def active(self, patterns: Iterable[str]) -> str | None:
        """The name of a flag that matches one of these shell patterns, and is not off, 0, -1 or empty."""
        for name in _matching(self.stated, *patterns):
            if self.flag(name) and self.flag(name) != -1:
                return name
        return None

    def _read_flag(self, path: str) -> Any:
        node, inner = self._locate(path)
        if node is None:
            has_parts = self._dotted_keys and any(name.startswith(f"{path}.") for name in self._dotted_keys)
            return True if has_parts else self._unstated
        value = node.plain
        if isinstance(value, str):
            value = from_json(value) if inner else from_flag(value)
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
        if key is None or (key != name and is_negative(role.flag_name(key)) != is_negative(name)):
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

    @cached_property
    def loaded(self) -> Model | NotChecked:
        """The model as the role's overrides of its config leave it, or why that is not known."""
        model, engine = self.around.model, self.sharding
        if model is None:
            return NO_RECORD
        if name := self.active(engine.other_model):
            return NotChecked(f"{name} may change the model's config")
        if engine.overrides in self.stated and self.flag(engine.overrides):
            from ...catalog.make.models.config import overridden  # few recipes have overrides

            changes = self.mapping(engine.overrides)
            changed = None if changes is None else overridden(model, changes)
            return changed or NotChecked(f"{engine.overrides} may change the model's config")
        return model

    @cached_property
    def model(self) -> Model | None:
        return None if isinstance(self.loaded, NotChecked) else self.loaded

    @property
    def model_name(self) -> str:
        return str(self.around.model_line.value)

    @property
    def is_on_cuda(self) -> bool:
        return all(gpu and gpu.cuda for gpu in self.around.gpus)

    def refusal(self, message: str, at: Node, fix: str = "", related: Iterable[Related] = ()) -> Diagnostic:
        """A finding that the engine stops, which rests on a reading of its source."""
        lines = [*related, see("image", self.image, self.image.value)]
        finding = error(message, at, related=lines, fix=fix)
        return rated(finding, [self.match], self.around.setup_script, read=self.role.engine.builds.read)


@once_each
def job_workers(job: Job) -> dict[str, Worker]:
    """The job's workers, by role."""
    around, catalog = JobSurroundings(job), job.workspace.catalog
    workers = {role.name: Worker(role, job.image_of(role), catalog, around) for role in job.recipe.working}
    prefill, decode = workers.get("prefill"), workers.get("decode")
    if prefill and decode and prefill.role.engine is decode.role.engine:
        decode.prefill = prefill
    return workers


@lru_cache(maxsize=4096)  # recipes repeat each other's keys
def _matching(names: frozenset[str], *patterns: str) -> list[str]:
    return sorted(filter(_any_of(*patterns).match, names))


@lru_cache(maxsize=64)
def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns)) or "(?!)")


@lru_cache(maxsize=1024)
def _stated(flags: tuple[str, ...], dotted: tuple[str, ...], variables: tuple[str, ...]) -> frozenset[str]:
    return frozenset(
        [*flags, *(name.partition(".")[0] for name in dotted), *(f"${name}" for name in variables)]
    )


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
