"""The order of versions."""

from itertools import pairwise

from infx_recipes.catalog.flags.table import release_numbers, release_order


def test_versions_sort_as_on_the_package_index():
    ordered = [
        *("0.1.6.dev9", "0.1.6rc1.dev323", "0.1.6rc1", "0.1.6", "0.1.10"),
        *("1.3.0", "1.3.0.post1.dev2", "1.3.0.post1", "1.3.1"),
    ]
    assert all(release_order(old) < release_order(new) for old, new in pairwise(ordered))


def test_short_version_is_the_release_that_ends_in_zero():
    assert release_numbers("0.33") == release_numbers("0.33.0rc2") == (0, 33, 0)


def test_pinned_build_with_any_name_has_a_place():
    assert (
        release_order("") == release_order("main") < release_order("0.5.9") < release_order("fork-0.5.10-x")
    )
