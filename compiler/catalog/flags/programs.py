"""The programs whose arguments a recipe writes: the engines, and the frontends of `data/frontends.yaml`."""

from __future__ import annotations

from functools import cache

from ...data import DataFile
from ...model.engine import Engine, engine_named, engines

DYNAMO = "dynamo"
_FRONTENDS = DataFile("frontends", dict[str, Engine])


@cache
def programs() -> dict[str, Engine]:
    """A frontend is described as an engine is, with only a title and its builds."""
    return engines() | _FRONTENDS.content


def program_named(name: str) -> Engine:
    return _FRONTENDS.content.get(name) or engine_named(name)
