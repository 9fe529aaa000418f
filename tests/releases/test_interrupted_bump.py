"""A bump of fc11ce6's project, killed by that release between the changelog and the master."""

import shutil
from pathlib import Path

import pytest

from support import contents, infx, write

STORED = Path(__file__).parent / "fc11ce6"
MASTER = "recipes/demo-master.yaml"


@pytest.fixture
def root(tmp_path):
    for folder in ("project", "interrupted-bump"):
        shutil.copytree(STORED / folder, tmp_path, dirs_exist_ok=True)
    return tmp_path


def test_running_it_again_finishes_it(root):
    before, run = contents(root), infx(root, "bump", "v0.5.13-cu130", "--config-key", "qwen3*")
    assert run.out.startswith("Finished an interrupted bump, which had 1 file left to edit.")
    del before[".infx-bump.json"]
    assert contents(root) == before | {MASTER: before[MASTER].replace(b"v0.5.17", b"v0.5.13")}


def test_it_is_not_revived_once_it_is_undone(root):
    before = contents(write(root, {"perf-changelog.yaml": "[]\n"}))
    infx(root, "check", "--fix")
    del before[".infx-bump.json"]
    assert contents(root) == before
