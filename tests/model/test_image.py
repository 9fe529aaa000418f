"""Image names."""

import pytest

from infx_recipes.model.image import same_image
from support import findings, project


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("docker.io/lmsysorg/sglang:v1", "lmsysorg/sglang:v1", True),
        ("docker://nvcr.io#nvidia/a:1", "nvcr.io/nvidia/a:1", True),
        ("registry-1.docker.io#library/nginx:1", "nginx:1", True),
        ("ghcr.io/lmsysorg/sglang:v1", "lmsysorg/sglang:v1", False),
        ("a/b:v1@sha256:0", "a/b:v1@sha256:1", False),
    ],
)
def test_same_image(one, other, same):
    assert same_image(one, other) is same


def test_role_may_spell_the_rows_image_with_its_registry(tmp_path):
    project(tmp_path, recipe={"roles": {"agg": {"container": "docker.io/lmsysorg/sglang:v0.5.15-cu130"}}})
    assert findings(tmp_path, rule="role-image") == []
