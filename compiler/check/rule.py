"""What a preflight rule is, and the registry of them.

A rule is a generator in a module of `check/rules/`. It yields `error(...)`, `warning(...)` and `note(...)`,
and `NotChecked(...)` for whatever it had to leave open. Its decorator says what it is given:

- `@recipe_rule` judges a recipe, and gets every job: a row's, a row's eval job, and a plain recipe.
- `@row_rule` compares a recipe with its row, and gets both. An eval recipe may differ from the row's labels,
  so such a rule gets eval jobs only with `evals=True`.
- `@project_rule` gets a `Fleet`: many jobs at once, and the files that were read for them. A large project
  is divided into several fleets, so it must not draw conclusions from what it does not see.
- `@whole_rule` looks for what nothing uses. It gets the `WholeFleet`, once.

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
from typing import Any, NamedTuple, TypeVar

from ..compile.build import Build, build_jobs, compile_evals
from ..compile.job import Job
from ..compile.workspace import Workspace
from ..model.diagnostics import Diagnostic, fault
from ..model.point import RowPoint
from .compile_errors import COMPILE_ERRORS
from .in_use import InUse

T = TypeVar("T")

error = partial(fault, "", severity="error")
warning = partial(fault, "", severity="warning")
note = partial(fault, "", severity="note")
"""As `diagnostics.fault`, without the rule's name. With no `fix`, the rule's own is shown."""


class NotChecked(NamedTuple):
    """The rule applies here, but lacks a fact. Points are counted by `reason`."""

    reason: str


Finding = Diagnostic | NotChecked


class Part(NamedTuple):
    """A piece of a recipe rule's work, to be judged apart from the rest.

    A rule runs once for all the points of a sweep whose swept values it does not read: see
    `compile/plain/sharing.py`. One that makes many independent tests would read them all, so it
    yields a `Part` for each test that raises `BlankRead`. That test then runs once for each set of the values
    that it alone reads.
    """

    judge: JobJudge


JobJudge = Callable[[Job], Iterable[Finding | Part]]


class Fleet:
    """The jobs that one process checks, as a project rule sees them."""

    def __init__(self, workspace: Workspace, build: Build, engine_findings: list[Diagnostic]) -> None:
        self.workspace = workspace
        self.build = build
        self.engine_findings = engine_findings
        """What the engine itself refused, if `--engine` asked it."""


@dataclass(eq=False, repr=False)
class WholeFleet:
    """One run of `check`, as a rule about the whole project sees it."""

    workspace: Workspace
    in_use: InUse
    whole: bool
    """Whether every entry is selected and compiled, so that what nothing reaches is unused."""
    build: Build | None
    """None if other processes hold some of the jobs."""

    @cached_property
    def jobs(self) -> list[Job]:
        """Every job and eval job of a `whole` fleet. This may compile them again, so prefer `in_use`."""
        build = self.build or build_jobs(self.workspace)
        return [*build.jobs, *compile_evals(self.workspace, build, [])]


class Rule(NamedTuple):
    name: str
    reason: str
    fix: str
    example: str
    on_recipe: JobJudge | None = None
    on_row: Callable[[Job, RowPoint], Iterable[Finding]] | None = None
    on_project: Callable[[Fleet], Iterable[Finding]] | None = None
    on_whole: Callable[[WholeFleet], Iterable[Finding]] | None = None
    evals: bool = False

    @property
    def summary(self) -> str:
        """The first sentence of the reason."""
        return self.reason.partition(". ")[0].removesuffix(".") + "."

    @property
    def is_preflight(self) -> bool:
        """False for the errors of compilation itself, which no setting can turn off."""
        return bool(self.on_recipe or self.on_row or self.on_project or self.on_whole)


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


recipe_rule = _registering("on_recipe")
row_rule = _registering("on_row")
project_rule = _registering("on_project")
whole_rule = _registering("on_whole")


@cache
def rules() -> dict[str, Rule]:
    """Every rule by name, those of compilation too."""
    package = import_module(".rules", __package__)
    for module in iter_modules(package.__path__):
        import_module(f"{package.__name__}.{module.name}")
    compilation = {name: _rule(name, *texts) for name, texts in COMPILE_ERRORS.content.rules.items()}
    return dict(sorted((compilation | _REGISTRY).items()))
