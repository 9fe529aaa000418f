"""Every engine rule reads a worker, and is sure of its image, in one way."""

import pytest

from infx_recipes.catalog.flags.store import Catalog
from infx_recipes.check.refusals.store import vocabulary
from infx_recipes.check.rules.graphs import CONDITIONS
from infx_recipes.check.views.sharding import SHARDING
from infx_recipes.model.values import as_size
from support import dump, findings, write

SGLANG = "lmsysorg/sglang:v0.5.17"
VLLM = "vllm/vllm-openai:v0.27.1"
QWEN = "hf:Qwen/Qwen3-32B-FP8"
V4 = "hf:deepseek-ai/DeepSeek-V4-Pro"
BENCHMARK = {"type": "sa-bench", "isl": 8192, "osl": 1024, "concurrencies": [4]}


def checked(root, rule, args, *, image=SGLANG, model=QWEN, **more):
    engine = "vllm" if "vllm" in image else "sglang"
    recipe = {
        "name": "demo",
        "model": {"path": model, "container": image, "precision": "fp8"},
        "resources": {"gpu_type": "h200", "gpus_per_node": 8, "agg_nodes": 1, "agg_workers": 1},
        "backend": {"type": engine, f"{engine}_config": {"aggregated": {"tensor-parallel-size": 8} | args}},
        "benchmark": BENCHMARK,
    }
    (root / "recipe.yaml").write_text(dump(recipe | more))
    return findings(root, rule=rule)


@pytest.mark.parametrize(
    ("rule", "args"),
    [
        ("attention-ranks", {"dp-size": 3, "enable-dp-attention": True}),
        ("attention-ranks", {"dp-size": 8, "enable-dp-attention": True, "max-running-requests": 4}),
        ("model-shape", {"tensor-parallel-size": 6}),
        ("model-context", {"context-length": 65536}),
        ("startup-refusal", {"ep-size": 3}),
        ("engine-flag", {"no-such-flag": 1}),
    ],
)
def test_a_refusal_is_an_error_only_on_a_known_build_that_no_script_patches(tmp_path, rule, args):
    settings = [{}, {"image": "acme/patched:mine"}, {"setup_script": "patch.sh"}]
    severities = [{each["severity"] for each in checked(tmp_path, rule, args, **one)} for one in settings]
    assert severities == [{"error"}, {"warning"}, {"warning"}]


def test_a_size_is_read_as_the_engines_read_it():
    sizes = [as_size(text) for text in ("8k", "8K", "1.5m", "2G", "8", "k", "8kb")]
    assert sizes == [8000, 8192, 1_500_000, 2**31, None, None, None]


@pytest.mark.parametrize(
    ("rule", "args", "words"),
    [
        ("context-length", {"max-model-len": "8k"}, "max-model-len is 8000"),
        ("model-context", {"max-model-len": "64K"}, "is 40960 tokens"),
    ],
)
def test_a_limit_may_have_a_unit(tmp_path, rule, args, words):
    (found,) = checked(tmp_path, rule, args, image=VLLM)
    assert (found["severity"], words in found["message"]) == ("error", True)


def test_neither_limit_on_length_sends_the_reader_into_the_other(tmp_path):
    long = {"benchmark": BENCHMARK | {"isl": 50000}}
    (too_low,) = checked(tmp_path, "context-length", {"context-length": 40960}, **long)
    (too_high,) = checked(tmp_path, "model-context", {"context-length": 65536}, **long)
    assert too_low["fix"].startswith("shorten the requests")
    assert "lower it to 40960, and shorten the requests" in too_high["fix"]


def test_a_suggested_size_also_holds_the_weights(tmp_path):
    found = checked(tmp_path, "model-shape", {"tensor-parallel-size": 6}, model="hf:deepseek-ai/DeepSeek-R1")
    assert {each["fix"].partition(",")[0] for each in found} == {"make TP 8 or 16"}


