"""Real InferenceX trees compile to what InferenceX's own binder gives."""

import subprocess
import sys

import pytest

from infx_recipes import Project
from support import CORPUS, needs_corpus

pytestmark = needs_corpus


@pytest.mark.parametrize(("name", "points"), [("current", 34), ("november", 33), ("fleet", 496)])
def test_every_point_matches_the_expected_recipe(tmp_path, name, points):
    Project.open(CORPUS / name).generate(tmp_path / "out")
    command = [sys.executable, "-B", CORPUS / "compare.py", tmp_path / "out", CORPUS / name / "expected.json"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.stdout.strip() == f"{points} of {points} points match; 0 differences"


def test_ids_are_distinct():
    ids = [point.id for point in Project.open(CORPUS / "fleet").points()]
    assert len(set(ids)) == 496
