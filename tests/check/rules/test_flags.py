"""Flags and variables against the image that a row pins."""

import argparse
import json
import random

import pytest

from infx_recipes.catalog.flags.parser import objection
from infx_recipes.catalog.flags.store import Catalog
from support import CORPUS, RECIPE, findings, infx, needs_corpus, project

RULES = ("engine-flag", "deprecated-flag", "engine-variable")
NIGHTLY = "lmsysorg/sglang:nightly-dev-cu13-20260707-b4155233"
OUT_OF_WINDOW = "SGLANG_OPT_UNIFIED_CACHE_FREE_OUT_OF_WINDOW_SLOTS"
WORKER = {"worker": {}}


def release(number):
    return f"lmsysorg/sglang:v{number}-cu130"


def checked(root, image, args=None, env=None, *, engine="sglang", dynamo=False, recipe=None, options=()):
    """Each finding of the three rules, as (severity, message and fix)."""
    frontend = {} if dynamo else {"frontend": {"type": engine}}
    speculation = {"spec-decoding": "mtp"} if "speculative-config" in (args or {}) else {}
    project(
        root,
        entry={"image": image, "framework": f"dynamo-{engine}" if dynamo else engine},
        row=(WORKER if dynamo else {}) | speculation,
        recipe={"engine": engine, "roles": {"agg": {"args": args or {}, "env": env or {}}}}
        | frontend
        | (recipe or {}),
    )
    assert infx(root, "generate", "--output-dir", "out").code == 0
    found = [each for each in findings(root, *options) if each["rule"] in RULES]
    return [(each["severity"], f"{each['message']} | {each['fix']}") for each in found]


def severities(*arguments, **options):
    return [severity for severity, _ in checked(*arguments, **options)]


def gaps(root):
    report = json.loads(infx(root, "check", "--format", "json").out)
    return [
        each["reason"].partition(", so only")[0]
        for each in report["not-checked"]
        if each["rule"] == "engine-flag"
    ]


def test_a_flag_newer_than_the_release_is_an_error_that_names_its_releases(tmp_path):
    ((severity, text),) = checked(tmp_path, release("0.5.13"), {"cuda-graph-max-bs-decode": 64})
    assert severity == "error"
    assert "cuda-graph-max-bs-decode is not a flag of SGLang 0.5.13" in text
    assert "releases that take it: 0.5.14 to " in text
    (found,) = findings(tmp_path, rule="engine-flag")
    assert found["file"] == RECIPE
    assert "cuda-graph-max-bs-decode" in (tmp_path / RECIPE).read_text().splitlines()[found["line"] - 1]


def test_the_same_flag_is_no_typo_on_the_nightly_that_has_it(tmp_path):
    assert checked(tmp_path, NIGHTLY, {"cuda-graph-max-bs-decode": 64}, {OUT_OF_WINDOW: "1"}) == []
    assert gaps(tmp_path) == []


def test_a_split_flag_names_both_replacements(tmp_path):
    ((severity, text),) = checked(tmp_path, release("0.5.20"), {"cuda-graph-max-bs": 64})
    assert severity == "error"
    assert "ambiguous prefix of cuda-graph-max-bs-decode, cuda-graph-max-bs-prefill" in text


@pytest.mark.parametrize(
    ("number", "args", "advice"),
    [
        ("1.0.1", {"disable-cuda-graph": True}, "use --disable-decode-cuda-graph"),
        ("0.5.20", {"nsa-decode-backend": "trtllm"}, "it became --dsa-decode-backend"),
        ("1.0.1", {"tool-call-parser": "qwen25"}, "use qwen"),
        ("0.5.15", {"mem-fraction-statik": 0.8}, "did you mean mem-fraction-static?"),
        ("0.5.15", {"reasoning-parser": "deepseek_r1"}, "did you mean deepseek-r1?"),
        ("1.0.1", {"cuda-graph-backend-prefill": "tc_piecewise"}, "does not take"),
        ("0.5.15", {"pp": 1}, "ambiguous prefix"),
        ("0.5.15", {"attention-backend": "flashinfra"}, "did you mean flashinfer?"),
        ("0.5.15", {"trust-remote-code": "true"}, "takes no value"),
        ("0.5.15", {"page-size": True}, "takes one value"),
        ("0.5.15", {"page-size": [1, 2]}, "takes one value"),
        ("0.5.15", {"page-size": 1.5}, "takes an integer"),
        ("0.5.15", {"cuda-graph-bs-decode": []}, "takes one or more values"),
        ("0.5.15", {"no-trust-remote-code": True}, "is not a flag"),
        ("0.5.15", {"dyn-reasoning-parser": "x"}, "is not a flag"),
    ],
)
def test_what_a_release_refuses_is_an_error_with_advice(tmp_path, number, args, advice):
    ((severity, text),) = checked(tmp_path, release(number), args)
    assert severity == "error"
    assert advice in text