@pytest.mark.parametrize(("image", "tokenizer"), [(SGLANG, "SGLangDeepseekV4"), (VLLM, "VLLMDeepseekV4")])
def test_a_model_without_a_chat_template_needs_a_tokenizer(tmp_path, image, tokenizer):
    def advice(args, **benchmark):
        found = checked(
            tmp_path, "chat-template", args, image=image, model=V4, benchmark=BENCHMARK | benchmark
        )
        return [each["fix"] for each in found]

    speculates = {"speculative-algorithm": "EAGLE", "speculative-config": '{"method": "mtp"}'}
    assert [tokenizer in fix for fix in advice({}) + advice(speculates, use_chat_template=False)] == [
        True,
        True,
    ]
    assert advice({}, use_chat_template=False) == advice(speculates, custom_tokenizer="a.B") == []


@pytest.mark.parametrize(
    ("version", "image", "severities"),
    [
        ("0.8.1", SGLANG, ["warning"]),
        ("0.8.1", "lmsysorg/sglang:v0.5.8", []),
        ("1.3.1", SGLANG, []),
        ("1.4.2", "lmsysorg/sglang:nightly-dev-20260910-b4155233", ["warning"]),
        ("1.4.2", "lmsysorg/sglang:v1.2.0", ["warning"]),
        ("0.8.1", "acme/patched:mine", []),
        ("1.6.1", "lmsysorg/sglang:v0.5.9", ["warning"]),
        ("1.6.1", SGLANG, ["note"]),
        ("1.0.2", VLLM, ["warning"]),
    ],
)
def test_dynamo_must_find_what_it_imports_from_the_engine(tmp_path, version, image, severities):
    found = checked(tmp_path, "dynamo-engine", {}, image=image, dynamo={"version": version})
    assert [each["severity"] for each in found] == severities
    for each in found:
        if each["fix"].startswith("install Dynamo"):
            advised = {"version": each["fix"].split()[2].rstrip(",")}
            assert checked(tmp_path, "dynamo-engine", {}, image=image, dynamo=advised) == []


@pytest.mark.parametrize("image", [VLLM, SGLANG])
def test_a_record_with_only_sizes_still_contradicts_another_quantization(tmp_path, image):
    record = {"version": 1, "name": "acme/Old", "architecture": "LlamaForCausalLM", "quantization": "fp8"}
    write(tmp_path, {"catalog/models/acme--old.yaml": dump(record)})
    (found,) = checked(tmp_path, "startup-refusal", {"quantization": "awq"}, image=image, model="hf:acme/Old")
    assert found["message"] == "quantization awq contradicts the checkpoint, whose config says fp8"


@pytest.mark.parametrize("image", [VLLM, "vllm/vllm-openai:v0.36.0"])
@pytest.mark.parametrize("more", [{}, {"no-disable-hybrid-kv-cache-manager": True}])
def test_a_hybrid_model_is_led_to_another_connector_with_its_manager_or_without(tmp_path, more, image):
    args = {"kv-transfer-config": '{"kv_connector": "LMCacheConnectorV1", "kv_role": "kv_both"}'} | more
    (found,) = checked(tmp_path, "startup-refusal", args, image=image, model="hf:Qwen/Qwen3.5-27B")
    assert "use another connector" in found["fix"]
    assert not found["fix"].startswith("delete")


def test_a_fix_does_not_take_away_gpus_that_the_weights_need(tmp_path):
    args = {"tensor-parallel-size": 4, "pp-size": 2, "speculative-algorithm": "EAGLE3"}
    for model, is_offered in ((QWEN, True), ("hf:deepseek-ai/DeepSeek-R1", False)):
        found = checked(tmp_path, "startup-refusal", args, image="lmsysorg/sglang:v0.5.23", model=model)
        (fix,) = [each["fix"] for each in found if "cannot run over pipeline stages" in each["message"]]
        assert ("delete pp-size" in fix) == is_offered


