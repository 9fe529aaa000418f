"""Parallel sizes and lengths against a model's record."""

import json
import shutil

import pytest

from support import CORPUS, findings, infx, needs_corpus, project, write

R1 = "deepseek-ai/DeepSeek-R1"
V4 = "deepseek-ai/DeepSeek-V4-Pro"
M25 = "MiniMaxAI/MiniMax-M2.5"
QWEN = "Qwen/Qwen3-32B-FP8"
SGLANG = "lmsysorg/sglang:v0.5.17"
VLLM = "vllm/vllm-openai:v0.27.1"
NEW_VLLM = "vllm/vllm-openai:v0.35.0"
TRT = "nvcr.io/nvidia/tensorrt-llm/release:1.3.0rc24"
VLLM_34 = "vllm/vllm-openai:v0.34.0"
EP = {"enable-expert-parallel": True}
YARN = {"rope_type": "yarn", "factor": 4, "original_max_position_embeddings": 32768}


def outcomes(root, model, image, tp, args=None, *, gpu="h200", recipe=None, scenario=None):
    """The findings and gaps of both rules, as text. Upper-case names in `args` are variables."""
    engine = "sglang" if "sglang" in image else "vllm" if "vllm" in image else "trtllm"
    env = {name: value for name, value in (args or {}).items() if name.isupper()}
    flags = {name: value for name, value in (args or {}).items() if name not in env}
    size = "tensor_parallel_size" if engine == "trtllm" else "tensor-parallel-size"
    project(
        root,
        entry={"model": model, "image": image, "framework": "dynamo-" + engine.replace("trtllm", "trt")},
        scenario=scenario,
        row={"worker": {}},
        cluster={"gpu": gpu},
        recipe={"engine": engine, "roles": {"agg": {"args": {size: tp} | flags, "env": env}}}
        | (recipe or {}),
    )
    report = json.loads(infx(root, "check", "--format", "json").out)
    assert "memory-floor" in {each["rule"] for each in report["not-checked"] + report["diagnostics"]} or (
        engine == "trtllm"
    ), "the recipe must compile"
    rules = ("model-shape", "model-context")
    texts = [
        f"{e['severity']}: {e['message']}; {e['fix']}" for e in report["diagnostics"] if e["rule"] in rules
    ]
    return texts + [f"not checked: {gap['reason']}" for gap in report["not-checked"] if gap["rule"] in rules]


@pytest.mark.parametrize(
    ("model", "image", "tp", "args", "words"),
    [
        ("meta-llama/Llama-3.1-8B", VLLM, 3, {}, "heads; make TP 1, 2, 4, 8, 16 or 32"),
        ("Qwen/Qwen3.5-397B-A17B", SGLANG, 32, {}, "16 linear-attention key heads"),
        ("Qwen/Qwen3.5-27B", NEW_VLLM, 12, {}, "16 linear-attention key heads; make TP 1, 2, 4 or 8"),
        (M25, VLLM, 6, EP, "has 8 KV heads"),
        ("nvidia/Kimi-K2.5-NVFP4", SGLANG, 24, {"dp-size": 2, "enable-dp-attention": True}, "over 12 ranks"),
        (QWEN, VLLM, 8, {"decode-context-parallel-size": 2}, "8 KV heads for TP 8; make it 1"),
        (R1, SGLANG, 24, {"dp-size": 24, "enable-dp-attention": True, "moe-dense-tp-size": 1,
                          "moe-a2a-backend": "deepep"}, "or make ep-num-redundant-experts 8"),
        (R1, SGLANG, 8, {"ep-size": 8, "ep-num-redundant-experts": "4"}, "and the 4 of ep-num-redundant"),
        (R1, VLLM, 1, EP | {"data-parallel-size": 12, "enable-eplb": True}, "among 12 expert-parallel"),
        (R1, VLLM, 8, EP | {"enable-eplb": True, "eplb-config": '{"num_redundant_experts": 4}'}, "the 4 of"),
        (R1, VLLM_34, 8, EP | {"enable-eplb": True, "eplb-config.num_redundant_experts": 4}, "the 4 of"),
        (R1, VLLM, 8, EP | {"enable-eplb": True, "eplb-config.num_redundant_experts": 4}, "the 4 of"),
        (M25, VLLM, 8, {}, "1536 columns of each routed expert"),
        (M25, VLLM, 1, {"data-parallel-size": 8}, "data-parallel-size 8 cuts"),
        (M25, SGLANG, 8, {}, "make TP 2 or 4, and give each worker the GPUs for it; or use expert"),
        (V4, NEW_VLLM, 16, EP, "3072 columns of the shared expert"),
        (V4, SGLANG, 16, {}, "3072 columns of the shared expert"),
        (R1, SGLANG, 32, {"moe-a2a-backend": "deepep"}, "18432 columns of each dense layer"),
        (QWEN, SGLANG, 1, {"pp-size": 65}, "more stages than the 64 layers"),
        (R1, VLLM, 8, {"pipeline-parallel-size": 2, "VLLM_PP_LAYER_PARTITION": "30,30"}, "add up to 61"),
        (R1, SGLANG, 8, {"pp-size": 2, "SGLANG_PP_LAYER_PARTITION": "20,20,21"}, "list 2 numbers"),
        (QWEN, SGLANG, 8, {"context-length": 40961}, "is 40960 tokens"),
        (QWEN, VLLM, 8, {"max-model-len": "41k", "VLLM_ALLOW_LONG_MAX_MODEL_LEN": "0"}, "is 40960 tokens"),
        (R1, VLLM, 8, {"max-model-len": 163841, "hf-overrides": '{"other": 1}'}, "is 163840 tokens"),
        ("meta-llama/Llama-3.1-8B", SGLANG, 8, {"context-length": 131073}, "is 131072 tokens"),
        (QWEN, NEW_VLLM, 8, {"max-model-len": 131072, "hf-overrides": json.dumps({"rope_parameters": YARN})},
         "is 40960 tokens"),
        (QWEN, SGLANG, 8, {"context-length": 131072,
                           "json-model-override-args": json.dumps({"rope_scaling": YARN})},
         "is 40960 tokens"),
    ],
)  # fmt: skip
def test_what_the_engine_refuses_is_an_error(tmp_path, model, image, tp, args, words):
    (text,) = outcomes(tmp_path, model, image, tp, args)
    assert text.startswith("error: ")
    assert words in text


