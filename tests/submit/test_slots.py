"""Which jobs a new job waits for under `--max-nodes`."""

import random
from itertools import combinations

import pytest

from infx_recipes.submit.slots import Slots


def holding(max_nodes, *holders):
    slots = Slots(max_nodes)
    for holder in holders:
        slots.hold(*holder)
    return slots


@pytest.mark.parametrize(("slot", "waits_for"), [(1, []), (2, ["7"]), (3, ["7"])])
def test_job_waits_for_one_that_holds_a_slot_outside_a_lowered_bound(slot, waits_for):
    assert holding(2, ("7", [slot], 60)).place(1) == ([0], waits_for)


def test_job_takes_free_slots_and_waits_for_one_from_outside_the_bound():
    assert holding(4, ("1", [0, 1], 60)).place(2) == ([2, 3], [])
    assert holding(2, ("1", [0], 60), ("2", [1], 10)).place(1) == ([1], ["2"])
    assert holding(4, ("1", [], 60)).place(1).waits_for == ["1"]


def test_job_names_few_of_many_holders_but_some_that_outlive_a_failed_canary():
    twins = [(f"twin {number}", [0], 60, [1]) for number in range(5000)]
    waits_for = holding(1, ("canary", [0], 60), ("other", [0], 60), *twins).place(1).waits_for
    assert (len(waits_for), {"other", "twin 4999"} <= {*waits_for}) == (102, True)


@pytest.mark.parametrize("seed", range(20))
def test_jobs_that_may_run_together_fit_the_bound(seed):
    chance, slots, placed = random.Random(seed), Slots(6), {}
    for id in map(str, range(8)):
        placed[id] = slots.place(chance.randint(1, 5))
        slots.hold(id, placed[id].slots, chance.choice([10, 60, None]))
    for size in range(1, 8):
        for group in combinations(placed, size):
            if not any(early in placed[late].waits_for for early, late in combinations(group, 2)):
                assert sum(len(placed[id].slots) for id in group) <= 6
