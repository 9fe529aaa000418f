"""`check --srtctl`, against a stand-in for the loader, and against a real srtctl where there is one."""

import os
import sys

import pytest

from infx_recipes import Project
from support import RECIPE, findings, infx, project, write

STAND_IN = """
import logging, os, yaml

with open(os.environ["STARTS"], "a") as starts:
    print("started", file=starts)

def validate_config_file(path):
    print("chatter")
    with open(path) as stream:
        recipe = yaml.safe_load(stream)
    if os.path.exists(os.environ["SRTSLURM_CONFIG"]):
        with open(os.environ["SRTSLURM_CONFIG"]) as stream:
            if "preflight" in yaml.safe_load(stream):
                logging.getLogger("srtctl").warning(
                    "Failed to load or validate srtslurm.yaml: {'preflight': ['Unknown field.']}"
                )
    assert "sweep" not in recipe
    if recipe["name"] == "crash":
        raise KeyError("lost")
    complaint = recipe.get("setup_script")
    return [f"{path}: Invalid config in {path}: {complaint}"] if complaint else []
"""


@pytest.fixture
def starts(tmp_path_factory, monkeypatch):
    """The file in which the stand-in notes each start."""
    folder = write(
        tmp_path_factory.mktemp("site"), {"srtctl/__init__.py": "", "srtctl/core/config.py": STAND_IN}
    )
    monkeypatch.setenv("PYTHONPATH", str(folder))
    monkeypatch.setenv("STARTS", str(folder / "starts"))
    return folder / "starts"


def refusals(root, python=sys.executable):
    return findings(root, "--srtctl", python, rule="srtctl")


def line_of(root, finding):
    return (root / finding["file"]).read_text().splitlines()[finding["line"] - 1].strip()


@pytest.mark.parametrize(
    ("complaint", "message", "line"),
    [
        ("{'frontend': {'type': ['Unknown field.']}}", "frontend.type: Unknown field.", "type: sglang"),
        ("{'_schema': ['no room in resources.gpus_per_node']}", "no room in", "gpus_per_node: 8"),
        ("{'name': [ValidationError('odd')]} of\nno kind", "of no kind", "name: demo"),
    ],
)
def test_a_refusal_is_reported_once_at_its_line(tmp_path, starts, complaint, message, line):
    project(tmp_path, recipe={"setup_script": complaint}, row={"conc-list": [4, 8, 16]})
    (finding,) = refusals(tmp_path)
    assert message in finding["message"]
    assert (finding["severity"], finding["file"], len(finding["points"])) == ("error", RECIPE, 3)
    assert line_of(tmp_path, finding) == line
    assert starts.read_text() == "started\n"


def test_the_loader_runs_only_when_asked_and_imports_nothing_from_the_project(tmp_path, starts):
    project(tmp_path, files={"srtctl.py": "raise SystemExit(3)"})
    assert infx(tmp_path, "check").code == 0
    assert not starts.exists()
    assert not Project.open(tmp_path).check(srtctl=sys.executable).failed
    assert starts.exists()


def test_a_crash_on_one_job_is_that_jobs_refusal(tmp_path, starts):
    (finding,) = refusals(project(tmp_path, recipe={"name": "crash"}))
    assert finding["message"] == "srtctl refuses the recipe: KeyError: 'lost'"


def test_a_cluster_file_that_srtctl_would_ignore_is_reported(tmp_path, starts):
    (finding,) = refusals(
        project(tmp_path, cluster={"slurm": {"srt-slurm": {"extra": {"preflight": False}}}})
    )
    assert finding["message"] == "srtctl ignores all of srtslurm.yaml: preflight: Unknown field."
    assert line_of(tmp_path, finding) == "preflight: false"


@pytest.mark.parametrize(
    ("python", "reason"),
    [("./no-python", "there is no such program"), (sys.executable, "No module named 'srtctl'")],
)
def test_a_loader_that_cannot_run_fails_the_check(tmp_path, python, reason):
    run = infx(project(tmp_path), "check", "--srtctl", python)
    assert run.code == 1
    assert reason in run.out


@pytest.mark.skipif(
    "SRTCTL_PYTHON" not in os.environ, reason="SRTCTL_PYTHON names no interpreter with srtctl 1.0.68"
)
def test_the_real_loader_refuses_a_key_that_only_later_revisions_have(tmp_path):
    recipe = """
    name: demo
    model: {path: hf:acme/tiny, container: acme/engine:1, precision: fp8}
    resources:
      gpu_type: h200
      agg_nodes: 1
      agg_workers: 1
      agg_critical: false
    """
    (finding,) = refusals(write(tmp_path, {"demo.yaml": recipe}), os.environ["SRTCTL_PYTHON"])
    assert finding["message"] == "srtctl refuses the recipe: resources.agg_critical: Unknown field."
    assert finding["line"] == 7


def test_older_srtctl_is_named_once_in_place_of_each_newer_key(tmp_path, starts):
    complaint = "{'roles': ['Unknown field.'], 'schema': ['Unknown field.']}"
    (finding,) = refusals(project(tmp_path, recipe={"setup_script": complaint}))
    assert finding["message"] == "this srtctl is older than 2.x"