@pytest.mark.parametrize(
    ("model", "image", "tp", "args"),
    [
        (R1, VLLM_34, 1, EP | {"data-parallel-size": 12, "enable-eplb": True}),
        ("Qwen/Qwen3.5-397B-A17B", VLLM, 16, {}),  # KV heads are copied
        ("Qwen/Qwen3.5-397B-A17B", VLLM, 8, {"decode-context-parallel-size": 4}),
        (R1, VLLM, 8, {"decode-context-parallel-size": 8}),
        (R1, TRT, 12, {"enable_attention_dp": True}),
        (R1, SGLANG, 24, {"dp-size": 24, "enable-dp-attention": True, "moe-dense-tp-size": 1,
                          "moe-a2a-backend": "deepep", "ep-num-redundant-experts": 32}),
        (R1, VLLM, 1, EP | {"data-parallel-size": 12}),  # experts are split unevenly
        (M25, VLLM, 8, EP),
        (M25, NEW_VLLM, 8, {}),  # scales are refined
        (M25, SGLANG, 8, {"ep-size": 2}),
        (M25, SGLANG, 8, {"moe-runner-backend": "flashinfer_trtllm"}),  # shards are padded
        ("nvidia/MiniMax-M2.5-NVFP4", VLLM, 8, {}),
        (V4, VLLM, 16, EP | {"data-parallel-size": 2}),
        (V4, VLLM, 16, EP | {"moe-backend": "deep_gemm_mega_moe"}),
        (V4, SGLANG, 16, {"SGLANG_SHARED_EXPERT_TP1": "1"}),
        (V4, SGLANG, 16, {"moe-a2a-backend": "deepep"}),
        (R1, SGLANG, 8, {"pp-size": 4}),  # layers are split unevenly
        (R1, VLLM, 8, {"pipeline-parallel-size": 2, "VLLM_PP_LAYER_PARTITION": "31,30"}),
        (QWEN, VLLM, 8, {"max-model-len": "40K"}),
        (QWEN, VLLM, 8, {"max-model-len": "auto"}),
        (QWEN, SGLANG, 8, {"context-length": 65536, "SGLANG_ALLOW_OVERWRITE_LONGER_CONTEXT_LEN": "1"}),
        (QWEN, VLLM, 8, {"max-model-len": 131072, "hf-overrides": json.dumps({"rope_parameters": YARN})}),
        (QWEN, "acme/vllm:dev", 8,
         {"max-model-len": 131072, "hf-overrides": json.dumps({"rope_scaling": YARN})}),
        (QWEN, SGLANG, 8, {"context-length": 65536,
                           "json-model-override-args": '{"max_position_embeddings": 65536}'}),
        (QWEN, TRT, 8, {"max_seq_len": 65536}),
    ],
)  # fmt: skip
def test_what_the_engine_pads_copies_or_allows_passes(tmp_path, model, image, tp, args):
    assert outcomes(tmp_path, model, image, tp, args) == []