@pytest.mark.parametrize(
    ("engine", "file", "kind", "release"),
    [
        ("sglang", "/images/lmsysorg_sglang_v0.5.20-cu130.sqsh", "exact", "0.5.20"),
        ("sglang", "lmsysorg+sglang+v0.5.8.post1.sqsh", "exact", "0.5.8.post1"),
        ("sglang", "/images/lmsysorg_sglang_v0.5.20_sha256_ab12.sqsh", "exact", "0.5.20"),
        ("sglang", "$IMAGES/sglang-0.5.20-cu130.sqsh", "exact", "0.5.20"),
        ("sglang", "./lmsysorg-sglang-v0.5.20.squashfs", "exact", "0.5.20"),
        ("sglang", "/images/lmsysorg_sglang_nightly-dev-20260910-b4155233.sqsh", "nightly", "0.5.19"),
        ("sglang", "/images/nvcr.io_nvidia_ai-dynamo_sglang-runtime_1.4.2.sqsh", "runtime", "0.5.16"),
        ("vllm", "/images/vllm_vllm-openai_v0.27.1-x86_64.sqsh", "exact", "0.27.1"),
        ("vllm", "/images/vllm-openai-v0.27.1.sqsh", "exact", "0.27.1"),
        ("trtllm", "/images/nvidia+tensorrt-llm+release+1.3.0rc18.sqsh", "missing", "1.3.0rc18"),
        ("sglang", "/images/sglang_v0_5_20.sqsh", "exact", "0.5.20"),
        ("sglang", "/images/SGLang0.5.8_post1.cu130.sqsh", "exact", "0.5.8.post1"),
        ("sglang", "/images/docker.io--lmsysorg--sglang--v0.5.20.sqsh", "exact", "0.5.20"),
        ("sglang", "/images/mirror.example+team+sglang+v0.5.20@sha256+ab12.sqsh", "exact", "0.5.20"),
        ("sglang", "/images/dynamo-sglang-runtime-1.4.2.sqsh", "runtime", "0.5.16"),
        ("vllm", "/images/vllm_vllm_openai_v0.27.1.sqsh", "exact", "0.27.1"),
        ("trtllm", "/images/tensorrt-llm-release-1.3.0rc18.sqsh", "missing", "1.3.0rc18"),
        ("vllm", "/images/rocm_vllm_rocm7.0_vllm_0.27.1.sqsh", "unmapped", None),
        ("sglang", "/images/patched_sglang_v0.5.20.sqsh", "unmapped", None),
        ("sglang", "/images/sglang-v0.5.20-patched.sqsh", "unmapped", None),
        ("sglang", "/images/my-sglang-v0.5.20.sqsh", "unmapped", None),
        ("sglang", "/images/dynamo_sglang_1.0.1.sqsh", "unmapped", None),
        ("sglang", "/images/vllm_vllm-openai_v0.27.1.sqsh", "unmapped", None),
        ("sglang", "/sglang-v0.5.20/image.sqsh", "unmapped", None),
    ],
)
def test_a_squashed_file_is_judged_by_the_image_that_it_is_named_after(engine, file, kind, release):
    match = Catalog().match(engine, file)
    assert (match.kind, release and match.releases[0]) == (kind, release)


def test_the_rules_conditions_are_expressions():
    graphs = CONDITIONS.content
    entries = [
        *graphs.backends,
        *graphs.overrides,
        *(each for causes in graphs.causes.values() for each in causes),
    ]
    texts = [(graphs.engine, text) for text in (graphs.chosen, *(entry.when for entry in entries))]
    for engine, sharding in SHARDING.content.items():
        own = [sharding.experts and sharding.experts.even, sharding.context and sharding.context.tokens]
        texts += [(engine, text) for text in (*own, *sharding.blocks.values()) if text]
    assert all(vocabulary(engine).parse(text).evaluate for engine, text in texts)
