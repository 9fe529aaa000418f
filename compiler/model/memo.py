"""Doing each piece of work once, whether it succeeds or fails.

There is one way to keep a result for each lifetime:

- The process: `functools.cache` for what depends only on infx's own data, and `lru_cache` where the argument
  is a user's text, since the language server runs for days. Neither may hold a job or a workspace.
- One revision of a project: `Workspace.shared`.
- One object: `cached_property`, or `once_each` from outside its class. For results by key, a `Memo`.

Add a cache only where the benchmark notices it.
"""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import TYPE_CHECKING, Generic, TypeVar

from .diagnostics import CompileError

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property:
        """As Python 3.12's. That of 3.11 takes a lock, which shows in objects that are made for every job."""

        def __init__(self, compute):
            self._compute = compute
            self.__doc__ = compute.__doc__

        def __get__(self, owner, kind=None):
            if owner is None:
                return self
            value = owner.__dict__[self._compute.__name__] = self._compute(owner)
            return value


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
