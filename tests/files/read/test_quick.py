"""The quick tests are a second validator, so they must agree with jsonschema at every bound."""

import pytest
from jsonschema import Draft202012Validator

from infx_recipes.files.read.quick import QuickTests

NUMBERS = [-1, -0.5, 0, 0.0, 0.5, 1, 1.0, 1.5, 2]


@pytest.mark.parametrize(
    ("part", "values"),
    [
        *(
            ({name: bound}, NUMBERS)
            for name in ("minimum", "exclusiveMinimum", "maximum")
            for bound in (0, 1)
        ),
        ({"minLength": 2}, ["", "a", "ab", "abc"]),
        ({"minItems": 2}, [[], [1], [1, 2], [1, 2, 3]]),
        ({"pattern": "^a+$"}, ["", "a", "ab", "ba"]),
        ({"required": ["a", "b"]}, [{}, {"a": 1}, {"a": 1, "b": 2}, {"a": 1, "b": 2, "c": 3}]),
        ({"enum": [1, "a"]}, [1, True, "1", "a", None]),
        ({"const": False}, [False, 0, "", None]),
    ],
    ids=str,
)
def test_bound_falls_where_jsonschema_puts_it(part, values):
    fits, validator = QuickTests().of(part), Draft202012Validator(part)
    assert [fits(value) for value in values] == [validator.is_valid(value) for value in values]
