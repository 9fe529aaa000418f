"""Refusals as `check` reports them: where, how surely, and only once."""

import json

import pytest

from infx_recipes.check.rule import rules
from support import RECIPE, findings, project

RULE = "startup-refusal"
BOTH_CACHES = {"enable-hierarchical-cache": True, "disable-radix-cache": True}
EAGLE = {"speculative-algorithm": "EAGLE", "speculative-num-steps": 2, "speculative-eagle-topk": 1}
DEEPEP = {
    "moe-a2a-backend": "deepep",
    "enable-dp-attention": True,
    "dp-size": 8,
    "max-running-requests": 2048,
}
BUFFER = "SGLANG_DEEPEP_NUM_MAX_DISPATCH_TOKENS_PER_RANK"


def refusals(root, args, tag="v0.5.15", env=None, recipe=None, **parts):
    recipe = {"roles": {"agg": {"args": args, "env": env or {}}}} | (recipe or {})
    project(root, entry={"image": f"lmsysorg/sglang:{tag}"}, row={"worker": {}}, recipe=recipe, **parts)
    reported = findings(root)
    assert all(rules()[finding["rule"]].is_preflight for finding in reported), "the recipe must compile"
    return [finding for finding in reported if finding["rule"] == RULE]


def test_finding_points_at_the_setting_and_names_its_record(tmp_path):
    (finding,) = refusals(tmp_path, BOTH_CACHES)
    lines = (tmp_path / RECIPE).read_text().splitlines()
    assert (finding["file"], lines[finding["line"] - 1].strip()) == (RECIPE, "disable-radix-cache: true")
    assert [related["text"] for related in finding["related"]] == [
        "enable-hierarchical-cache: true",
        "lmsysorg/sglang:v0.5.15",
    ]
    assert finding["fix"].endswith("infx rule sglang-hicache-without-radix")


@pytest.mark.parametrize(
    ("tag", "args", "severities"),
    [
        ("v0.5.15", BOTH_CACHES, ["error"]),
        ("day-zero", BOTH_CACHES, ["warning"]),
        ("nightly-dev-20260527-14f81a67", BOTH_CACHES, ["warning"]),
        ("v0.5.6", BOTH_CACHES, ["warning"]),
        ("v9.0.0", BOTH_CACHES, ["warning"]),
        ("v0.5.12", {"enable-single-batch-overlap": True}, []),
        ("v0.5.12.post1", {"enable-single-batch-overlap": True}, []),
        ("v0.5.13", {"enable-single-batch-overlap": True}, ["error"]),
        ("day-zero", {"enable-single-batch-overlap": True}, ["note"]),
        ("v0.5.11", {"speculative-moe-runner-backend": "flashinfer_trtllm"}, ["error"]),
        ("day-zero", {"speculative-moe-runner-backend": "flashinfer_trtllm"}, []),
        ("day-zero", {"dwdp-size": 4}, ["warning"]),  # only the releases that refuse it have the flag
    ],
)
def test_severity_follows_what_the_image_may_hold(tmp_path, tag, args, severities):
    assert [finding["severity"] for finding in refusals(tmp_path, args, tag)] == severities


def test_setup_script_may_patch_the_refusal_away(tmp_path):
    (finding,) = refusals(tmp_path, BOTH_CACHES, recipe={"setup_script": "patch.sh"})
    assert finding["severity"] == "warning"


@pytest.mark.parametrize(
    "args",
    [
        BOTH_CACHES | {"disable-radix-cache": False},
        {"enable-dp-lm-head": True},  # with one DP rank SGLang drops it
        {"enable-eplb": True, "moe-a2a-backend": "deepep"},  # which raises EP to TP
        {"moe-runner-backend": "flashinfer_cutlass", "ep-size": 8},
        {"chunked-prefill-size": -1, "page-size": 64},
        {"chunked-prefill-size": 8256, "page-size": 128, "attention-backend": "flashmla"},  # whose page is 64
        {"enable-eplb": True, "config": "/more.yaml"},
        DEEPEP | {"cuda-graph-max-bs": 256, "deepep-mode": "normal"},
        DEEPEP | {"cuda-graph-max-bs": 256, "max-running-requests": 1024},
        DEEPEP | {"cuda-graph-max-bs": 256, "dp-size": 4},  # two TP ranks share each batch
    ],
)
def test_what_the_engine_mends_or_allows_is_not_reported(tmp_path, args):
    assert refusals(tmp_path, args) == []