@pytest.mark.parametrize(
    "args",
    [
        {"speculative-algo": "EAGLE"},
        {"mem_fraction_static": "0.8"},
        {"no-such-flag": False},
        {"chunked-prefill-size": -1, "page-size": "64"},
        {"cuda-graph-bs-decode": [1, 2, 4]},
        {"reasoning-parser": "deepseek-r1", "load-format": "gms"},
        {"model-path": True},
    ],
)
def test_accepted_spellings_raise_no_alarm(tmp_path, args):
    assert checked(tmp_path, release("0.5.15"), args, dynamo=True) == []


def test_a_null_key_never_reaches_the_parser(tmp_path):
    project(tmp_path)
    with (tmp_path / RECIPE).open("a") as recipe:
        recipe.write("      no-such-flag:\n")
    assert infx(tmp_path, "generate", "--output-dir", "out").code == 0
    assert findings(tmp_path, rule="engine-flag") == []


def test_a_deprecated_flag_is_a_note(tmp_path):
    assert checked(tmp_path, release("0.5.19"), {"cuda-graph-max-bs": 64}) == [
        (
            "note",
            "cuda-graph-max-bs is deprecated in SGLang 0.5.19 | "
            "write cuda-graph-max-bs-decode; infx check --fix-deprecated does that",
        )
    ]


def test_a_nightly_warns_only_of_what_all_three_releases_refuse(tmp_path):
    assert severities(tmp_path, NIGHTLY, {"no-such-flag": 1, "page-size": True}) == ["warning", "warning"]


def test_a_nightly_may_have_a_flag_that_only_the_second_release_after_it_has(tmp_path):
    image = "lmsysorg/sglang:nightly-dev-cu13-20260724-433429b1"
    assert checked(tmp_path, image, {"mamba-max-states-per-path": 2}) == []
    assert severities(tmp_path, release("0.5.16"), {"mamba-max-states-per-path": 2}) == ["error"]


def test_an_unmapped_image_is_warned_of_what_every_release_refuses(tmp_path):
    args = {"no-such-flag": 1, "page-size": "big", "cuda-graph-max-bs": 64}
    found = checked(tmp_path, "lmsysorg/sglang:deepseek-v4-hopper", args, {"SGLANG_NO_SUCH": "1"})
    assert sorted((severity, text.split()[0]) for severity, text in found) == [
        ("note", "SGLANG_NO_SUCH"),
        ("warning", "no-such-flag"),
        ("warning", "page-size"),
    ]
    assert gaps(tmp_path) == ["the image's name gives no release or date"]


@pytest.mark.parametrize(
    ("image", "args", "expected"),
    [
        (release("0.5.7"), {"no-such-flag": 1, "cuda-graph-max-bs": 64}, ["warning"]),
        (release("1.0.2"), {"cuda-graph-max-bs": 64}, ["warning"]),
        ("lmsysorg/sglang:nightly-dev-20990101-abcdef12", {"disable-cuda-graph": True}, ["warning"]),
        ("lmsysorg/sglang:nightly-dev-20261110-abcdef12", {"cuda-graph-max-bs": 64}, ["warning"]),
        ("lmsysorg/sglang:nightly-dev-20250101-abcdef12", {"cuda-graph-max-bs": 64}, []),
        ("nvcr.io/nvidia/ai-dynamo/sglang-runtime:1.6.1", {"cuda-graph-max-bs": 64}, ["warning"]),
        ("nvcr.io/nvidia/ai-dynamo/sglang-runtime:1.2.1-cuda13", {"cuda-graph-max-bs": 64}, []),
    ],
)
def test_an_image_without_a_table_is_judged_by_the_releases_that_it_may_hold(tmp_path, image, args, expected):
    assert severities(tmp_path, image, args) == expected


def test_a_release_without_a_table_is_listed_as_not_checked(tmp_path):
    checked(tmp_path, release("0.5.7"))
    assert gaps(tmp_path) == ["there is no table for SGLang 0.5.7"]


