"""What the fingerprint does and does not tell apart."""

from infx_recipes import Project
from support import project


def test_spread_of_request_lengths_changes_the_fingerprint(tmp_path):
    opened = Project.open(project(tmp_path))
    environment = opened.points()[0].environment()
    fingerprints = {
        opened.bind_environment(environment | {"RANDOM_RANGE_RATIO": ratio}).fingerprint
        for ratio in ("0.8", "1.0")
    }
    assert len(fingerprints) == 2