@pytest.mark.parametrize(("batch", "count"), [(170, 0), (171, 1)])
def test_dispatch_buffer_holds_the_batch_times_the_draft(tmp_path, batch, count):
    assert (
        len(refusals(tmp_path, DEEPEP | EAGLE | {"cuda-graph-max-bs": batch}, env={BUFFER: "512"})) == count
    )


def test_environment_wins_over_the_role(tmp_path):
    args, recipe = {"moe-a2a-backend": "deepep", "deepep-mode": "normal"}, {"environment": {BUFFER: "1024"}}
    assert refusals(tmp_path, args, env={BUFFER: "2048"}, recipe=recipe) == []


@pytest.mark.parametrize(("gpu", "count"), [("h200", 1), ("b200", 0), ("z9000", 0)])
def test_gpu_comes_from_the_cluster(tmp_path, gpu, count):
    assert len(refusals(tmp_path, {"attention-backend": "trtllm_mla"}, cluster={"gpu": gpu})) == count


def test_roles_that_differ_are_reported_once(tmp_path):
    roles = {"prefill": {"args": {"page-size": 32}}, "decode": {"args": {"page-size": 64}}}
    project(tmp_path, row={"prefill": {}}, recipe={"roles": roles})
    (finding,) = [finding for finding in findings(tmp_path) if finding["severity"] != "note"]
    assert (finding["rule"], finding["severity"]) == (RULE, "error")
    assert finding["related"][0]["label"] == "prefill"


@pytest.mark.parametrize(("engine", "count"), [({}, 1), ({"connector": "none"}, 0)])
def test_connector_that_srtctl_adds_counts(tmp_path, engine, count):
    recipe = {
        "engine": {"type": "vllm"} | engine,
        "roles": {"agg": {"env": {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"}}},
    }
    entry = {"image": "vllm/vllm-openai:v0.27.1", "framework": "dynamo-vllm"}
    project(tmp_path, entry=entry, row={"worker": {}}, recipe=recipe)
    assert len(findings(tmp_path, rule=RULE)) == count


@pytest.mark.parametrize(("tokens", "severities"), [("1k", ["error"]), ("1K", [])])
def test_size_with_a_unit_is_a_number(tmp_path, tokens, severities):
    args = {"max-num-batched-tokens": tokens, "max-num-seqs": 1024}
    recipe = {"engine": {"type": "vllm"}, "roles": {"agg": {"args": args}}}
    entry = {"image": "vllm/vllm-openai:v0.27.1", "framework": "dynamo-vllm"}
    project(tmp_path, entry=entry, row={"worker": {}}, recipe=recipe)
    assert [finding["severity"] for finding in findings(tmp_path, rule=RULE)] == severities


@pytest.mark.parametrize(
    ("options", "severities"),
    [({}, ["note"]), ({"dp_launch_mode": "per_node"}, ["error"]), ({"set_cuda_visible_devices": True}, [])],
)
def test_older_layout_meets_device_ids_only_under_a_late_srtctl(tmp_path, options, severities):
    recipe = {
        "name": "old",
        "model": {"path": "/model", "container": "vllm/vllm-openai:v0.22.0", "precision": "fp8"},
        "resources": {"gpu_type": "h200", "gpus_per_node": 1, "agg_nodes": 1, "agg_workers": 1},
        "backend": {"type": "vllm"} | options,
    }
    (tmp_path / "old.yaml").write_text(json.dumps(recipe))
    assert [finding["severity"] for finding in findings(tmp_path, rule=RULE)] == severities
