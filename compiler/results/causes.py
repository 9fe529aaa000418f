"""Why a job failed: the first cause in any of its logs, and the lines of its recipe to change."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..model.engine import engines
from ..model.recipe import Role
from ..model.secrets import hidden, without_secrets
from ..model.tree import KeyPath
from ..model.values import dotted, parse_path
from .folder import JobFolder
from .logs import Clue, clues_in, may_be_harmless
from .signatures import UNKNOWN_EXCEPTION, Direction, LogLanguage, Retry, Signature

_WORKER_LOG = re.compile(r"_(prefill|decode|agg)_w\d+\b")
_RANKS = (
    "cause",
    "worker's exception",
    "symptom",
    "worker's death",
    "other suspect",
    "refusal",
    "other exception",
    "outlived",
    "consequence",
)
"""What explains a failure, best first. The client and the front end fail whenever a worker does."""
_ENGINE_DIED = "engine-died"
_REMEDIES = 3


class Remedy(NamedTuple):
    """A value of the recipe to change. `file` is None if the recipe does not set it."""

    direction: Direction
    path: str
    value: Any
    file: str | None
    line: int | None


@dataclass(frozen=True)
class Cause:
    kind: str
    log: Path | None
    line: int | None
    """None where a result file as a whole is at fault, or is missing."""
    text: str
    retry: Retry
    means: str
    role: str | None = None
    """The role of the worker whose log it is."""
    changes: tuple[Remedy, ...] = ()
    is_vague: bool = False
    """Whether the line shows only that something failed, or is one that the program outlived."""
    is_workers_own: bool = False
    """Whether the worker's own settings decide it, as its signature says."""
    is_under_load: bool = False
    """Whether the server had come up."""
    deciding_paths: tuple[KeyPath, ...] = ()
    """Every value that the signature names, set or not."""

    def as_json(self) -> dict[str, Any]:
        values = {
            name: getattr(self, name) for name in ("kind", "log", "line", "text", "retry", "means", "role")
        }
        changes = [remedy._asdict() for remedy in self.changes]
        return values | {"log": self.log and str(self.log), "changes": changes}


class _Candidate(NamedTuple):
    rank: int
    clue: Clue
    log: Path
    role: str | None


def cause_in_logs(job: JobFolder, language: LogLanguage) -> Cause | None:
    candidates = []
    came_up: list[Path] = []
    has_workers = any(map(role_of, job.logs))
    for log in job.logs:
        try:
            clues = clues_in(log, language)
        except OSError as error:
            job.cannot_read(log, error)
            continue
        came_up += [log] * clues.was_ready
        role = role_of(log)
        if clues.found:
            candidates.append(_Candidate(*_best(clues.found, bool(role) or not has_workers), log, role))
    if not candidates:
        return None
    _, clue, log, role = _earliest(candidates, job)
    signature = clue.signature
    is_vague = clue.is_outlived or signature.part == "consequence"
    roles = [job.recipe.roles[role]] if role in job.recipe.roles else job.recipe.working
    return Cause(
        signature.name,
        log,
        clue.line,
        without_secrets(clue.text, job.secrets),
        "unknown" if is_vague else signature.retry,
        "The program went on after this line, but no log has a better one."
        if clue.is_outlived
        else signature.means,
        role,
        () if is_vague else _remedies(job, clue, roles),
        is_vague,
        signature.is_workers_own,
        is_under_load=log in came_up or job.sweep_log in came_up,
        deciding_paths=tuple(path for each in roles for path, _ in _paths_to_change(signature, each)),
    )


def role_of(log: Path) -> str | None:
    match = _WORKER_LOG.search(log.name)
    return match[1] if match else None


