"""The memory floor: the bound from a model's size, and measured footprints."""

import json
import re
import statistics

import pytest
from plain_support import recipe

from infx_recipes.catalog.checkpoints.gpus import known_gpu
from infx_recipes.catalog.checkpoints.shipped import known_model
from infx_recipes.check.views.weights import MEMORY
from infx_recipes.files.read.schema import SchemaChecker
from support import CORPUS, dump, findings, infx, needs_corpus, project, tree, write

V4 = "deepseek-ai/DeepSeek-V4-Pro"
R1 = "deepseek-ai/DeepSeek-R1-0528"
HOPPER = "lmsysorg/sglang:deepseek-v4-hopper"
MTP = {"speculative-algorithm": "EAGLE", "speculative-num-steps": 3}
MEASURED = {
    "model": "acme/Demo",
    "engine": "sglang",
    "gpu": "h200",
    "tp": 8,
    "image": "acme/sglang:dev@sha256:aa",
    "free-gib": 100,
    "weights-gib": 80,
}


def checked(root, model, args, *, image=HOPPER, gpu="h200", engine="sglang", gpus=8, footprints=None):
    """The rule's findings as (severity, message), then its reasons for not checking."""
    project(
        root,
        entry={"model": model, "image": image, "framework": "dynamo-" + engine.replace("trtllm", "trt")},
        row={"worker": {}},
        cluster={"gpu": gpu},
        recipe={"engine": engine, "roles": {"agg": {"gpus": gpus, "args": args}}},
        settings=footprints and {"footprints": footprints},
    )
    assert infx(root, "generate", "--output-dir", "out").code == 0
    report = json.loads(infx(root, "check", "--format", "json").out)
    return [(e["severity"], e["message"]) for e in report["diagnostics"] if e["rule"] == "memory-floor"] + [
        ("not checked", each["reason"]) for each in report["not-checked"] if each["rule"] == "memory-floor"
    ]


@pytest.mark.parametrize("image", [HOPPER, "lmsysorg/sglang:v0.5.17"])
def test_a_fraction_written_as_a_prefix_meets_the_floor(tmp_path, image):
    ((severity, message),) = checked(tmp_path, R1, {"mem-fraction": 0.1}, image=image)
    assert (severity, "0.1 is not above the floor" in message) == ("error", True)


@pytest.mark.parametrize(
    ("fraction", "more", "floor"), [(0.88, {}, "0.9113"), (0.88, MTP, "0.9335"), (0.92, MTP, "0.9335")]
)
def test_the_crash_of_deepseek_v4_on_h200_is_foreseen(tmp_path, fraction, more, floor):
    ((severity, message),) = checked(tmp_path, V4, {"mem-fraction-static": fraction} | more)
    assert severity == "warning"
    assert f"mem-fraction-static {fraction} is not above the measured floor {floor}" in message


@pytest.mark.parametrize(
    "args",
    [
        {"mem-fraction-static": 0.94},
        {"mem-fraction-static": 0.94} | MTP,
        {"mem-fraction-static": 0.92},
        {"mem-fraction-static": 0.92, "speculative-algorithm": "NGRAM"},
        {"mem-fraction-static": 0.88, "ep-size": 8},
    ],
)
def test_fractions_above_the_floor_or_in_another_layout_pass(tmp_path, args):
    assert checked(tmp_path, V4, args) == []


def test_the_weights_give_an_error_on_any_image(tmp_path):
    ((severity, message),) = checked(tmp_path, V4, {"mem_fraction_static": "0.64"}, image="acme/x:1")
    assert severity == "error"
    assert "floor 0.7080: deepseek-ai/DeepSeek-V4-Pro takes at least 99.4 GiB a GPU, on 8 H200" in message


def test_plain_data_parallelism_replicates_in_sglang_and_shares_in_vllm(tmp_path):
    args = {"tensor-parallel-size": 4, "data-parallel-size": 2}
    ((severity, message),) = checked(tmp_path, R1, args | {"mem-fraction-static": 0.9})
    assert (severity, "do not fit" in message, "on 4 H200" in message) == ("error", True, True)
    assert checked(tmp_path, R1, args | {"gpu-memory-utilization": 0.58}, engine="vllm") == []
    ((_, message),) = checked(tmp_path, R1, args | {"gpu-memory-utilization": 0.54}, engine="vllm")
    assert "floor 0.5767" in message


@pytest.mark.parametrize("size", ["pp-size", "pipeline-parallel"])
def test_pipeline_stages_share_the_weights_under_any_spelling(tmp_path, size):
    assert checked(tmp_path, R1, {"tensor-parallel-size": 4, size: 2, "mem-fraction-static": 0.6}) == []


def test_trtllm_fails_only_when_the_weights_exceed_the_gpus(tmp_path):
    args = {"kv_cache_config": {"free_gpu_memory_fraction": 0.1}}
    assert checked(tmp_path, R1, args, engine="trtllm") == []
    assert [each[0] for each in checked(tmp_path, R1, args, engine="trtllm", gpus=4)] == ["error"]