@pytest.mark.parametrize(
    ("model", "image", "tp", "args", "gpu", "words"),
    [
        ("acme/Demo", VLLM, 3, {}, "h200", "no record"),
        (R1, VLLM, 3, {"hf-overrides": '{"num_attention_heads": 96}'}, "h200", "hf-overrides may change"),
        (R1, SGLANG, 3, {"json-model-override-args": "{oops"}, "h200", "may change"),
        (R1, SGLANG, 3, {"enable-prefill-cp": True}, "h200", "chooses parallel sizes"),
        (M25, VLLM, 8, {}, "mi355x", "may pad"),
        (M25, SGLANG, 8, {}, "b200", "may pad"),
        (M25, "acme/vllm:dev", 8, {}, "h200", "may pad"),
        ("zai-org/GLM-5.1-FP8", VLLM, 8, {"max-model-len": 999999}, "h200", "context is not known"),
        (QWEN, SGLANG, 8, {"context-length": 65536}, "mi355x", "may set SGLANG_ALLOW"),
    ],
)
def test_what_is_uncertain_is_counted_as_not_checked(tmp_path, model, image, tp, args, gpu, words):
    (text,) = outcomes(tmp_path, model, image, tp, args, gpu=gpu)
    assert text.startswith("not checked: ")
    assert words in text


@pytest.mark.parametrize(
    ("image", "recipe"), [("acme/vllm:dev", None), (TRT, None), (VLLM, {"setup_script": "patch.sh"})]
)
def test_a_build_that_may_differ_gets_a_warning(tmp_path, image, recipe):
    (text,) = outcomes(tmp_path, "nvidia/Kimi-K2.5-NVFP4", image, 12, recipe=recipe)
    assert text.startswith("warning: ")


def test_with_no_limit_stated_requests_must_fit_the_model(tmp_path):
    assert outcomes(tmp_path, QWEN, VLLM, 8, scenario={"isl": 39936, "osl": 1024}) == []
    (text,) = outcomes(tmp_path, QWEN, VLLM, 8, scenario={"isl": 40000, "osl": 1024})
    assert text.startswith("error: a request has 41024 tokens")


@needs_corpus
@pytest.mark.parametrize(
    "name", ["heads-llama3-tp3", "experts-dsr1-ep56", "fp8-block-dsv4-tp16", "fp8-block-minimax-tp8"]
)
def test_reported_crashes_are_foreseen_and_their_repairs_pass(tmp_path, name):
    folder = CORPUS / "startup" / name
    case = json.loads((folder / "case.json").read_text())
    messages = {}
    for side in ("bad", "good"):
        root = shutil.copytree(folder / side, tmp_path / side, copy_function=shutil.copyfile)
        assert infx(root, "catalog", "model", case["model"], "--from", folder / "model").code == 0
        messages[side] = [each["message"] for each in findings(root) if each["severity"] != "note"]
    assert any(word in message for word in case["words"] for message in messages["bad"])
    assert messages["good"] == []


def test_no_shard_may_cut_an_awq_group(tmp_path):
    record = "{version: 1, name: a/b, dense-width: 640, quantization: int4, block: 128, blocked: [dense]}"
    write(tmp_path, {"catalog/models/a--b.yaml": record})
    (text,) = outcomes(tmp_path, "a/b", VLLM, 2, {"quantization": "awq_marlin"})
    assert "not whole AWQ groups of 128; make TP 1 or 5" in text


@pytest.mark.parametrize(("args", "count"), [({}, 1), ({"enable-dp-attention": True}, 0)])
def test_atom_splits_attention_over_all_of_a_workers_gpus(tmp_path, args, count):
    project(
        tmp_path,
        entry={"model": QWEN, "image": "rocm/atom:latest", "framework": "atom"},
        row={"tp": 6, "dp-attn": bool(args)},
        recipe={
            "engine": "atom",
            "frontend": {"type": "atomesh"},
            "roles": {"agg": {"gpus": 6, "args": {"tensor-parallel-size": None} | args}},
        },
    )
    assert infx(tmp_path, "generate", "--output-dir", "out").code == 0
    messages = [finding["message"] for finding in findings(tmp_path, rule="model-shape")]
    assert messages == [f"TP 6 splits attention over 6 ranks, but {QWEN} has 64 attention heads"] * count
