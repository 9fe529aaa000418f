"""Projects rebuilt from public reports of jobs that died at start-up, each before and after its repair."""

import json
import shutil

import pytest

from support import CORPUS, findings, infx, needs_corpus

CASES = sorted(path.parent for path in CORPUS.glob("startup/*/case.json"))


def faults(case, side, tmp_path):
    root = shutil.copytree(case / side, tmp_path / side)
    if (case / "model").is_dir():
        name = json.loads((case / "case.json").read_text())["model"]
        run = infx(root, "catalog", "model", name, "--from", case / "model")
        assert run.code == 0, run
    return [finding["message"] for finding in findings(root) if finding["severity"] != "note"]


@needs_corpus
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_failure_is_reported_and_its_repair_is_clean(case, tmp_path):
    words = json.loads((case / "case.json").read_text())["words"]
    assert any(word in message for message in faults(case, "bad", tmp_path) for word in words)
    assert faults(case, "good", tmp_path) == []