@pytest.mark.parametrize(
    ("model", "args", "gpu", "reason"),
    [
        (R1, {"mem-fraction-static": None}, "h200", "left to the engine"),
        (R1, {"mem-fraction-static": "most"}, "h200", "not a number"),
        (R1, {"cpu-offload-gb": 40}, "h200", "cpu-offload-gb"),
        (R1, {"kt-weight-path": "/w"}, "h200", "kt-weight-path"),
        (R1, {"dwdp-size": 4}, "h200", "dwdp-size"),
        (R1, {"json-model-override-args": "{}"}, "h200", "json-model-override-args"),
        (R1, {"quantization": "gguf"}, "h200", "quantized as they load"),
        (R1, {"load-format": "bitsandbytes"}, "h200", "quantized as they load"),
        (R1, {"encoder-only": True}, "h200", "encoder-only"),
        (R1, {}, "z9000", "GPU's memory"),
        ("deepseek-ai/DeepSeek-R1-Distill-Qwen-32B", {}, "h200", "model's size"),
    ],
)
def test_what_cannot_be_bounded_is_not_checked(tmp_path, model, args, gpu, reason):
    ((outcome, text),) = checked(tmp_path, model, {"mem-fraction-static": 0.1} | args, gpu=gpu)
    assert outcome == "not checked"
    assert reason in text


def test_naming_the_checkpoints_own_format_does_not_stop_the_check(tmp_path):
    args = {"mem-fraction-static": 0.1, "quantization": "fp8", "cpu-offload-gb": 0}
    assert [each[0] for each in checked(tmp_path, R1, args)] == ["error"]


@pytest.mark.parametrize(
    ("name", "bits"),
    [
        (R1, 8),
        ("nvidia/DeepSeek-R1-0528-NVFP4-v2", 4),
        ("sgl/DeepSeek-V4-Pro-FP8", 4),
        ("zai-org/GLM-5.2-FP8", 8),
    ],
)
def test_the_format_comes_from_the_models_name(name, bits):
    assert known_model(name).bits == bits


@pytest.mark.parametrize(
    ("image", "severity"),
    [
        ("mirror/sglang:renamed@sha256:aa", "error"),
        ("acme/sglang:dev", "warning"),
        ("acme/sglang:dev@sha256:bb", "warning"),
    ],
)
def test_a_projects_footprint_is_an_error_only_on_its_digest(tmp_path, image, severity):
    found = checked(tmp_path, "acme/Demo", {"mem-fraction-static": 0.8}, image=image, footprints=[MEASURED])
    assert [(each[0], "floor 0.8000" in each[1]) for each in found] == [(severity, True)]


def test_a_footprint_may_name_a_gpu_that_infx_does_not_know(tmp_path):
    args, rows = {"mem-fraction-static": 0.5}, [MEASURED | {"gpu": "z9000"}]
    assert checked(tmp_path, "acme/Demo", args, gpu="z9000", footprints=rows)[0][0] == "warning"
    assert checked(tmp_path, "acme/Demo", args, gpu="y8000", footprints=rows)[0][0] == "not checked"


def test_a_projects_footprint_replaces_the_shipped_one_except_on_its_image(tmp_path):
    args, rows = {"mem-fraction-static": 0.88}, [MEASURED | {"model": V4}]
    assert checked(tmp_path, V4, args, image="acme/sglang:next", footprints=rows) == []
    assert [each[0] for each in checked(tmp_path, V4, args, footprints=rows)] == ["warning"]


def test_a_malformed_footprint_is_located(tmp_path):
    project(tmp_path, settings={"footprints": [MEASURED | {"free-gib": 0}]})
    assert [(each["file"], each["line"]) for each in findings(tmp_path, rule="schema")] == [("infx.yaml", 7)]


def test_the_shipped_footprints_follow_the_schema():
    assert SchemaChecker().check("footprints", tree(dump(MEMORY.content.footprints))) == []


def test_a_dense_model_has_a_floor(tmp_path):
    args = {"tensor-parallel-size": 1, "mem-fraction-static": 0.3}
    ((severity, message),) = checked(tmp_path, "Qwen/Qwen3-32B-FP8", args, gpu="h100", gpus=1)
    assert severity == "error"
    assert "floor 0.4013: Qwen/Qwen3-32B-FP8 takes at least 31.9 GiB" in message


def test_quantizing_at_load_time_lowers_the_floor(tmp_path):
    model, args = "Qwen/Qwen3.5-397B-A17B", {"mem-fraction-static": 0.5}
    assert "92.5 GiB" in checked(tmp_path, model, args)[0][1]
    assert checked(tmp_path, model, args | {"quantization": "fp8"}) == []
    assert "46.3 GiB" in checked(tmp_path, model, {"mem-fraction-static": 0.3, "quantization": "fp8"})[0][1]