def test_a_setup_script_lowers_errors_to_warnings(tmp_path):
    found = severities(tmp_path, release("0.5.15"), {"no-such-flag": 1}, recipe={"setup_script": "patch.sh"})
    assert found == ["warning"]


def test_a_bump_can_be_previewed(tmp_path):
    arguments = (tmp_path, release("0.5.13"), {"cuda-graph-max-bs": 64})
    assert severities(*arguments) == []
    assert severities(*arguments, options=("--image", release("0.5.20"))) == ["error"]


@pytest.mark.parametrize("image", ["vllm/vllm-openai:v0.27.1", "nvcr.io/nvidia/tensorrt-llm/release:1.2.1"])
def test_previewing_an_engine_that_no_point_runs_is_an_error(tmp_path, image):
    run = infx(project(tmp_path), "check", "--image", image)
    assert (run.code, "no selected job runs" in run.out) == (1, True)


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ({"max-num-seqs": "abc"}, ["error"]),
        ({"max-num-seqs": 1.5}, ["error"]),
        ({"max-num-seqs": "8k"}, ["error"]),
        ({"block-size": "auto"}, ["error"]),
        ({"dtype": "bf16"}, ["error"]),
        ({"gpu-memory-utilization": "90%"}, ["error"]),
        ({"max-model-len": "auto", "max-num-batched-tokens": "25.6k", "max-num-seqs": "None"}, []),
        ({"max-model-len": -1, "gpu-memory-utilization": "0.9"}, []),
    ],
)
def test_only_some_vllm_numbers_take_a_size_suffix(tmp_path, args, expected):
    assert severities(tmp_path, "vllm/vllm-openai:v0.27.1", args, engine="vllm") == expected


def test_a_role_with_its_own_container_is_judged_by_it(tmp_path):
    role = {"container": release("0.5.20"), "args": {"cuda-graph-max-bs": 64}}
    recipe = {"roles": {"agg": role}}
    assert severities(tmp_path, release("0.5.13"), dynamo=True, recipe=recipe) == ["error"]


def test_dynamo_takes_its_own_flags_first(tmp_path):
    args = {"dyn-tool-call-parser": "x", "request-plane": "tcp"}
    assert checked(tmp_path, release("0.5.15"), args, dynamo=True) == []
    args |= {"connector": "nixl", "disaggregation-mode": "decode"}
    assert checked(tmp_path, "vllm/vllm-openai:v0.25.1", args, engine="vllm", dynamo=True) == []


def test_vllm_negations_dotted_keys_and_size_suffixes(tmp_path):
    args = {
        "no-enable-prefix-caching": True,
        "compilation_config.cudagraph_mode": "FULL",
        "max-model-len": "128k",
        "moe-backend": "Flashinfer-Cutlass",
        "enable-auto-tool-choice": True,
    }
    assert checked(tmp_path, "vllm/vllm-openai:v0.25.1", args, engine="vllm") == []
    args = {"compilation-konfig.mode": 3, "kv-cache-dtype": "fp9"}
    assert severities(tmp_path, "vllm/vllm-openai:v0.25.1", args, engine="vllm") == ["error", "error"]


def test_a_vllm_server_flag_under_dynamo_is_a_warning(tmp_path):
    args = {"enable-auto-tool-choice": True}
    ((severity, text),) = checked(tmp_path, "vllm/vllm-openai:v0.27.1", args, engine="vllm", dynamo=True)
    assert (severity, "HTTP server" in text) == ("warning", True)


def test_a_variable_that_only_later_releases_read_is_a_warning(tmp_path):
    ((severity, text),) = checked(tmp_path, release("0.5.13"), env={OUT_OF_WINDOW: "1"})
    assert severity == "warning"
    assert "not read by SGLang 0.5.13; releases that name it: 0.5.14 to " in text


@pytest.mark.parametrize(
    ("image", "name", "expected"),
    [
        (release("0.5.15"), "SGLANG_ENABLE_FLASHINFER_GEMM", ["warning"]),
        (NIGHTLY, "SGLANG_ENABLE_FLASHINFER_GEMM", ["note"]),
        (release("0.5.15"), "SGLANG_NO_SUCH", ["note"]),
        (NIGHTLY, "SGLANG_NO_SUCH", ["note"]),
        (release("0.5.15"), "SGLANG_HEALTH_CHECK_TIMEOUT", []),
        (release("0.5.15"), "NCCL_ANYTHING", []),
        (release("0.5.15"), "VLLM_ANYTHING", []),
        (release("0.5.23"), "SGL_ENABLE_JIT_DEEPGEMM", []),
        (release("1.0.1"), "SGL_ENABLE_JIT_DEEPGEMM", ["error"]),
        (release("1.0.1"), "SGLANG_ENABLE_CP_V2", ["error"]),
    ],
)
def test_variables_by_release(tmp_path, image, name, expected):
    assert severities(tmp_path, image, env={name: "1"}) == expected


