"""Bounding the nodes that a run holds at once, with nothing but Slurm's dependencies.

A run has one slot for each node that it may hold. A job takes as many slots as it has nodes, and waits for
every active job that took any of them. It names them all, and not only the last of each slot, because
cancelling a waiting job releases the jobs that wait for it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

_UNLIMITED_MINUTES = 10**6


class SlotHolder(NamedTuple):
    slurm_job_id: str
    slots: Sequence[int]
    minutes: float | None


class Placement(NamedTuple):
    slots: list[int]
    waits_for: list[str]


def place(nodes: int, max_nodes: int, active: Sequence[SlotHolder]) -> Placement:
    """The slots that the time limits free soonest. `active` is in the order of submission."""
    free_at: dict[int, float] = defaultdict(float)
    for holder in active:
        start = max((free_at[slot] for slot in holder.slots), default=0)
        free_at.update(dict.fromkeys(holder.slots, start + (holder.minutes or _UNLIMITED_MINUTES)))
    candidates = range(min(max_nodes, max(free_at, default=0) + 1 + nodes))
    slots = set(sorted(candidates, key=lambda slot: free_at[slot])[:nodes])

    def is_in_the_way(holder: SlotHolder) -> bool:
        is_outside_the_bound = not holder.slots or max(holder.slots) >= max_nodes
        return is_outside_the_bound or not slots.isdisjoint(holder.slots)

    return Placement(sorted(slots), [holder.slurm_job_id for holder in filter(is_in_the_way, active)])
