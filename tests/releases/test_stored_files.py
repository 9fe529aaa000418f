"""What an earlier release stored still opens whole. Never edit a folder here: that release wrote it."""

import json
import shutil
from pathlib import Path

import pytest

from support import edit, generated, infx


@pytest.fixture(params=["3a12653"])
def stored(request, tmp_path):
    return Path(shutil.copytree(Path(__file__).parent / request.param, tmp_path / "project"))


def test_project_gives_the_same_bytes_and_fingerprints(stored):
    before = generated(stored)
    assert infx(stored, "generate", "--check").code == 0
    assert infx(stored, "generate").code == 0
    assert generated(stored) == before


def test_table_still_judges_its_image_and_the_baseline_still_excuses_each_finding(stored):
    records = json.loads((stored / "infx-baseline.json").read_text())["findings"]
    assert "engine-flag" in [record["rule"] for record in records]
    assert infx(stored, "check", "--no-baseline").code == 1
    run = infx(stored, "check", "--format", "json")
    assert (run.code, json.loads(run.out)["baselined"]) == (0, len(records))


def test_baseline_outlives_a_rewording_and_still_excuses_no_other_fault(stored):
    edit(stored / "infx-baseline.json", "is not a flag of", "is unknown to", count=-1)
    assert infx(stored, "check").code == 0
    edit(stored / "recipes/qwen3/single-node.yaml", "max-running-requests", "bogus")
    assert infx(stored, "check").code == 1
