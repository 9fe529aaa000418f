"""Prefill CUDA graphs that SGLang turns off by itself."""

import json
import re

import pytest

from infx_recipes.catalog.flags.parser import objection
from infx_recipes.catalog.flags.store import Catalog
from infx_recipes.check.rules.graphs import CONDITIONS
from support import findings, infx, project

QWEN = "Qwen/Qwen3.6-27B"


def checked(root, tag, model=QWEN, args=None, **changes):
    entry = {"model": model, "image": f"lmsysorg/sglang:{tag}"}
    project(root, entry=entry, recipe=args and {"roles": {"agg": {"args": args}}}, **changes)
    assert infx(root, "generate", "--output-dir", "out").code == 0
    return findings(root, rule="prefill-graphs")


@pytest.mark.parametrize(
    ("tag", "override"),
    [
        ("v0.5.10.post1", "enforce-piecewise-cuda-graph: true"),
        ("v0.5.11", "enforce-piecewise-cuda-graph: true"),
        ("nightly-dev-20260527-14f81a67", "enforce-piecewise-cuda-graph: true"),
        ("v0.5.14", "cuda-graph-backend-prefill: tc_piecewise"),
        ("v0.5.15", "cuda-graph-backend-prefill: breakable"),
    ],
)
def test_qwen_counts_as_multimodal_and_is_given_its_releases_override(tmp_path, tag, override):
    (found,) = checked(tmp_path, tag)
    assert found["severity"] == "warning"
    assert "(Qwen3_5ForConditionalGeneration): its architecture counts as multimodal" in found["message"]
    assert found["message"].endswith(override)
    assert "gain nothing" in found["fix"]
    name, _, value = override.partition(": ")
    assert checked(tmp_path, tag, args={name: True if value == "true" else value}) == []
    assert findings(tmp_path, rule="engine-flag") == []


@pytest.mark.parametrize(
    ("tag", "model", "args", "expected"),
    [
        ("v0.5.9", QWEN, None, []),
        ("v0.5.9", QWEN, {"enable-piecewise-cuda-graph": True, "enable-torch-compile": True}, ["note"]),
        ("v0.5.16", QWEN, None, []),
        ("v1.0.1", QWEN, None, []),
        ("nightly-dev-cu13-20260707-b4155233", QWEN, None, ["note"]),
        ("v0.5.11", QWEN, {"enable-hierarchical-cache": True}, ["note"]),
        (
            "v0.5.11",
            QWEN,
            {"enable-symm-mem": False, "moe-a2a-backend": "none", "cpu-offload-gb": 0},
            ["warning"],
        ),
        ("v0.5.11", QWEN, {"enforce-piecewise-cuda-graph": False}, ["warning"]),
        ("v0.5.11", QWEN, {"disable-cuda-graph": True}, []),
        ("v0.5.15", QWEN, {"cuda-graph-config": '{"prefill": {"backend": "full"}}'}, []),
        ("v0.5.15", QWEN, {"cuda-graph-config": '{"decode": {"backend": "full"}}'}, ["warning"]),
        ("v0.5.12", "zai-org/GLM-5-FP8", None, ["note"]),
        ("v0.5.13", "zai-org/GLM-5-FP8", None, []),
        ("v0.5.15", "nvidia/MiniMax-M3-NVFP4", None, ["note"]),
        ("v0.5.16", "nvidia/MiniMax-M3-NVFP4", None, []),
        ("v0.5.17", "deepseek-ai/DeepSeek-R1", None, ["note"]),
        ("v0.5.17", "deepseek-ai/DeepSeek-V4-Pro", None, ["note"]),
        ("v0.5.12", "nvidia/Qwen3.5-397B-A17B-NVFP4", None, ["note"]),
        ("v0.5.18", "deepseek-ai/DeepSeek-R1", None, []),
        ("v0.5.18", "deepseek-ai/DeepSeek-R1", {"attention-backend": "trtllm_mla"}, ["note"]),
        ("v0.5.16", QWEN, {"moe-a2a-backend": "deepep"}, ["note"]),
        ("v0.5.17", QWEN, {"moe-a2a-backend": "deepep"}, []),
    ],
)
def test_a_warning_needs_a_dense_multimodal_model_as_the_only_cause_in_every_release(
    tmp_path, tag, model, args, expected
):
    assert [each["severity"] for each in checked(tmp_path, tag, model, args)] == expected


def test_disaggregation_or_an_amd_gpu_makes_it_a_note(tmp_path):
    assert [each["severity"] for each in checked(tmp_path, "v0.5.11", row={"prefill": {}})] == ["note"]
    (found,) = checked(tmp_path, "v0.5.11", cluster={"gpu": "mi355x"})
    assert (found["severity"], "not a CUDA device" in found["message"]) == ("note", True)


@pytest.mark.parametrize(
    ("tag", "model", "reason"),
    [("v0.5.11", "acme/Demo", "architecture"), ("dev", QWEN, "no release or date")],
)
def test_an_unknown_model_or_image_is_not_checked(tmp_path, tag, model, reason):
    assert checked(tmp_path, tag, model) == []
    report = json.loads(infx(tmp_path, "check", "--format", "json").out)
    assert [reason in e["reason"] for e in report["not-checked"] if e["rule"] == "prefill-graphs"] == [True]


def test_the_conditions_name_real_flags_and_cover_the_shipped_releases():
    rules, releases = CONDITIONS.content, Catalog().releases("sglang")
    assert rules.newest == releases[-1].release
    for name in re.findall(r"--([\w-]+)", repr(rules)):
        assert any(len(table.spellings(name)) == 1 for table in releases), name
    assert objection(releases[-1], "cuda-graph-backend-prefill", "disabled") is None
