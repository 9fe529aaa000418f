"""What a worker's weights took on one GPU, by its start-up log."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..catalog.checkpoints.gpus import known_gpu
from ..data import DataFile
from ..model.recipe import Role
from ..model.speculation import speculation
from .folder import JobFolder
from .logs import blocks

_STARTUP_BLOCKS = 16
"""The weights are loaded within this much of a log."""


class MemoryLines(NamedTuple):
    """How an engine logs its memory. Each pattern has a group `gib`."""

    free: str
    weights: str
    """If it has a group `model`, a line with another model is the draft's."""
    is_free_total: bool = False
    """Whether the engine's fraction is of the whole GPU, so that the GPU's size can stand in for `free`."""


_LINES = DataFile("memory-lines", dict[str, MemoryLines])


def measured_gib(job: JobFolder, role: Role, log: Path, gpu: str) -> dict[str, float] | None:
    """The figures of a footprint, if the log has them."""
    lines = _LINES.content.get(role.engine.name)
    if lines is None:
        return None
    try:
        loads = list(_matches(log, lines.weights))
        # Ranks differ a little. The most that any had free gives the lowest floor, so no false finding.
        free = max((float(match["gib"]) for match in _matches(log, lines.free)), default=0)
    except OSError as error:
        job.cannot_read(log, error)
        return None
    if not free and lines.is_free_total and (known := known_gpu(gpu)):
        free = round(known.gib, 2)
    if not loads or not 0 < float(loads[0]["gib"]) < free < 100_000:
        return None
    figures = {"free-gib": free, "weights-gib": float(loads[0]["gib"])}
    drafts = [load for load in loads if load.get("model") != loads[0].get("model")]
    spec = speculation(role)
    if drafts and spec and not spec.draft_model:
        figures["draft-gib"] = min(float(drafts[0]["gib"]), free)
    return figures


def _matches(log: Path, pattern: str) -> Iterator[dict[str, bytes]]:
    for block in islice(blocks(log), _STARTUP_BLOCKS):
        yield from (match.groupdict() for match in re.finditer(pattern.encode(), block))
