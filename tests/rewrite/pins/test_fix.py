"""`check --fix` weighs every use of a file, and keeps every comment."""

import pytest

from infx_recipes.files.write.comments import comments_in
from support import MASTER, RECIPE, errors, infx, project, write

PIN = "model: {precision: fp8}\n"
OTHER = "recipes/other-master.yaml"


@pytest.fixture
def root(tmp_path):
    """A pinned recipe, and a second entry of another precision that uses a clean copy of it."""
    clean = (project(tmp_path, row={"worker": {}}) / RECIPE).read_text()
    other = (tmp_path / MASTER).read_text().replace("demo:", "other:", 1).replace("fp8", "fp4")
    return write(tmp_path, {RECIPE: clean + PIN, "recipes/demo/copy.yaml": clean, OTHER: other})


def use(root, lines):
    """Make the second entry's row name its recipes with these lines."""
    text = (root / OTHER).read_text().replace("srt-recipe: recipe.yaml", "\n        ".join(lines))
    write(root, {OTHER: text})


def is_pinned_after_fix(root, *options):
    infx(root, "check", "--fix", *options)
    return PIN in (root / RECIPE).read_text()


def test_pin_goes_where_the_other_entry_does_not_use_the_file(root):
    use(root, ["srt-recipe: copy.yaml"])
    assert not is_pinned_after_fix(root)


def test_pin_stays_for_an_eval_recipe_of_another_value(root):
    use(root, ["srt-recipe: copy.yaml", "eval-srt-recipe: recipe.yaml"])
    assert is_pinned_after_fix(root)


def test_pin_goes_from_a_file_that_is_only_an_eval_recipe(root):
    use(root, ["srt-recipe: copy.yaml", "eval-srt-recipe: recipe.yaml"])
    write(root, {MASTER: (root / OTHER).read_text().replace("fp4", "fp8"), OTHER: None})
    assert (is_pinned_after_fix(root), errors(root)) == (False, [])


def test_pin_stays_for_a_master_that_is_not_named(root):
    assert is_pinned_after_fix(root, "--config-file", MASTER)


@pytest.mark.parametrize("slip", ["  typo: 1\n", "[\n"], ids=["entry", "file"])
def test_pin_stays_while_another_user_is_broken(root, slip):
    assert is_pinned_after_fix(write(root, {OTHER: (root / OTHER).read_text() + slip}))


def test_pin_stays_for_a_use_through_a_link(root):
    (root / "recipes/demo/link.yaml").symlink_to("recipe.yaml")
    use(root, ["srt-recipe: link.yaml"])
    assert is_pinned_after_fix(root)


@pytest.mark.parametrize(
    "pins",
    [
        "model:\n  path: >-  # one\n    hf:acme/Demo\n  # two\n",
        "model:  # one\n  precision:  # two\n    # three\n    !!str fp8  # four\n",
        "benchmark:\n  env: {\n    ISL:  # one\n      '8192',\n    A: '#'\n  }\n",
        "benchmark:\n  env: {A: b, ISL:  # one\n    '8192'}\n",
        "benchmark:\n  env: {ISL: '8192'  # one\n    , A: b}\n",
        "benchmark:\n  env: {A: b,\n    OSL:\t# one\n     '1024'  # two\n  }\n",
        "model: {\n# one\n  precision: fp8}\n",
    ],
)
def test_every_comment_is_kept(tmp_path, pins):
    text = (project(tmp_path, row={"worker": {}}) / RECIPE).read_text() + pins
    infx(write(tmp_path, {RECIPE: text}), "check", "--fix")
    wanted = [f"# {word}" for word in ("one", "two", "three", "four") if word in pins]
    assert (comments_in((tmp_path / RECIPE).read_text()), errors(tmp_path)) == (wanted, [])


def test_master_that_is_a_copy_of_the_projects_own_is_fixed_too(root):
    use(root, ["srt-recipe: copy.yaml"])
    write(root, {"mine.yaml": (root / MASTER).read_text()})
    assert not is_pinned_after_fix(root, "--config-file", "mine.yaml")
