"""`once_each`, which lets the rules share what they work out about a job or a role."""

import weakref

import pytest

from infx_recipes.model.memo import once_each


class Owner:
    def __init__(self, size):
        self.size = size


def test_a_result_is_worked_out_once_for_each_owner_even_if_it_is_none():
    asked = []

    @once_each
    def size(owner):
        asked.append(owner)
        return owner.size

    first, second = Owner(8), Owner(None)
    assert [size(first), size(second), size(first), size(second)] == [8, None, 8, None]
    assert asked == [first, second]


def test_a_failure_is_not_remembered():
    @once_each
    def share(owner):
        return 8 // owner.size

    owner = Owner(0)
    with pytest.raises(ZeroDivisionError):
        share(owner)
    owner.size = 2
    assert share(owner) == 4


def test_a_result_is_freed_with_its_owner():
    @once_each
    def doubled(owner):
        return Owner(2 * owner.size)

    owner = Owner(4)
    result = weakref.ref(doubled(owner))
    assert result().size == 8
    del owner
    assert result() is None
