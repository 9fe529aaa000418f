"""A project, its tables and records, and a run, as fc11ce6 wrote them. Never edit that folder.

In the run, the folder's own path was replaced by /shared/run, and the host by a neutral one.
"""

import json
import os
import shutil
from pathlib import Path

import pytest

from infx_recipes import Project
from support import contents, edit, findings, generated, infx

STORED = Path(__file__).parent / "fc11ce6"
QWEN = "qwen3-fp8-h200-sglang"


@pytest.fixture
def root(tmp_path):
    return Path(shutil.copytree(STORED / "project", tmp_path / "project"))


@pytest.fixture
def run(tmp_path, monkeypatch):
    """The run, at a new path, and a Slurm that has forgotten its jobs."""
    folder = Path(shutil.copytree(STORED / "run", tmp_path / "run"))
    for name, data in contents(folder).items():
        (folder / name).write_bytes(data.replace(b"/shared/run", os.fsencode(folder)))
    (tmp_path / "bin").mkdir()
    for program in ("squeue", "sacct", "scontrol", "sacctmgr", "sinfo"):
        (tmp_path / "bin" / program).write_text("#!/bin/sh\n")
        (tmp_path / "bin" / program).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    return folder


def messages(root, rule):
    return sorted(finding["message"] for finding in findings(root, rule=rule))


def test_project_gives_the_same_bytes(root):
    before = generated(root)
    assert infx(root, "generate", "--check").code == 0
    assert infx(root, "generate").code == 0
    assert generated(root) == before


def test_fingerprints_are_the_stored_ones(root):
    manifest = (root / "generated/manifest.json").read_text()
    project = Project.open(root)
    fingerprints = [project.bind(point).fingerprint for point in project.points()]
    assert len(set(fingerprints)) == 4
    assert all(fingerprint in manifest for fingerprint in fingerprints)


def test_settings_still_hold(root):
    project = Project.open(root)
    *_, disaggregated, house = (project.bind(point).recipe for point in project.points())
    assert disaggregated["benchmark"]["env"]["DATASET"] == "chat"
    assert house["environment"]["ROUTER_VERSION"] == "1.2.3"
    assert house["roles"]["agg"]["env"]["TEAM"] == "serving"
    assert house["roles"]["agg"]["env"]["SGLANG_SIMULATE_ACC_LEN"] == "2.5"
    assert messages(root, "settings") == []


def test_tables_still_judge_their_image_and_release(root):
    unknown, refused = messages(root, "engine-flag")
    assert unknown.startswith("page-size is not a flag")
    assert refused.startswith('scheduler does not take "newest"')
    listed = json.loads(infx(root, "catalog", "list", "--format", "json").out)
    assert [(each["flags"], each["from"]) for each in listed if each.get("release") == "0.1.0"] == [
        (7, "project")
    ]


def test_model_record_still_gives_the_models_sizes(root):
    assert any("example/House has 12 attention heads" in text for text in messages(root, "model-shape"))


def test_model_record_without_the_later_facts_says_what_is_not_checked(root):
    gaps = json.loads(infx(root, "check", "--format", "json").out)["not-checked"]
    assert any(gap["rule"] == "startup-refusal" and "only its sizes" in gap["reason"] for gap in gaps)


def test_refusal_record_still_fires_and_the_ignored_one_does_not(root):
    edit(root / "recipes/house/agentx.yaml", "page-size: 64", "enable-hierarchical-cache: true")
    edit(root / "recipes/house/agentx.yaml", "scheduler: newest", "disable-radix-cache: true")
    found = messages(root, "startup-refusal")
    assert "symmetric memory hangs at TP 8 on our fabric" in found
    assert not any("radix" in text for text in found)
    assert messages(root, "refusal-record") == []


def test_run_still_tells_what_became_of_each_job(root, run):
    jobs = json.loads(infx(root, "status", run, "--format", "json").out)["jobs"]
    assert [(job["id"], job["state"], job["slurm-job-id"], job["nodes"]) for job in jobs] == [
        (f"{QWEN}/1k1k-tp1-c4", "completed", "1", 1),
        (f"{QWEN}/1k1k-tp1-c16", "failed", "2", 1),
        (f"{QWEN}/1k1k-tp2-c64", "not-submitted", None, 1),
    ]
    assert jobs[1]["log-tail"] == ["RuntimeError: the worker stopped"]
    assert "invalid partition" in jobs[2]["detail"]
    assert (Path(jobs[0]["folder"]) / "recipe.yaml").is_file()
