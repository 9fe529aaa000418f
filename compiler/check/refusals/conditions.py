"""A condition outside a record: the engine rules keep theirs in data, in the same words and terms."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from ..views.values import UNKNOWN
from ..views.worker import Worker
from .expression import is_since
from .store import vocabulary


def value_in(release: str, worker: Worker, text: str) -> Any:
    """An expression's value for a worker, supposing that its image holds this release."""
    return vocabulary(worker.role.engine.name).parse(text).evaluate(worker, release)


def values_of(worker: Worker, text: str) -> list[Any]:
    """An expression's values in the releases that the worker's image may hold."""
    expression = vocabulary(worker.role.engine.name).parse(text)
    return [expression.evaluate(worker, release) for release in _unlike(worker.releases, expression.turns)]


def value_of(worker: Worker, text: str) -> Any:
    """An expression's value, which is `UNKNOWN` unless all those releases agree on it."""
    first, *others = values_of(worker, text)
    return first if all(other == first for other in others) else UNKNOWN


def holds(worker: Worker, text: str) -> Any:
    """As `value_of`, for a condition: true, false or `UNKNOWN`."""
    truths = {value if value is UNKNOWN else bool(value) for value in values_of(worker, text)}
    return truths.pop() if len(truths) == 1 else UNKNOWN


@lru_cache(maxsize=1024)
def _unlike(releases: tuple[str, ...], turns: frozenset[str]) -> list[str]:
    """One release for each run of them that lies between two turns."""
    by_run = {sum(is_since(release, turn) for turn in turns if release): release for release in releases}
    return list(by_run.values())
