"""The sample workflow's shell steps, with a stand-in for `gh`."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from support import RECIPE, REPOSITORY, commit, edit, git, project, write

MARKER = "<!-- infx diff -->"
GH = """
#!/bin/sh
if [ "$2" = --paginate ]; then jq -r "$5" comments.json; else echo "$4 $5" >>calls; fi
"""


def run_step(name, folder, **variables):
    job = yaml.safe_load((REPOSITORY / "docs/infx-review.yml").read_text())["jobs"]["review"]
    (script,) = [step["run"] for step in job["steps"] if step.get("name") == name]
    path = os.pathsep.join([str(folder), str(Path(sys.executable).parent), os.environ["PATH"]])
    env = os.environ | {"PATH": path, "RUNNER_TEMP": str(folder)} | variables
    return subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=env, capture_output=True, check=False
    ).returncode


def test_comparison_finds_the_project_and_fails_on_an_unlogged_edit(tmp_path):
    project(tmp_path / "bench/marks")
    git(commit(tmp_path), "update-ref", "refs/remotes/origin/main", "HEAD")
    edit(tmp_path / "bench/marks" / RECIPE, "acme/Demo", "other")
    code = run_step(
        "Compare with the base", commit(tmp_path), BASE="origin/main...", GITHUB_STEP_SUMMARY="summary"
    )
    report = (tmp_path / "diff.md").read_text()
    assert (code, report.startswith(MARKER), "1 edit changes 1 of 1" in report) == (1, True, True)


@pytest.mark.skipif(not shutil.which("jq"), reason="the stand-in for gh needs jq")
@pytest.mark.parametrize(
    ("own", "call"), [([], "POST repos/a/b/issues/7/comments"), ([5], "PATCH repos/a/b/issues/comments/5")]
)
def test_comment_replaces_only_its_own(tmp_path, own, call):
    bot = {"login": "github-actions[bot]"}
    comments = [
        {"id": 1, "user": {"login": "someone"}, "body": f"{MARKER} pasted"},
        *({"id": id, "user": bot, "body": f"{MARKER} earlier"} for id in own),
        {"id": 9, "user": bot, "body": "Another workflow's results"},
    ]
    write(tmp_path, {"gh": GH, "comments.json": json.dumps(comments), "diff.md": MARKER})
    (tmp_path / "gh").chmod(0o755)
    assert run_step("Comment", tmp_path, GITHUB_REPOSITORY="a/b", NUMBER="7") == 0
    assert (tmp_path / "calls").read_text() == f"{call}\n"