def test_the_job_wide_environment_reaches_the_engine_too(tmp_path):
    recipe = {"environment": {OUT_OF_WINDOW: "1"}}
    assert severities(tmp_path, release("0.5.13"), recipe=recipe) == ["warning"]


@pytest.mark.parametrize(
    ("engine", "image", "kind", "releases"),
    [
        ("sglang", "lmsysorg/sglang:v0.5.8.post1-cu130-runtime", "exact", ["0.5.8.post1"]),
        ("sglang", "docker.io#lmsysorg/sglang:v0.5.14-cu130@sha256:5027", "exact", ["0.5.14"]),
        ("sglang", "mirror:5000/lmsysorg/sglang:v0.5.12-rocm720-mi35x", "exact", ["0.5.12"]),
        ("vllm", "vllm/vllm-openai:v0.20.1-ubuntu2404", "exact", ["0.20.1"]),
        ("sglang", NIGHTLY, "nightly", ["0.5.14", "0.5.15", "0.5.16"]),
        (
            "sglang",
            "lmsysorg/sglang-rocm:v0.5.16-rocm720-mi35x-20260730",
            "nightly",
            ["0.5.16", "0.5.17", "0.5.18"],
        ),
        ("sglang", "lmsysorg/sglang:v0.5.15-my-branch", "unmapped", []),
        ("sglang", "nvcr.io/nvidia/ai-dynamo/sglang-runtime:v1.0.1", "unmapped", []),
        ("sglang", "/images/sglang.sqsh", "unmapped", []),
        ("vllm", "vllm/vllm-openai:vllm-x86_64-cu13-0.25.1-7a33ba9", "unmapped", []),
        ("vllm", "vllm/vllm-openai:nightly-3ee2df30337a301164c46ae444b76ee67e71c106", "unmapped", []),
        ("vllm", "lmsysorg/sglang:v0.5.15", "unmapped", []),
        ("trtllm", "nvcr.io/nvidia/tensorrt-llm/release:1.3.0rc24", "missing", []),
    ],
)
def test_what_an_image_name_proves(engine, image, kind, releases):
    match = Catalog().match(engine, image)
    assert (match.kind, [table.release for table in match.tables]) == (kind, releases)


class RaisingParser(argparse.ArgumentParser):
    def error(self, message):
        raise ValueError(message)


def test_verdicts_agree_with_argparse():
    (table,) = Catalog().match("sglang", release("0.5.15")).tables
    parser = RaisingParser(add_help=False)
    for name, flag in table.flags.items():
        if flag["values"] == "0":
            parser.add_argument(f"--{name}", action="store_true")
        else:
            count = None if flag["values"] == "1" else flag["values"]
            convert = {"int": int, "float": float}.get(flag.get("type"), str)
            choices = [convert(each) for each in flag.get("choices", [])] or None
            parser.add_argument(f"--{name}", nargs=count, type=convert, choices=choices)
    rng = random.Random(5)
    for name in rng.sample(sorted(table.flags), 300):
        key = name[: len(name) - rng.choice([0, 0, 1, 4]) or None]
        value = rng.choice([True, 3, 0.5, "auto", "", [1, 2], *table.flags[name].get("choices", [])])
        words = [] if value is True else value if isinstance(value, list) else [value]
        try:
            accepted = bool(parser.parse_args([f"--{key}", *map(str, words)]))
        except ValueError:
            accepted = False
        found = objection(table, key, value)
        assert accepted == (found is None or found.kind == "deprecated"), (key, value)


@needs_corpus
def test_the_only_flag_fault_of_the_current_corpus_is_the_known_one():
    found = findings(CORPUS / "current", rule="engine-flag")
    assert {each["message"].partition(",")[0] for each in found} == {
        "cuda-graph-max-bs is not a flag of SGLang 0.5.20"
    }


def vllm(root, number, args):
    return checked(root, f"vllm/vllm-openai:{number}", args, engine="vllm")


