"""The programs whose arguments a recipe writes: the engines, and the frontends of `data/frontends.yaml`."""

from __future__ import annotations

from functools import cache

from ...data import facts
from ...model.engine import Engine, describe, engine_named, engines

DYNAMO = "dynamo"


@cache
def programs() -> dict[str, Engine]:
    """A frontend is described as an engine is, with only a title and its builds."""
    return engines() | {name: describe(name, data) for name, data in facts("frontends").items()}


def program_named(name: str) -> Engine:
    return programs().get(name) or engine_named(name)
