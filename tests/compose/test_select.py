"""Which variant a single-node point takes."""

import pytest

from support import errors, project


@pytest.mark.parametrize(
    ("label", "differences"), [(2, []), (1, ["recipe: decode context size is 2, not 1"])]
)
def test_vllm_variant_must_have_the_rows_decode_context_size(tmp_path, label, differences):
    role = {"args": {"decode-context-parallel-size": 2}}
    recipe = {"engine": "vllm", "frontend": {"type": "vllm"}, "roles": {"agg": role}}
    project(tmp_path, entry={"framework": "vllm"}, row={"dcp-size": label}, recipe=recipe)
    assert [error.related[0].text for error in errors(tmp_path)] == differences