def test_vllm_pairs_enable_with_disable_from_0_33(tmp_path):
    args = {"disable-prefix-caching": True, "enable-custom-all-reduce": True}
    assert vllm(tmp_path, "v0.33.0", args) == []
    found = vllm(tmp_path, "v0.32.0", args)
    assert [severity for severity, text in found if "take it: 0.33.0 to" in text] == ["error", "error"]


def test_a_misspelt_switch_is_not_corrected_to_its_opposite(tmp_path):
    ((_, text),) = vllm(tmp_path, "v0.32.0", {"disable-prefix-cachng": True})
    assert "did you mean no-enable-prefix-caching?" in text


@pytest.mark.parametrize(
    ("other", "message"), [("enable-prefix-caching", "both on"), ("no-enable-prefix-caching", "one flag")]
)
def test_a_switch_beside_its_pair_is_a_duplicate(tmp_path, other, message):
    vllm(tmp_path, "v0.35.0", {"disable-prefix-caching": True, other: True})
    assert [message in each["message"] for each in findings(tmp_path, rule="duplicate-flag")] == [True]


@pytest.mark.parametrize(
    ("flag", "value", "message"),
    [
        ("compilation-config", {"cudagraph_mod": "FULL"}, "did you mean cudagraph_mode?"),
        ("compilation-config", {"cudagraph_mode": "FULL_DECODE"}, "did you mean FULL_DECODE_ONLY?"),
        (
            "compilation-config",
            {"pass_config": {"fuse": True}},
            "not a key of compilation-config.pass_config",
        ),
        ("attention-config", {"backend": "FLASH"}, 'attention-config.backend does not take "FLASH"'),
        ("kv-transfer-config", {"kv_role": "both"}, "did you mean kv_both?"),
        ("speculative-config", {"num_speculative_tokens": "many"}, "takes an integer"),
    ],
)
def test_what_a_json_flags_class_refuses(tmp_path, flag, value, message):
    ((severity, text),) = vllm(tmp_path, "v0.27.1", {flag: json.dumps(value)})
    assert (severity, message in text) == ("error", True)
    assert [severity for severity, _ in vllm(tmp_path, "kimi-k3", {flag: json.dumps(value)})] == ["warning"]


def test_what_a_json_flags_class_takes(tmp_path):
    args = {
        "compilation-config": '{"mode": 3, "cudagraph_mode": "full", "max_cudagraph_capture_size": 1k}',
        "attention-config": '{"backend": "auto"}',
        "kv-transfer-config": '{"kv_role": "kv_both", "kv_connector_extra_config": {"any": 1}}',
        "speculative-config": '{"method": "mtp", "num-speculative-tokens": "3"}',
        "hf-overrides": '{"any": 1}',
    }
    assert vllm(tmp_path, "v0.27.1", args) == []


def test_a_dotted_key_loses_its_underscores_to_srtctl(tmp_path):
    vllm(tmp_path, "v0.27.1", {"compilation-config.cudagraph_mode": "FULL", "compilation-config.mode": 3})
    (found,) = findings(tmp_path, rule="dotted-flag")
    assert "cudagraph-mode is not a key of compilation-config" in found["message"]


TOOLS = {"enable-auto-tool-choice": True}


@pytest.mark.parametrize(
    ("tag", "args", "expected"),
    [
        ("v0.27.1", {"attention-backend": "flashinfer", "reasoning-parser": "qwen3"}, []),
        ("v0.27.1", {"attention-backend": "FLASH_ATTENTION"}, ["error"]),
        ("kimi-k3", {"attention-backend": "FLASH_ATTENTION"}, ["warning"]),
        ("v0.35.0", {"kv-cache-dtype": "fp8_e4m"}, ["error"]),
        ("v0.27.1", {"reasoning-parser": "qwen"}, ["error"]),
        ("v0.27.1", {"reasoning-parser": "house", "reasoning-parser-plugin": "/house.py"}, []),
        ("new-model", {"reasoning-parser": "new_model"}, []),
        ("v0.27.1", TOOLS | {"tool-call-parser": "qwen3coder"}, ["error"]),
        ("v0.27.1", {"tool-call-parser": "qwen3coder"}, []),
    ],
)
def test_values_that_vllm_looks_up_after_parsing(tmp_path, tag, args, expected):
    assert severities(tmp_path, f"vllm/vllm-openai:{tag}", args, engine="vllm") == expected
