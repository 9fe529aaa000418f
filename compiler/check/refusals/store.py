"""The records that infx ships, and those that a project lays over them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Literal, NamedTuple

from ...catalog.flags.declared import AttentionKind
from ...data import FOLDER as DATA
from ...data import DataFolder
from .expression import Vocabulary
from .record import Record, RecordFields


class Demands(NamedTuple):
    """Which settings ask for what an engine declares, as expressions. An empty one asks for nothing."""

    other_class: str = ""
    """Whether the model is loaded by another class than the one that its architecture names."""
    abilities: Mapping[Literal["pipeline", "lora", "replayssm", "hc-sp"], str] = {}
    draft_method: str = ""
    draft_model: str = ""
    attention: Sequence[str] = ()
    """The name of each attention backend that is used."""
    kinds: Mapping[AttentionKind, str] = {}
    """Whether the attention backend must serve each of these."""
    own_backends: str = ""
    """Whether the model chooses among backends of its own."""
    cache: str = ""
    block: str = ""
    experts: str = ""
    """The name of the MoE backend."""


class EngineFacts(NamedTuple):
    terms: Mapping[str, str] = {}
    demands: Demands = Demands()


class _RefusalsFile(NamedTuple):
    version: Literal[1]
    engine: str
    refusals: Mapping[str, RecordFields]


SHIPPED = DATA / "refusals"
"""For each engine, a file of terms and a folder of records."""
_FACTS = DataFolder("refusals/*", EngineFacts)
_RECORDS = DataFolder("refusals/*/*", _RefusalsFile)


def shipped_engines() -> list[str]:
    return list(_FACTS.files)


@cache
def engine_facts(engine: str) -> EngineFacts:
    return _FACTS.files[engine].content if engine in _FACTS.files else EngineFacts()


@cache
def vocabulary(engine: str) -> Vocabulary:
    return Vocabulary(engine_facts(engine).terms)


@cache
def shipped(engine: str) -> dict[str, Record]:
    return {
        name: Record(name, engine, fields, vocabulary(engine))
        for path, file in _RECORDS.files.items()
        if path.startswith(f"{engine}/")
        for name, fields in file.content.refusals.items()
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
