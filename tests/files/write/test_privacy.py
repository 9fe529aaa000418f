"""What is made from a private file, or from a file in a private folder, is private."""

import os

import pytest

from infx_recipes import Project
from support import infx, project

JOB = "demo/8k1k-tp8-c4"


@pytest.fixture
def root(tmp_path):
    umask = os.umask(0o022)
    yield project(
        tmp_path / "project", settings={"bind": [{"key": "environment.HF_TOKEN", "value": "made-up"}]}
    )
    os.umask(umask)


@pytest.mark.parametrize(
    ("source", "mode", "expected"),
    [("infx.yaml", 0o600, 0o600), ("fragments", 0o700, 0o600), (".", 0o750, 0o640), (".", 0o711, 0o644)],
)
def test_recipe_takes_after_its_sources(root, source, mode, expected):
    (root / source).chmod(mode)
    infx(root, "generate", "--output-dir", "../generated")
    infx(root, "bind", JOB, "--output-dir", "../job")
    recipes = [root.parent / f"generated/{JOB}.yaml", root.parent / "job/recipe.yaml"]
    assert [path.stat().st_mode & 0o777 for path in recipes] == [expected, expected]


def test_secret_from_the_command_line_makes_a_job_private(root):
    infx(root, "bind", JOB, "--output-dir", "job", "--set", "roles.agg.args.api-key=made-up")
    assert (root / "job/recipe.yaml").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("sign", ["=", ":", " "])
@pytest.mark.parametrize("command", [("check", "--vary"), ("bind", JOB, "--output-dir", "job", "--set")])
def test_secret_from_the_command_line_is_not_repeated(root, command, sign):
    assert "4711" not in str(infx(root, *command, f"roles.agg.args.api-key{sign}made-up-4711"))


def test_secret_from_a_jobs_variables_makes_it_private(root):
    project(root, row={"worker": {"additional-settings": ["HF_TOKEN=made-up"]}})
    opened = Project.open(root)
    opened.bind_environment(opened.points()[0].environment()).write_job(root / "job")
    assert (root / "job/submit.sh").stat().st_mode & 0o777 == 0o700
