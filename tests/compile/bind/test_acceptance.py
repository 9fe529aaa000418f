"""Golden acceptance changes published numbers, so each engine's forced and cleaned-up result is exact."""

import json

import pytest

from infx_recipes import CompileError, Project
from support import bound, errors, project

CURVE = "m: {thinking_on: {3: 2.5}, thinking_off: {3: 2.25}}"
ROW = {"worker": {}, "kv-offloading": "none", "spec-decoding": "mtp"}
SGLANG = {"speculative-algorithm": "EAGLE", "speculative-num-steps": 3}
VLLM = '{"method":"mtp","num_speculative_tokens":3}'
SYNTHETIC = '{"method": "mtp", "num_speculative_tokens": 3, "rejection_sample_method": "synthetic", '
SYNTHETIC += '"synthetic_acceptance_length": 2.5}'
FORCED_SGLANG = {
    "SGLANG_SIMULATE_ACC_LEN": "2.5",
    "SGLANG_SIMULATE_ACC_METHOD": "match-expected",
    "SGLANG_SIMULATE_ACC_TOKEN_MODE": "real-draft-token",
}
TRT = {"speculative_config": {"decoding_type": "MTP", "max_draft_len": 3}}
ATOM = {"method": "mtp", "num-speculative-tokens": 3}
NO_DEFAULTS = {"served-model-name": None, "tensor-parallel-size": None}


def speculating(root, framework, engine, role, curve="demo_mtp", prefix="demo", **parts):
    recipe = {"engine": engine, "roles": {"agg": role | {"args": NO_DEFAULTS | role["args"]}}}
    files = {f"fragments/acceptance/{curve}.yaml": parts.pop("text", CURVE)}
    entry = {"framework": framework, "model-prefix": prefix}
    return project(root, entry=entry, recipe=recipe, files=files, **({"row": ROW} | parts))


def launched(root, **variables):
    opened = Project.open(root)
    return opened.bind_environment(opened.points()[0].environment() | variables).recipe


@pytest.mark.parametrize(
    ("framework", "engine", "real", "forced", "cleaned"),
    [
        (
            "dynamo-sglang",
            "sglang",
            {"args": SGLANG},
            {"args": SGLANG, "env": FORCED_SGLANG},
            {"args": SGLANG, "env": {}},
        ),
        (
            "dynamo-trt",
            "trtllm",
            {"args": TRT},
            {"args": TRT, "env": {"TLLM_SPEC_DECODE_FORCE_NUM_ACCEPTED_TOKENS": "1.5"}},
            {"args": TRT, "env": {}},
        ),
        (
            "dynamo-vllm",
            "vllm",
            {"args": {"speculative-config": VLLM}},
            {"args": {"speculative-config": SYNTHETIC}},
            {
                "args": {
                    "speculative-config": json.dumps(json.loads(VLLM) | {"rejection_sample_method": "block"})
                }
            },
        ),
        (
            "atom",
            "atom",
            {"args": ATOM},
            {"args": ATOM | {"spec-decode-acceptance-length": 2.5}},
            {"args": ATOM},
        ),
    ],
)
def test_forced_for_throughput_and_cleaned_for_evals(tmp_path, framework, engine, real, forced, cleaned):
    shape = {"nodes": 1, "workers": 1, "gpus": 8}
    speculating(tmp_path, framework, engine, real)
    assert bound(tmp_path).recipe["roles"]["agg"] == shape | forced
    assert launched(tmp_path, EVAL_ONLY="true")["roles"]["agg"] == shape | real
    speculating(tmp_path, framework, engine, forced)
    assert launched(tmp_path, EVAL_ONLY="true")["roles"]["agg"] == shape | cleaned


def test_tilert_forces_its_decode_and_cleans_its_vllm_prefill(tmp_path):
    roles = {
        "prefill": {"engine": "vllm", "args": NO_DEFAULTS | {"speculative-config": SYNTHETIC}},
        "decode": {"engine": "tilert", "args": NO_DEFAULTS | {"with-mtp": True, "num-mtp": 3}},
    }
    recipe = {
        "engine": None,
        "frontend": {"type": "tilert-router", "enable_multiple_frontends": False},
        "roles": roles,
    }
    row = ROW | {"worker": None, "prefill": {}}
    project(
        tmp_path,
        entry={"framework": "tilert"},
        row=row,
        recipe=recipe,
        files={"fragments/acceptance/demo_mtp.yaml": CURVE},
    )
    result = bound(tmp_path).recipe["roles"]
    assert result["decode"]["env"] == {
        "TILERT_SIMULATE_ACC_LEN": "2.5",
        "TILERT_SIMULATE_ACC_METHOD": "match-expected",
    }
    assert json.loads(result["prefill"]["args"]["speculative-config"])["rejection_sample_method"] == "block"
    assert "env" not in launched(tmp_path, EVAL_ONLY="true")["roles"]["decode"]


