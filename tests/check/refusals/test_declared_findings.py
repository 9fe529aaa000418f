"""What a worker asks for, against what the shipped tables say that its engine can do."""

import gzip
import json

import pytest

from infx_recipes.catalog.flags.store import Catalog
from infx_recipes.catalog.flags.table import encode
from support import dump, findings, write

R1, V4, OSS = "deepseek-ai/DeepSeek-R1", "deepseek-ai/DeepSeek-V4-Pro", "openai/gpt-oss-120b"
QWEN, M3, KIMI = "Qwen/Qwen3-32B-FP8", "MiniMaxAI/MiniMax-M3", "nvidia/Kimi-K2.6-NVFP4"
FP8 = {"kv-cache-dtype": "fp8"}
STAGES = {"pipeline-parallel-size": 2, "tensor-parallel-size": 4}
DSPARK = {"speculative-config": '{"method": "dspark", "num_speculative_tokens": 5}'}
MTP = {"speculative-config": '{"method": "mtp", "num_speculative_tokens": 1}'}


def reported(root, tag, model, gpu, args, engine="vllm"):
    image = {"vllm": "vllm/vllm-openai", "sglang": "lmsysorg/sglang"}[engine]
    recipe = {
        "schema": 2,
        "name": "demo",
        "model": {"path": f"hf:{model}", "container": f"{image}:{tag}", "precision": "fp8"},
        "resources": {"gpu_type": gpu, "gpus_per_node": 8},
        "engine": {"type": engine} | ({"set_visible_devices": True} if engine == "vllm" else {}),
        "frontend": {"type": engine, "enable_multiple_frontends": False},
        "roles": {"agg": {"nodes": 1, "workers": 1, "gpus": 8, "args": {"tensor-parallel-size": 8} | args}},
    }
    write(root, {"recipe.yaml": dump(recipe)})
    found = findings(root, "recipe.yaml")
    return [
        one
        for one in found
        if one["rule"] in ("startup-refusal", "engine-flag") and one["severity"] != "note"
    ]


@pytest.mark.parametrize(
    ("tag", "model", "gpu", "args", "words", "mend"),
    [
        (
            "v0.35.0",
            R1,
            "h200",
            {"attention-backend": "FLASHINFER_MLA"},
            "no kernels for h200",
            {"gpu": "b200"},
        ),
        (
            "v0.35.0",
            QWEN,
            "b200",
            {"attention-backend": "cutlass_mla"},
            "only models with latent",
            {"model": R1},
        ),
        ("v0.20.1", OSS, "mi300x", {"attention-backend": "ROCM_ATTN"}, "sinks", {"model": QWEN}),
        (
            "v0.27.1",
            R1,
            "h200",
            {"attention-backend": "FLASH_ATTN_MLA"} | FP8,
            "fp8",
            {"kv-cache-dtype": "auto"},
        ),
        (
            "v0.27.1",
            R1,
            "h200",
            {"attention-backend": "FLASHMLA", "block-size": 16},
            "16",
            {"block-size": 128},
        ),
        ("v0.35.0", "zai-org/GLM-5-FP8", "b200", {"block-size": 16}, "block-size 16", {"block-size": 64}),
        ("v0.20.1", V4, "l40s", FP8, "no attention backend", {"gpu": "h200"}),
        ("v0.27.1", KIMI, "b200", {"moe-backend": "deep_gemm"}, "nvfp4 experts", {"model": R1}),
        ("v0.36.0", R1, "h200", {"moe-backend": "flashinfer_trtllm"}, "on h200", {"gpu": "gb300"}),
        ("v0.27.1", V4, "b200", FP8 | STAGES | DSPARK, "gives the draft", {"tag": "v0.30.0"}),
        ("v0.27.1", QWEN, "h200", MTP, "no draft class", {"model": R1}),
        ("v0.35.0", R1, "b200", {"use-replayssm": True}, "ReplaySSM", {"model": "Qwen/Qwen3.5-27B"}),
        ("v0.36.0", R1, "b200", {"moe-backend": "tritn"}, "does not take", {"moe-backend": "Deep-Gemm"}),
        ("v0.27.1", R1, "b200", {"max-num-seqs": 0}, "at least 1", {"max-num-seqs": 1}),
        ("v0.35.0", R1, "b200", {"limit-mm-per-prompt": "image=0"}, "JSON", {"limit-mm-per-prompt": "{}"}),
    ],
)
def test_what_vllm_lacks_is_an_error_and_its_near_miss_is_not(tmp_path, tag, model, gpu, args, words, mend):
    (finding,) = reported(tmp_path, tag, model, gpu, args)
    assert finding["severity"] == "error"
    assert words in finding["message"]

    job = {"tag": tag, "model": model, "gpu": gpu}
    mended = args | {key: value for key, value in mend.items() if key not in job}
    assert reported(tmp_path, **{key: mend.get(key, value) for key, value in job.items()}, args=mended) == []


