"""A part of an id stands for the one job that has it."""

import json

import pytest
from plain_support import recipe

from infx_recipes import CompileError, Project, Sweep
from support import infx, project, write


@pytest.fixture
def root(tmp_path):
    return project(tmp_path, row={"conc-list": [4, 48, 128]})


@pytest.mark.parametrize("part", ["c4", "tp8-c4", "mo/8k1k-tp8-c4"])
def test_every_command_and_call_takes_a_part(root, part):
    whole = "demo/8k1k-tp8-c4"
    opened = Project.open(root)
    assert opened.point(part).id == whole
    assert opened.explain(part).text == opened.explain(whole).text
    assert opened.matrix(Sweep(points=[part])).names == [whole]
    assert whole in infx(root, "bind", part, "--output-dir", root / "job").out
    assert [
        job["id"] for job in json.loads(infx(root, "matrix", "--point", part, "--format", "json").out)
    ] == [whole]


@pytest.mark.parametrize("command", [["explain"], ["matrix", "--point"]])
def test_several_matches_are_listed(root, command):
    run = infx(root, *command, "tp8")
    assert (run.code, run.out, run.err.count("demo/8k1k-tp8-c")) == (1, "", 3)


@pytest.mark.parametrize("part", ["demo/8k1k-tp8-c12", "28", ""])
def test_part_of_a_number_names_no_job(root, part):
    with pytest.raises(CompileError, match="no job has the id"):
        Project.open(root).point(part)


def test_job_of_a_plain_recipe_is_found_by_a_part(tmp_path):
    write(tmp_path, {"one/fast.yaml": recipe(), "one/slow.yaml": recipe()})
    assert Project.open(tmp_path).point("slow").config_key == "one/slow"
