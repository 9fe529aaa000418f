"""What a preflight rule is, and the registry of them.

A rule is a generator under `@point_rule` or `@project_rule` in a module of `check/rules/`. It yields
`error(...)`, `warning(...)` and `note(...)`, and `NotChecked(...)` for whatever it had to leave open.
With `evals=True`, a point rule also gets each row's `eval-srt-recipe`. That suits a rule which judges a
recipe by itself or by its image and cluster; an eval recipe may differ from the row's labels and load.

Its `example` is YAML that the tests run, and that `infx rule` shows. It holds only what causes the
finding, under these keys, each merged over a small sound project: `entry`, `scenario`, `row`, `recipe`,
`cluster` and `settings`; `files` maps further paths to their text. The row is single-node SGLang unless
it has `worker`, or `prefill` or `decode`; it is AgentX if it has `kv-offloading`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property, partial
from importlib import import_module
from pkgutil import iter_modules
from textwrap import dedent
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from ..catalog.store import Catalog
from ..data import facts
from ..diagnostics import Diagnostic, fault
from ..load.files import Folder
from ..model.recipe import Recipe, Role
from ..model.values import as_bool

if TYPE_CHECKING:
    from ..catalog.names import Names
    from ..compiled import Compiled
    from ..model.cluster import Cluster
    from ..model.point import Point
    from ..model.tree import Node
    from ..pipeline import Build, Pipeline

T = TypeVar("T")

error = partial(fault, "", severity="error")
warning = partial(fault, "", severity="warning")
note = partial(fault, "", severity="note")
"""As `diagnostics.fault`, without the rule's name. With no `fix`, the rule's own is shown."""


class NotChecked(NamedTuple):
    """The rule applies here, but lacks a fact. Points are counted by `reason`."""

    reason: str


Finding = Diagnostic | NotChecked


class Fleet:
    """One run of `check`, as a project rule sees it."""

    def __init__(self, pipeline: Pipeline, build: Build, *, whole: bool) -> None:
        self.pipeline = pipeline
        self.build = build
        self.whole = whole
        """Whether every entry is selected and compiled, so that what nothing reaches is unused."""
        self._shared: dict[Callable[[Fleet], Any], Any] = {}

    @cached_property
    def catalog(self) -> Catalog:
        files = self.pipeline.reader.files
        return Catalog(files.root if isinstance(files, Folder) else None)

    def shared(self, make: Callable[[Fleet], T]) -> T:
        """What `make` returns for this run, made once: for tables and caches that outlive a point."""
        if make not in self._shared:
            self._shared[make] = make(self)
        value: T = self._shared[make]
        return value


@dataclass(frozen=True)
class Job:
    """One compiled point, as a point rule sees it. Its recipe is one that srtctl would load."""

    fleet: Fleet
    compiled: Compiled
    image: Node
    """The row's image, or the one that `check --image` previews."""
    is_eval: bool = False
    """Whether this is the point's eval-only job, which runs its `eval-srt-recipe`."""

    @property
    def point(self) -> Point:
        return self.compiled.point

    @cached_property
    def recipe(self) -> Recipe:
        """The bound recipe, in which an argument is found under any alias or prefix that its image takes."""
        bound = self.compiled.recipe
        return Recipe(bound.tree, bound.gpus_per_node, lambda role: self.flag_names(role).synonyms)

    @property
    def clusters(self) -> list[Cluster]:
        return self.compiled.clusters

    @property
    def wrapped(self) -> bool:
        """Whether Dynamo workers read the arguments before the engine does."""
        return self.recipe.frontend == "dynamo"

    def has_server(self, role: Role) -> bool:
        """Whether the engine's own HTTP server runs, as it does beside a Dynamo sidecar."""
        tree = self.recipe.tree
        sidecar = as_bool(tree.read("dynamo", "sidecar")) or tree.read("roles", role.name, "sidecar")
        return not self.wrapped or bool(sidecar)

    def image_of(self, role: Role) -> Node:
        own = self.recipe.tree.get("roles", role.name, "container")
        return own if own and own.value else self.image

    def flag_names(self, role: Role) -> Names:
        image, server = self.image_of(role).value, self.has_server(role)
        return self.fleet.catalog.flag_names(role.engine, image, wrapped=self.wrapped, server=server)


@dataclass(frozen=True)
class Rule:
    name: str
    reason: str
    fix: str
    example: str
    on_point: Callable[[Job], Iterable[Finding]] | None = None
    on_project: Callable[[Fleet], Iterable[Finding]] | None = None
    evals: bool = False

    @property
    def is_preflight(self) -> bool:
        """False for the errors of compilation itself, which no setting can turn off."""
        return bool(self.on_point or self.on_project)


_REGISTRY: dict[str, Rule] = {}


def _rule(name: str, reason: str, fix: str, example: str, **check: Any) -> Rule:
    return Rule(name, " ".join(reason.split()), " ".join(fix.split()), dedent(example).strip(), **check)


def _registering(scope: str) -> Callable[..., Callable[[T], T]]:
    def describe(name: str, *, reason: str, fix: str, example: str, evals: bool = False) -> Callable[[T], T]:
        def register(function: T) -> T:
            assert name not in _REGISTRY, name
            _REGISTRY[name] = _rule(name, reason, fix, example, evals=evals, **{scope: function})
            return function

        return register

    return describe


point_rule = _registering("on_point")
project_rule = _registering("on_project")


@cache
def rules() -> dict[str, Rule]:
    """Every rule by name, those of compilation too."""
    package = import_module(".rules", __package__)
    for module in iter_modules(package.__path__):
        import_module(f"{package.__name__}.{module.name}")
    compilation = {name: _rule(name, **each) for name, each in facts("compile-errors")["rules"].items()}
    return dict(sorted((compilation | _REGISTRY).items()))
