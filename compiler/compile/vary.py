"""`--vary PATH=A,B,C`: one job for each combination of values. Each combination is a set of `--set`s."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from itertools import product
from math import prod

from ..model import limits
from ..model.diagnostics import Diagnostic, fault, reaching, series
from ..model.point import Point
from ..model.recipe import ROLES, Role
from ..model.secrets import hidden
from ..model.tree import KeyPath
from ..model.values import dotted, parse_path
from .bind.overrides import LAYER, shown_target
from .build import attempt_job
from .job import Attempt, Job
from .source import Build, Progress
from .workspace import Workspace

OPTION = "--vary"
_PIECE = re.compile(r"""(?<!\w)"(?:\\.|[^"\\])*"|(?<!\w)'[^']*'|.""", re.DOTALL)
"""A quoted text, or any one character."""
_PLAIN_VALUE = re.compile(r"[A-Za-z0-9_.:-]{1,40}")


@dataclass(frozen=True)
class Variation:
    """One combination. Without values, it is the job as its recipe has it."""

    values: Mapping[str, str] = field(default_factory=dict)
    """The text for each dotted path."""

    def __bool__(self) -> bool:
        return bool(self.values)

    @property
    def overrides(self) -> list[str]:
        return [f"{path}={text}" for path, text in self.values.items()]

    @property
    def shown(self) -> dict[str, str]:
        """The values, for a report."""
        return {path: hidden(_steps(path), text) for path, text in self.values.items()}

    @property
    def has_secret(self) -> bool:
        return self.shown != self.values

    @cached_property
    def suffix(self) -> str:
        """What the combination adds to a job's id, such as `+mem-fraction-static=0.8`."""
        paths = list(map(_steps, self.values))
        parts = zip(paths, self.values.values(), self.shown.values(), strict=True)
        return "".join(sorted(f"+{_label(path, paths)}={_word(text, shown)}" for path, text, shown in parts))

    def labelled(self, diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
        """The diagnostics of jobs that were compiled with these overrides, in the words of `--vary`."""
        if not self:
            return list(diagnostics)
        places = {f"{LAYER} {path}": f"{OPTION} {path}={text}" for path, text in self.shown.items()}
        return [
            replace(
                finding,
                message=finding.message.replace(LAYER, OPTION),
                file=places.get(finding.file, finding.file),
                related=tuple(
                    line._replace(file=places.get(line.file, line.file)) for line in finding.related
                ),
                points=tuple(id + self.suffix for id in finding.points),
            )
            for finding in diagnostics
        ]


def variations(options: Sequence[str]) -> list[Variation]:
    """Every combination of the options' values. Raises `ValueError` for one that is not `PATH=A,B`."""
    axes: dict[str, list[str]] = {}
    for option in options:
        target, _, text = option.partition("=")
        steps, values, target = parse_path(target), _split(text), shown_target(option)
        if not steps or not all(values):
            example = "roles.agg.args.mem-fraction-static=0.8,0.85"
            raise ValueError(
                f"{OPTION} {target} needs a dotted path and a value between commas, as in {example}"
            )
        if len(set(values)) < len(values):
            raise ValueError(f"{OPTION} {target} has a value twice")
        if other := next((path for path in axes if _overlap(_steps(path), steps)), None):
            raise ValueError(f"{OPTION} {target} would replace the values of {OPTION} {other}")
        axes[dotted(steps)] = values
    if prod(map(len, axes.values())) > limits.VARIANTS:
        raise ValueError(f"{OPTION} gives more than {limits.VARIANTS:,} combinations")
    return [Variation(dict(zip(axes, values, strict=True))) for values in product(*axes.values())]


def shown_option(option: str) -> str:
    """`PATH=A,B` for a report."""
    target, _, text = option.partition("=")
    return f"{target}={hidden(_steps(target), text)}"


def varied_attempt(workspace: Workspace, point: Point, cluster: str | None, variation: Variation) -> Attempt:
    """Compile one point with a combination's values. It keeps its id."""
    job, faults = attempt_job(workspace, point, cluster, variation.overrides)
    idle = reaching(_idle_values(job, variation), point.id) if job and variation else []
    return Attempt(None if idle else job, faults + idle)


def _idle_values(job: Job, variation: Variation) -> Iterator[Diagnostic]:
    """A value for a role that has no workers would label a result, and change nothing."""
    working = [role.name for role in job.recipe.working]
    for name in (name for name in ROLES if name not in working):
        places = [("roles", name), *(Role(job.recipe, name).paths[part] for part in ("args", "env"))]
        for path in map(_steps, variation.values):
            if any(path[: len(place)] == place for place in places):
                fix = f"select other jobs, or vary a value of {series(working, 'or')}"
                yield fault(
                    "set", f"the job has no {name} worker to get this value", job.tree.nearest(*path), fix=fix
                )


def varied_build(workspace: Workspace, build: Build, variation: Variation, progress: Progress) -> Build:
    """The build's points again, with a combination's values. They keep their ids."""
    jobs, faults = [], [fault for fault in build.diagnostics if not fault.points]
    for point in progress(build.points):
        job, diagnostics = varied_attempt(workspace, point, None, variation)
        jobs += [job] if job else []
        faults += diagnostics
    return build._replace(jobs=jobs, diagnostics=faults)


def _split(text: str) -> list[str]:
    """A comma inside quotes or brackets is part of its value."""
    values, depth = [""], 0
    for piece in _PIECE.findall(text):
        depth += (piece in ("[", "{")) - (piece in ("]", "}"))
        if piece == "," and depth <= 0:
            values.append("")
        else:
            values[-1] += piece
    return [value.strip() for value in values]


def _steps(path: str) -> KeyPath:
    return parse_path(path) or ()


def _overlap(first: KeyPath, second: KeyPath) -> bool:
    return first[: len(second)] == second[: len(first)]


def _label(path: KeyPath, paths: Sequence[KeyPath]) -> str:
    """The last key, after whatever tells it from the same key elsewhere: `decode.mem-fraction-static`.

    A disaggregated role is always named, since its job has the same keys in another.
    """
    keys = [str(step) for step in path]
    roles = [key for key in keys[:-1] if key.startswith(("prefill", "decode"))]
    namesakes = [other for other in paths if other != path and other[-1] == path[-1]]
    telling = [
        key for key in keys[:-1] if key in roles or any(key not in map(str, other) for other in namesakes)
    ]
    return re.sub(r"[^A-Za-z0-9_.-]", "_", ".".join([*telling, keys[-1]]))


def _word(text: str, shown: str) -> str:
    """The value as part of an id. A digest keeps apart those that cannot stand there whole."""
    if text == shown and _PLAIN_VALUE.fullmatch(text):
        return text
    start = re.sub(r"[^A-Za-z0-9.-]+", "_", shown).strip("_")[:24]
    return f"{start}-{sha256(text.encode(errors='replace')).hexdigest()[:6]}"
