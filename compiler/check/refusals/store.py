"""The records that infx ships, and those that a project lays over them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from ...data import FOLDER as DATA
from ...data import facts
from .expression import Vocabulary
from .record import Record

SHIPPED = DATA / "refusals"
"""For each engine, a file of terms and a folder of records. The tests vouch for their form."""


def shipped_engines() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.yaml"))


@cache
def engine_facts(engine: str) -> Mapping[str, Any]:
    """An engine's `terms`, and the first release of some `architectures`."""
    stored: Mapping[str, Any] = facts(f"refusals/{engine}") if engine in shipped_engines() else {}
    return stored


@cache
def vocabulary(engine: str) -> Vocabulary:
    return Vocabulary(engine_facts(engine).get("terms", {}))


@cache
def shipped(engine: str) -> dict[str, Record]:
    if engine not in shipped_engines():
        return {}
    files = [facts(f"refusals/{engine}/{path.stem}") for path in sorted((SHIPPED / engine).glob("*.yaml"))]
    return {
        name: Record(name, engine, fields, vocabulary(engine))
        for file in files
        for name, fields in file["refusals"].items()
    }


def all_shipped() -> dict[str, Record]:
    return {name: record for engine in shipped_engines() for name, record in shipped(engine).items()}


class Index:
    """One engine's records, by the settings without which they cannot fire."""

    def __init__(self, records: Iterable[Record]) -> None:
        self._records = list(records)
        self._by_trigger: dict[str, list[int]] = defaultdict(list)
        self._untriggered: list[int] = []
        self._selections: dict[tuple[frozenset[str], tuple[str, ...]], list[Record]] = {}
        for position, record in enumerate(self._records):
            for trigger in record.triggers or ():
                self._by_trigger[trigger].append(position)
            if not record.triggers:
                self._untriggered.append(position)

    def triggered_by(self, stated: frozenset[str], releases: tuple[str, ...]) -> list[Record]:
        """The records that may fire on a worker with these settings, in one of these releases."""
        if (stated, releases) not in self._selections:
            triggers = stated & self._by_trigger.keys()
            positions = {position for trigger in triggers for position in self._by_trigger[trigger]}
            records = [self._records[at] for at in sorted(positions.union(self._untriggered))]
            self._selections[stated, releases] = [
                record for record in records if record.may_fire(stated, releases)
            ]
        return self._selections[stated, releases]
