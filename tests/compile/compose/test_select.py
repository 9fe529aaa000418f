"""Which variant a single-node point takes."""

import pytest

from support import errors, findings, project


@pytest.mark.parametrize(
    ("label", "differences"), [(2, []), (1, ["recipe: decode context size is 2, not 1"])]
)
def test_vllm_variant_must_have_the_rows_decode_context_size(tmp_path, label, differences):
    role = {"args": {"decode-context-parallel-size": 2}}
    recipe = {"engine": "vllm", "frontend": {"type": "vllm"}, "roles": {"agg": role}}
    project(tmp_path, entry={"framework": "vllm"}, row={"dcp-size": label}, recipe=recipe)
    assert [error.related[0].text for error in errors(tmp_path)] == differences


@pytest.mark.parametrize("workers", [{}, {"worker": {}}], ids=["single-node", "worker"])
def test_abbreviated_speculation_never_passes_as_a_plain_run(tmp_path, workers):
    project(tmp_path, row=workers, recipe={"roles": {"agg": {"args": {"speculative-alg": "EAGLE"}}}})
    rules = [finding["rule"] for finding in findings(tmp_path) if finding["severity"] == "error"]
    assert rules == ["speculation-label" if workers else "variant"]


def test_abbreviated_size_selects_its_variant(tmp_path):
    args = {"tensor-parallel-size": None, "tensor-parallel": 8}
    assert errors(project(tmp_path, recipe={"roles": {"agg": {"args": args}}})) == []


def test_engine_that_is_only_a_data_file_is_selected_by_its_sizes(tmp_path):
    args = {"tensor-parallel-size": None, "attn-tp-size": 4, "data-parallel-size": 2}
    args |= {"ep-size": 1, "pipeline-parallel-size": 1}
    recipe = {"engine": "tokenspeed", "frontend": {"type": "smg"}, "roles": {"agg": {"args": args}}}
    project(tmp_path, entry={"framework": "tokenspeed"}, row={"dp-attn": True}, recipe=recipe)
    assert errors(tmp_path) == []
    project(tmp_path, entry={"framework": "tokenspeed"}, recipe=recipe)
    assert errors(tmp_path)[0].related[0].text == "recipe: DP attention is true, not false"
