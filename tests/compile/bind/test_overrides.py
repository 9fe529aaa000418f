"""`--set` keeps the text that was typed."""

import pytest

from infx_recipes import Project
from support import project


@pytest.fixture(scope="module")
def bind(tmp_path_factory):
    opened = Project.open(project(tmp_path_factory.mktemp("project")))
    point = opened.points()[0]
    return lambda *assignments: opened.bind(point, overrides=assignments)


@pytest.mark.parametrize("section", ["args", "env"])
@pytest.mark.parametrize(
    "text", ["|", ">", "|-", ">+", "-", "---", "#", "# x", "1 #2", "&a", "&a b", "!", "*", "%", "?"]
)
def test_yaml_markup_is_text(bind, section, text):
    assert bind(f"roles.agg.{section}.X={text}").recipe["roles"]["agg"][section]["X"] == text


@pytest.mark.parametrize(
    ("text", "value"), [("'|'", "|"), ("8", 8), ("'8'", "8"), ("true", True), ("['a #b']", ["a #b"])]
)
def test_values_are_still_yaml(bind, text, value):
    assert bind(f"roles.agg.args.X={text}").recipe["roles"]["agg"]["args"]["X"] == value
