"""The gate sees the files that set a job up, also those that only a script names."""

import pytest

from support import commit, edit, infx, project, write

FILES = {
    "perf-changelog.yaml": "",
    "recipes/configs/setup.sh": 'source /configs/lib.sh\npatch -p1 < "$here/patches/fix.patch"  # 1\n',
    "recipes/configs/lib.sh": "# see unused.sh 1\npip install a==2\n",
    "recipes/configs/patches/fix.patch": "#define SIZE 1\n",
    "recipes/configs/chat.jinja": "1",
    "recipes/configs/unused.sh": "echo 1",
    "tools/srtctl": "exec /opt/srtctl-1",
}


def gate(root):
    return infx(root, "diff", "--base", "HEAD", "--require-changelog")


@pytest.fixture
def root(tmp_path):
    recipe = {
        "setup_script": "setup.sh",
        "roles": {"agg": {"args": {"chat-template": "/configs/chat.jinja"}}},
    }
    return project(tmp_path, recipe=recipe, files=FILES, settings={"srtctl": {"command": "tools/srtctl"}})


@pytest.mark.parametrize(
    ("file", "old", "code"),
    [
        ("recipes/configs/lib.sh", "2", 1),
        ("recipes/configs/patches/fix.patch", "1", 1),
        ("recipes/configs/chat.jinja", "1", 1),
        ("tools/srtctl", "1", 1),
        ("recipes/configs/lib.sh", "1", 0),
        ("recipes/configs/unused.sh", "1", 0),
    ],
)
def test_edit_needs_an_entry_if_a_job_runs_it(root, file, old, code):
    commit(root)
    edit(root / file, old, "3")
    run = gate(root)
    assert (run.code, file in run.out) == (code, bool(code))


def test_script_that_git_ignores_fails_the_gate(root):
    commit(write(root, {".gitignore": "lib.sh"}))
    run = gate(root)
    assert (run.code, "git keeps no history of recipes/configs/lib.sh" in run.out) == (1, True)


def test_srtctl_that_links_out_of_the_project_is_no_fault(root):
    (root / "tools/srtctl").unlink()
    (root / "tools/srtctl").symlink_to("/bin/true")
    commit(root)
    assert gate(root).code == 0
