"""Setting values in a file without touching the rest."""

import pytest

from infx_recipes.files.write.rewrite import rewritten
from infx_recipes.files.write.writer import text_of
from infx_recipes.files.write.written import as_written
from support import tree


@pytest.mark.parametrize(
    ("text", "values", "result"),
    [
        ("a: &x 'old'  # why\n", {("a",): "it's"}, "a: &x 'it''s'  # why\n"),
        ("a: {b: 1}\n", {("a", "c"): "x,y"}, 'a: {b: 1, c: "x,y"}\n'),
        ("a: &x 1\nb: *x\nc: *x\n", {("a",): 2, ("b",): 2, ("c",): 3}, "a: &x 2\nb: *x\nc: 3\n"),
        ("a: {}\n", {("a", "b", "c"): None}, "a: {b: {c: null}}\n"),
        (
            "a:\n  b: 1 # why\n",
            {("a", "c"): "on", ("d", "e"): [1]},
            "a:\n  b: 1 # why\n  c: 'on'\nd:\n  e: [1]\n",
        ),
        ("a: &x {b: 1}\nc: *x\n", {("c", "b"): 2}, "a: &x {b: 1}\nc: {<<: *x, b: 2}\n"),
        ("a:\nb: [1, 2]\n", {("a",): 1, ("b", 1): 3}, "a: 1\nb: [1, 3]\n"),
        ("# mine", {("a", "b"): "x:y"}, "# mine\na:\n  b: x:y\n"),
        ("a: |\n  text\n", {("b",): 1}, "a: |\n  text\nb: 1\n"),
    ],
)
def test_assign(text, values, result):
    assert rewritten(text, {}, values) == result


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_value_takes_the_place_of_a_block_scalar(newline):
    text = "a:\n  image: &i >-  # pinned\n    old:1 # text\n\n  b: |\n    x\n  c: 1\n"
    result = "a:\n  image: &i new:2  # pinned\n\n  b: z\n  c: 1\n"
    values = {("a", "image"): "new:2", ("a", "b"): "z"}
    assert rewritten(text.replace("\n", newline), {}, values) == result.replace("\n", newline)


def test_file_that_is_written_anew_keeps_the_comment_of_a_block_scalar():
    text = "a: |  # why\n  one\n\n  # two\nb: 1\n\n# end\n"
    assert text_of(as_written(tree(text))) == text
