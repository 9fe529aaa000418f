"""Bounding the nodes that a run holds at once, with nothing but Slurm's dependencies.

A run has one slot for each node that it may hold. A job takes as many slots as it has nodes, and waits for
the active jobs that took any of them. It names many, and not only the last of each slot, because cancelling a
waiting job releases the jobs that wait for it. Naming all would take the square of a run's size.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from heapq import nsmallest
from itertools import chain, islice
from typing import NamedTuple

_UNLIMITED_MINUTES = 10**6
_NAMED = 100
"""How many of a slot's last holders a job names. `cancel` bridges a longer gap before it makes one."""


class Placement(NamedTuple):
    slots: list[int]
    waits_for: list[str]


class Slots:
    """Which jobs hold each slot. Tell it of them in the order of their submission."""

    def __init__(self, max_nodes: int) -> None:
        self._max_nodes = max_nodes
        self._free_at: dict[int, float] = defaultdict(float)
        self._holders: dict[int, list[str]] = defaultdict(list)
        self._last_of_group: dict[int, dict[object, str]] = defaultdict(dict)
        """Slurm cancels the jobs behind one canary together, so a job also names one of each recent group."""
        self._outside: list[str] = []
        """The jobs that were sent under a higher bound, or none. Every later job waits for them."""

    def hold(
        self, slurm_job_id: str, slots: Sequence[int], minutes: float | None, canaries: Sequence[int] = ()
    ) -> None:
        group = tuple(canaries) or slurm_job_id
        if not slots or max(slots) >= self._max_nodes:
            self._outside.append(slurm_job_id)
        start = max((self._free_at[slot] for slot in slots), default=0)
        for slot in slots:
            self._free_at[slot] = start + (minutes or _UNLIMITED_MINUTES)
            self._holders[slot].append(slurm_job_id)
            self._last_of_group[slot].pop(group, None)  # so that it goes to the end
            self._last_of_group[slot][group] = slurm_job_id

    def place(self, nodes: int) -> Placement:
        """The slots that the time limits free soonest."""
        candidates = range(min(self._max_nodes, max(self._free_at, default=0) + 1 + nodes))
        slots = sorted(nsmallest(nodes, candidates, key=lambda slot: self._free_at.get(slot, 0)))
        return Placement(slots, self.in_the_way(slots))

    def in_the_way(self, slots: Sequence[int]) -> list[str]:
        """The jobs that one with these slots names."""
        holders = (self._holders[slot][-_NAMED:] for slot in slots)
        groups = (islice(reversed(self._last_of_group[slot].values()), _NAMED) for slot in slots)
        return list(dict.fromkeys(chain(self._outside, *holders, *groups)))

    def last_holders(self, slots: Sequence[int]) -> set[str]:
        return {holder for slot in slots for holder in self._holders[slot][-1:]}
