"""Doing each piece of work once, whether it succeeds or fails."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Generic, TypeVar

from .diagnostics import CompileError

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


def once_each(function: Callable[[K], V]) -> Callable[[K], V]:
    """As `cached_property`, for a function of one object, such as a job or a role.

    The result is stored on the argument, so it is freed with it. Callers share it and must not change it.
    """
    name = f"{function.__module__}.{function.__qualname__}"

    @wraps(function)
    def remembered(owner: K) -> V:
        results: dict[str, V] = owner.__dict__
        if name not in results:
            results[name] = function(owner)
        return results[name]

    return remembered


class Memo(Generic[K, V]):
    """A cache that also remembers a `CompileError`, since a bad file is reached as often as a good one."""

    def __init__(self) -> None:
        self._results: dict[K, V | CompileError] = {}

    def get(self, key: K, compute: Callable[[], V]) -> V:
        if key not in self._results:
            try:
                self._results[key] = compute()
            except CompileError as error:
                self._results[key] = error
        result = self._results[key]
        if isinstance(result, CompileError):
            raise CompileError(result.diagnostics)
        return result

    def successes(self) -> list[V]:
        return [result for result in self._results.values() if not isinstance(result, CompileError)]
