"""What cannot be read is never taken for what is not there."""

import pytest
from unprivileged import unprivileged

from infx_recipes import CompileError, Project
from support import CLUSTER, MASTER, RECIPE, commit, errors, infx, project, write


@pytest.mark.parametrize("folder", ["clusters", "fragments/acceptance"])
def test_unreadable_folder(tmp_path, folder):
    (project(tmp_path) / folder).mkdir(exist_ok=True)
    (tmp_path / folder).chmod(0)
    run = unprivileged(tmp_path, "generate")
    (tmp_path / folder).chmod(0o755)
    assert (run.code, f"cannot read {folder}/: Permission denied" in run.err) == (1, True)


@pytest.mark.parametrize(
    ("folder", "command"),
    [("p/.git/objects", "-C p diff --base HEAD"), ("p/recipes/demo", f"-C p graph {RECIPE}"), ("p", "check")],
)
def test_unreadable_folder_is_not_called_missing(tmp_path, folder, command):
    commit(tmp_path)
    project(tmp_path / "p")
    if ".git" in folder:  # git would take the outer repository instead
        commit(tmp_path / "p")
    (tmp_path / folder).chmod(0)
    run = unprivileged(tmp_path, *command.split())
    (tmp_path / folder).chmod(0o755)
    assert (run.code, "cannot read" in run.err, "Permission denied" in run.err) == (1, True, True)


@pytest.mark.parametrize("path", ["infx.yaml", "fragments/acceptance"])
def test_link_to_nothing(tmp_path, path):
    (project(tmp_path) / path).symlink_to("unmounted")
    assert f"{path} is a link to unmounted, which does not exist" in errors(tmp_path)[0].message


def test_folder_in_the_place_of_a_file(tmp_path):
    (project(tmp_path) / "infx.yaml").mkdir()
    assert errors(tmp_path)[0].message == "cannot read infx.yaml: it is not a file"


def test_master_that_ends_in_yml_is_read(tmp_path):
    (project(tmp_path) / MASTER).rename(tmp_path / "recipes/demo-master.yml")
    assert "demo/8k1k-tp8-c4" in infx(tmp_path, "matrix").out


def test_runner_of_a_broken_cluster_does_not_get_another_cluster(tmp_path):
    variables = Project.open(project(tmp_path)).points()[0].environment()
    write(tmp_path, {"clusters/own.yaml": (tmp_path / CLUSTER).read_text() + "runners: [own_1]\ntypo: 1\n"})
    assert Project.open(tmp_path).bind_environment(variables | {"RUNNER_NAME": "own_10"}).cluster == "lab"
    with pytest.raises(CompileError, match="unknown key typo"):
        Project.open(tmp_path).bind_environment(variables | {"RUNNER_NAME": "own_1"})
