"""Setting results beside each other: the frontier, the best varied value, and another run."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from ..model.secrets import hidden
from ..model.values import dotted, grouped
from ..review.changes import changes
from .folder import SourceLine
from .jobs import JudgedJob, Result

NOISE = 0.01
"""A change this small is within what a rerun of the same job moves."""
THROUGHPUT = "tput_per_gpu"
Movement = Literal["faster", "slower", "mixed", "same"]


class Benchmark(NamedTuple):
    """What results must share to be on one frontier."""

    model: str
    gpu: str
    is_agentic: bool
    isl: int | None
    osl: int | None


class ValueDifference(NamedTuple):
    """A value that two jobs do not share. A side that does not set it is None."""

    path: str
    old: Any
    new: Any
    source: SourceLine | None
    """The line that sets the new value, or else the one that set the old."""


def benchmark_of(result: Result) -> Benchmark:
    return Benchmark(result.job.model, result.job.folder.gpu, result.is_agentic, result.isl, result.osl)


def position_of(result: Result) -> tuple[float, float] | None:
    """A valid result's interactivity and throughput."""
    speed, throughput = result.figures.get(result.interactivity), result.figures.get(THROUGHPUT)
    return (speed, throughput) if result.valid and speed and throughput else None


def frontier(results: Iterable[Result]) -> list[Result]:
    """The results that no other betters in one figure at no cost in the other, most interactive first."""
    placed = [(position, result) for result in results if (position := position_of(result))]
    kept: list[tuple[tuple[float, float], Result]] = []
    for position, result in sorted(placed, key=lambda pair: pair[0], reverse=True):
        if not kept or position[1] > kept[-1][0][1] or position == kept[-1][0]:
            kept.append((position, result))
    return [result for _, result in kept]


def mark(results: Sequence[Result]) -> None:
    """Set `pareto` and `best` on the results of one run."""
    for group in grouped(results, benchmark_of).values():
        for result in frontier(group):
            result.pareto = True
    for rivals in contests(results).values():
        throughputs = [result.figures.get(THROUGHPUT, 0) if result.valid else 0 for result in rivals]
        highest = max(throughputs)
        for result, throughput in zip(rivals, throughputs, strict=True):
            result.best = throughput > 0 and highest <= throughput * (1 + NOISE)


def contests(results: Iterable[Result]) -> dict[tuple[object, ...], list[Result]]:
    return grouped((result for result in results if result.job.varied), contest_of)


def contest_of(result: Result) -> tuple[object, ...]:
    """What results that differ only in their varied values have in common."""
    return _unvaried_id(result.job), *_load(result)


def _load(result: Result) -> tuple[object, ...]:
    return result.isl, result.osl, result.conc


def _unvaried_id(job: JudgedJob) -> str:
    return job.folder.provenance.point if job.folder.provenance and job.varied else job.id


def pair(results: Sequence[Result], others: Sequence[Result], *, by_id: bool) -> None:
    """Set `against` on each result that the other run has too. Of several, it is the last that is valid.

    A varied job that the other run lacks is set against the job that it was varied from.
    """
    ranked = sorted(others, key=lambda other: other.valid)
    partners = {(name, *_load(other)): other for other in ranked for name in _names(other.job, by_id)}
    for result in results:
        names = _names(result.job, by_id) + [(_unvaried_id(result.job),)] * by_id
        keys = [(name, *_load(result)) for name in names if name]
        result.against = next((partners[key] for key in keys if key in partners), None)


def _names(job: JudgedJob, by_id: bool) -> list[Hashable]:
    """What a job is matched by, best first. One that ran only some of its concurrencies has another id."""
    if not by_id:
        return [job.folder.name]
    point = job.folder.provenance.point if job.folder.provenance else job.id
    return [job.id, (point, *sorted(job.varied.items()))]


def change_in(result: Result, figure: str) -> float | None:
    """A figure's change from the other run, as a share. None unless both results are valid and have it."""
    other = result.against
    if other is None or not (result.valid and other.valid):
        return None
    new, old = result.figures.get(figure), other.figures.get(figure)
    return new / old - 1 if new is not None and old else None


def movement_of(result: Result) -> Movement | None:
    """`mixed` if one of throughput and interactivity rose and the other fell."""
    shares = [change_in(result, figure) for figure in (THROUGHPUT, result.interactivity)]
    known = [round(share, 9) for share in shares if share is not None]
    if not known:
        return None
    rose, fell = max(known) > NOISE, min(known) < -NOISE
    if rose and fell:
        return "mixed"
    if rose:
        return "faster"
    return "slower" if fell else "same"


def differences(job: JudgedJob, other: JudgedJob) -> Iterator[ValueDifference]:
    """What a job's recipe has that the other's has not, and what the cluster gave the two under one name."""
    paths = set()
    for change in changes(other.folder.written, job.folder.written):
        if change.path != ("name",):
            old, new = (node and hidden(change.full_path, node.plain) for node in (change.old, change.new))
            source = job.folder.source_of(change.path) or other.folder.source_of(change.path)
            paths.add(change.path)
            yield ValueDifference(dotted(change.full_path), old, new, source)
    for name, path in (("image", ("model", "container")), ("checkpoint", ("model", "path"))):
        old, new = (hidden((), getattr(side.folder, name)) for side in (other, job))
        if old and new and old != new and path not in paths:
            yield ValueDifference(f"the {name} on the cluster", old, new, None)