def test_decode_picks_the_length_for_every_role_and_environment_cannot_beat_it(tmp_path):
    roles = {"prefill": {"args": SGLANG | {"speculative-num-steps": 1}}, "decode": {"args": SGLANG}}
    recipe = {"roles": roles, "environment": {"SGLANG_SIMULATE_ACC_LEN": "9", "KEEP": "1"}}
    project(
        tmp_path,
        row=ROW | {"worker": None, "prefill": {}},
        recipe=recipe,
        files={"fragments/acceptance/demo_mtp.yaml": CURVE},
    )
    result = bound(tmp_path)
    assert [role["env"] for role in result.recipe["roles"].values()] == [FORCED_SGLANG, FORCED_SGLANG]
    assert result.recipe["environment"] == {"KEEP": "1"}
    assert (
        result.origin("roles.decode.env.SGLANG_SIMULATE_ACC_LEN").file == "fragments/acceptance/demo_mtp.yaml"
    )


def test_thinking_mode_of_the_job_picks_the_column(tmp_path):
    speculating(tmp_path, "dynamo-sglang", "sglang", {"args": SGLANG})
    assert (
        launched(tmp_path, THINKING_MODE="thinking_off")["roles"]["agg"]["env"]["SGLANG_SIMULATE_ACC_LEN"]
        == "2.25"
    )


def test_fixed_sequence_is_cleaned_and_a_project_without_curves_is_left_alone(tmp_path):
    role = {"args": SGLANG, "env": FORCED_SGLANG}
    speculating(tmp_path, "dynamo-sglang", "sglang", role, row={"worker": {}, "spec-decoding": "mtp"})
    assert bound(tmp_path).recipe["roles"]["agg"]["env"] == {}
    (tmp_path / "fragments/acceptance/demo_mtp.yaml").unlink()
    assert bound(tmp_path).recipe["roles"]["agg"]["env"] == FORCED_SGLANG


@pytest.mark.parametrize(
    ("prefix", "config", "curve"),
    [
        ("dsv4", {"method": "dspark"}, "dsv4-pro-0813-dspark"),
        ("minimaxm3", {"method": "eagle"}, "minimaxm3_eagle3"),
        ("minimaxm3", {"method": "eagle3", "model": "x/EAGLE3-GQA"}, "minimaxm3_eagle3_gqa"),
        ("kimik3", {"method": "dspark", "draft_sample_method": "greedy"}, "kimik3_dspark"),
        (
            "kimik3",
            {"method": "dspark", "draft_sample_method": "probabilistic"},
            "kimik3_dspark_probabilistic_sample_method_block_rejection_sample_method",
        ),
        ("own", {"method": "mtp"}, "from-settings"),
    ],
)
def test_curve_names(tmp_path, prefix, config, curve):
    role = {"args": {"speculative-config": json.dumps(config | {"num_speculative_tokens": 3})}}
    settings = {"curves": [{"model-prefix": ["own"], "curve": "from-settings"}]}
    result = bound(speculating(tmp_path, "dynamo-vllm", "vllm", role, curve, prefix, settings=settings))
    assert result.origin("roles.agg.args.speculative-config").file == f"fragments/acceptance/{curve}.yaml"


@pytest.mark.parametrize(
    ("args", "parts", "message"),
    [
        ({"speculative-num-steps": None}, {}, "draft length must be"),
        ({"speculative-num-steps": 2}, {}, "no thinking_on value for draft length 2"),
        ({}, {"curve": "other_mtp"}, "demo_mtp.yaml does not exist"),
        ({}, {"text": "m: {thinking_on: {3: 4.5}}"}, "from 1 to 4"),
        (
            {"speculative-algorithm": "DSPARK", "speculative-dspark-block-size": 3},
            {"prefix": "kimik3"},
            "draft_sample_method",
        ),
    ],
)
def test_point_without_a_sound_length_is_refused(tmp_path, args, parts, message):
    (error,) = errors(speculating(tmp_path, "dynamo-sglang", "sglang", {"args": SGLANG | args}, **parts))
    assert message in error.message


def test_set_cannot_replace_the_forced_length(tmp_path):
    speculating(tmp_path, "dynamo-sglang", "sglang", {"args": SGLANG})
    with pytest.raises(CompileError, match="golden acceptance decides"):
        bound(tmp_path, overrides=["roles.agg.env.SGLANG_SIMULATE_ACC_LEN=9"])


def test_forced_length_is_part_of_the_fingerprint(tmp_path):
    short, long = (
        speculating(
            tmp_path / length, "dynamo-sglang", "sglang", {"args": SGLANG}, text=CURVE.replace("2.5", length)
        )
        for length in ("2.5", "2.75")
    )
    assert bound(short).fingerprint != bound(long).fingerprint
