"""Which jobs a new job waits for under `--max-nodes`."""

import pytest

from infx_recipes.submit.slots import SlotHolder, place


@pytest.mark.parametrize(("slot", "waits_for"), [(1, []), (2, ["7"]), (3, ["7"])])
def test_job_waits_for_one_that_holds_a_slot_outside_a_lowered_bound(slot, waits_for):
    assert place(1, 2, [SlotHolder("7", [slot], 60)]) == ([0], waits_for)