def _best(clues: list[Clue], is_workers: bool) -> tuple[int, Clue]:
    """One log's best clue, with its rank. A worker's death explains more than requests that it refused."""
    clues = _unprovoked(clues)
    has_died = is_workers and any(clue.signature.name == _ENGINE_DIED for clue in clues)
    rivals = [clue for clue in clues if not (has_died and clue.signature.part == "refusal")]
    best = min(rivals, key=lambda clue: _rank(clue, is_workers))
    rank = min(_rank(best, is_workers), _RANKS.index("worker's death") if has_died else len(_RANKS))
    return rank, next((clue for clue in clues if clue.signature.refines == best.signature.name), best)


def _rank(clue: Clue, is_workers: bool) -> int:
    name: str = clue.signature.part
    if clue.is_outlived:
        name = "outlived"
    elif clue.signature is UNKNOWN_EXCEPTION:
        name = "worker's exception" if is_workers else "other exception"
    elif name == "suspect":
        name = "cause" if is_workers else "other suspect"
    return _RANKS.index(name)


def _unprovoked(clues: list[Clue]) -> list[Clue]:
    """Once a log has shown a symptom, such as a timeout, its stray exceptions follow from that."""
    onset = min((clue.line for clue in clues if clue.signature.part == "symptom"), default=math.inf)
    return [clue for clue in clues if clue.line <= onset or not may_be_harmless(clue.signature)]


def _earliest(candidates: list[_Candidate], job: JobFolder) -> _Candidate:
    """The first of the best, by the logs' own times where all have one.

    Otherwise the sweep log comes last, as it repeats the others, and a worker that has logged no time comes
    first, as it did not get far.
    """
    best = _RANKS[min(candidate.rank for candidate in candidates)]
    rivals = (best, "symptom") if best == "worker's exception" else (best,)
    tied = [candidate for candidate in candidates if _RANKS[candidate.rank] in rivals]
    tied.sort(key=lambda each: (each.rank, each.log == job.sweep_log, not each.role, each.clue.time))
    if all(candidate.clue.time for candidate in tied) and best != "consequence":
        return min(tied, key=lambda candidate: candidate.clue.time)
    return tied[0]


def _remedies(job: JobFolder, clue: Clue, roles: list[Role]) -> tuple[Remedy, ...]:
    """The values that the signature names and the recipe sets, and its first even if that is not set."""
    recipe, signature = job.recipe, clue.signature
    remedies: dict[str, Remedy] = {}
    for role in roles:
        named = _named_arguments(role, clue.text) if signature.names_arguments else []
        paths = [*((path, "check") for path in named), *_paths_to_change(signature, role)]
        for index, (path, direction) in enumerate(paths):
            source = job.source_of(path)
            if source or (index == 0 and direction != "check"):
                value = hidden(path, recipe.tree.read(*path))
                file, line = source or (None, None)
                remedies.setdefault(dotted(path), Remedy(direction, dotted(path), value, file, line))
    return tuple(remedies.values())[: _REMEDIES * len(roles)]


def _paths_to_change(signature: Signature, role: Role) -> Iterator[tuple[KeyPath, Direction]]:
    for setting, direction in signature.change.items():
        first, *rest = path = parse_path(setting) or (setting,)
        if first == "env" and rest:
            is_shared = rest[0] not in role.env and role.recipe.tree.get("environment", *rest)
            yield (("environment", *rest) if is_shared else (*role.paths["env"], *rest)), direction
        elif first not in engines() or not rest:
            yield path, direction
        elif first == role.engine.name:
            aliases = next((names for names in role.engine.settings.values() if rest[0] in names), rest[:1])
            name = next((name for name in aliases if role.arg(name)), rest[0])
            yield (*role.arg_path(name), *rest[1:]), direction


def _named_arguments(role: Role, text: str) -> list[KeyPath]:
    """A name of one word, such as `model`, counts only with its dashes."""
    words = set(re.findall(r"[\w-]+", text.replace("_", "-")))
    names = {key: str(key).replace("_", "-") for key in role.args}
    return [
        (*role.paths["args"], key)
        for key, name in names.items()
        if f"--{name}" in words or ("-" in name and name in words)
    ]