@pytest.mark.parametrize("engine", ["sglang", "vllm"])
def test_weights_beyond_the_whole_gpus_need_no_stated_fraction(tmp_path, engine):
    args = {"tensor-parallel-size": 2, "mem-fraction-static": None}
    ((severity, message),) = checked(tmp_path, R1, args, engine=engine, gpus=2)
    assert (severity, "the weights do not fit" in message) == ("error", True)


def least_gib(root, cases):
    """The floor in GiB of each case, which is a model, an engine, a GPU, arguments and variables."""
    for number, (model, engine, gpu, args, env) in enumerate(cases):
        fraction = {"sglang": "mem-fraction-static", "vllm": "gpu-memory-utilization"}[engine]
        recipe = {
            "name": "case",
            "model": {"path": f"hf:{model}", "container": "acme/x:1", "precision": "fp8"},
            "resources": {"gpu_type": gpu, "gpus_per_node": 8, "agg_nodes": 1, "agg_workers": 1},
            "backend": {"type": engine, f"{engine}_config": {"aggregated": args | {fraction: 0.001}}},
            "environment": env,
        }
        (root / f"{number:03}.yaml").write_text(dump(recipe))
    messages = [each["message"] for each in findings(root, rule="memory-floor")]
    floors = [float(re.search(r"floor ([\d.]+)", message)[1]) for message in messages]
    return [floor * known_gpu(case[2]).gib for floor, case in zip(floors, cases, strict=True)]


def test_what_every_rank_holds_counts_unless_the_engine_may_narrow_or_split_it(tmp_path):
    glm, tp = "nvidia/GLM-5.2-NVFP4", {"tp-size": 8}
    dp = tp | {"dp-size": 8, "enable-dp-attention": True}
    cases = [
        (glm, "sglang", "b300", tp, {}),
        (glm, "sglang", "b300", dp, {}),
        (glm, "sglang", "b300", tp | {"attn-dp-size": 8}, {}),
        (glm, "sglang", "b300", dp, {"SGLANG_NVFP4_CKPT_FP8_GEMM_IN_ATTN": "1"}),
        (glm, "sglang", "b300", dp, {"SGLANG_K3_SHARDED_MOE": "1"}),
        (glm, "vllm", "b300", {"data-parallel-size": 8, "enable-expert-parallel": True}, {}),
    ]
    assert [round(gib) for gib in least_gib(tmp_path, cases)] == [54, 72, 72, 49, 52, 80]


@needs_corpus
def test_the_floor_is_close_below_every_measured_footprint(tmp_path):
    rows = json.loads((CORPUS / "runs/memory.json").read_text())
    rows = [row for row in rows if row["config"] and row["observed"].get("weights_gib") and "trap" not in row]
    cases = [
        (
            row["model" if "weight_format" in row else "config"],
            row["engine"],
            row["gpu"],
            {"tensor-parallel-size": 1} | row["flags"] if row["engine"] == "vllm" else row["flags"],
            {},
        )
        for row in rows
    ]
    floors = least_gib(tmp_path, cases)
    gaps = [1 - gib / row["observed"]["weights_gib"] for gib, row in zip(floors, rows, strict=True)]
    assert (len(gaps), min(gaps) >= 0, statistics.median(gaps) < 0.05) == (79, True, True)


def test_baseline_record_excuses_each_finding_that_a_finer_estimate_makes_of_it(tmp_path):
    swept = recipe(
        {"tp-size": 4, "dp-size": "{dp}", "enable-dp-attention": True},
        sweep={"dp": [2, 4]},
        model={"path": f"hf:{R1}"},
        resources={"gpus_per_node": 4},
    )
    write(tmp_path, {"a.yaml": swept})
    infx(tmp_path, "check", "--update-baseline")
    baseline = json.loads((tmp_path / "infx-baseline.json").read_text())
    one, other = (record for record in baseline["findings"] if record["rule"] == "memory-floor")
    one["points"] += other["points"]
    baseline["findings"].remove(other)
    (tmp_path / "infx-baseline.json").write_text(json.dumps(baseline))
    run = infx(tmp_path, "check")
    assert (run.code, "no longer needed" in run.out) == (0, False)


def test_baseline_record_outlives_a_better_estimate_but_not_another_fraction(tmp_path):
    checked(tmp_path, R1, {"mem-fraction-static": 0.1})
    (finding,) = findings(tmp_path, rule="memory-floor")
    message = (
        f"mem-fraction-static 0.1 is not above the floor 0.5445: the 8-bit routed experts of {R1} "
        "alone are 609.0 GiB, on 8 H200 of 139.8 GiB"
    )
    record = {key: finding[key] for key in ("rule", "file", "points")} | {"message": message}
    (tmp_path / "infx-baseline.json").write_text(json.dumps({"version": 1, "findings": [record]}))
    assert checked(tmp_path, R1, {"mem-fraction-static": 0.1}) == []
    assert len(checked(tmp_path, R1, {"mem-fraction-static": 0.2})) == 1
