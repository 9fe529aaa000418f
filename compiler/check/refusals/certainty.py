"""How sure a finding can be of the release that an image holds."""

from __future__ import annotations

from functools import lru_cache

from ...catalog.flags.parser import flag_of
from ...catalog.flags.table import Table, release_order
from .expression import is_since
from .record import Record
from .store import engine_facts
from .worker import Worker


def possible_releases(worker: Worker, releases: tuple[str, ...]) -> tuple[str, ...]:
    """For an image of any release, those that know the worker's model and take its flags."""
    if worker.match.kind != "unmapped":
        return releases
    role, model = worker.role, worker.around.model
    flags = tuple(flag_of(role.engine.name, name) for name in worker.passed)
    first = model and engine_facts(role.engine.name).get("architectures", {}).get(model.architecture)
    return _taking(worker.match.candidates, flags, first or "") or releases


@lru_cache(maxsize=256)
def _taking(candidates: tuple[Table, ...], flags: tuple[str, ...], first: str) -> tuple[str, ...]:
    # An image for a model's first day is built from the work that follows the release before.
    older = [table for table in candidates if first and not is_since(table.release, first)]
    tables = list(candidates[max(len(older) - 1, 0) :])
    for flag in flags:
        tables = [table for table in tables if flag in table.flags] or tables
    return tuple(table.release for table in tables)


def is_certain(record: Record, worker: Worker) -> bool:
    """Whether the record was written from the very build that the image holds."""
    if record.images or (record.file and not record.releases):
        return True
    match = worker.match
    if not match.certain or match.tables[0].image:
        return False
    if record.file:
        return True
    read = [release_order(release) for release in engine_facts(record.engine).get("read", ())]
    return bool(read) and read[0] <= release_order(match.releases[0]) <= read[-1]