@pytest.mark.parametrize(
    ("model", "gpu", "args", "words"),
    [
        (R1, "b200", {"attention-backend": "fa3"}, "no kernels for b200"),
        (R1, "b200", {"decode-attention-backend": "trtllm_mha"}, "latent attention"),
        ("nvidia/NVIDIA-Nemotron-3-Super-120B-A12B-FP8", "b200", {}, ""),
        (V4, "b200", {"attention-backend": "fa3"}, ""),
        (R1, "b200", {"speculative-algorithm": "MTP"}, "does not take"),
    ],
)
def test_what_sglang_lacks(tmp_path, model, gpu, args, words):
    found = reported(tmp_path, "v0.5.23", model, gpu, args, "sglang")
    assert [words in finding["message"] for finding in found] == ([True] if words else [])


def test_the_fix_names_the_flag_that_the_recipe_has(tmp_path):
    (finding,) = reported(tmp_path, "v0.5.23", R1, "b200", {"attention-backend": "fa3"}, "sglang")
    assert finding["fix"].startswith("delete attention-backend,")


def test_deepseek_v4_passes_over_a_backend_that_is_not_its_own(tmp_path):
    assert reported(tmp_path, "v0.35.0", V4, "h200", FP8 | {"attention-backend": "FLASHINFER_MLA"}) == []


def test_a_value_that_builds_from_source_have_is_refused_only_by_a_release(tmp_path):
    args = FP8 | {"moe-backend": "deep_gemm_amxf4_mega_moe"}
    assert reported(tmp_path, "day-zero", V4, "b200", args) == []
    assert [finding["severity"] for finding in reported(tmp_path, "v0.36.0", V4, "b200", args)] == ["error"]


def test_an_unregistered_architecture_is_a_warning_that_names_the_releases(tmp_path):
    (finding,) = reported(tmp_path, "v0.22.1", M3, "b200", {})
    assert (finding["severity"], "0.24.0" in finding["fix"]) == ("warning", True)
    assert reported(tmp_path, "v0.22.1", M3, "b200", {"model-impl": "transformers"}) == []
    assert reported(tmp_path, "day-zero", M3, "b200", {}) == []


@pytest.mark.parametrize(
    ("tag", "model", "gpu", "severities"),
    [
        ("day-zero", R1, "h200", ["warning"]),
        ("v9.0.0", R1, "h200", ["warning"]),
        ("v0.35.0", "acme/unknown", "h200", ["warning"]),
        ("v0.35.0", R1, "unheard-of", []),
    ],
)
def test_what_is_not_known_lowers_or_drops_the_finding(tmp_path, tag, model, gpu, severities):
    found = reported(tmp_path, tag, model, gpu, {"attention-backend": "CUTLASS_MLA"})
    assert [finding["severity"] for finding in found] == severities


def test_an_older_table_of_a_shipped_release_keeps_that_releases_declarations(tmp_path):
    name = "vllm-0.27.1.json.gz"
    stored = json.loads(gzip.decompress(encode(Catalog().release("vllm", "0.27.1")))) | {"version": 2}
    del stored["declared"]
    (tmp_path / "catalog").mkdir()
    (tmp_path / "catalog" / name).write_bytes(gzip.compress(json.dumps(stored).encode()))
    (finding,) = reported(tmp_path, "v0.27.1", R1, "h200", {"attention-backend": "CUTLASS_MLA"})
    assert finding["severity"] == "error"
