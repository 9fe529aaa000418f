"""Dynamo's and the routers' flags, against the version that a recipe runs."""

import pytest

from support import findings, project

RUNTIME = "nvcr.io/nvidia/ai-dynamo/vllm-runtime"


def checked(root, *, version=None, frontend=None, args=None, image="vllm/vllm-openai:v0.27.1", dynamo=None):
    """Each finding about a flag, as (severity, message and fix)."""
    recipe = {
        "engine": "vllm",
        "dynamo": dynamo or ({"source": {"pypi": version}} if version else {}),
        "frontend": frontend or {},
        "roles": {"agg": {"args": args or {}}},
    }
    project(root, entry={"image": image, "framework": "dynamo-vllm"}, row={"worker": {}}, recipe=recipe)
    found = findings(root)
    assert not [each for each in found if each["severity"] == "error" and not each["rule"].endswith("-flag")]
    return [
        (each["severity"], f"{each['message']} | {each['fix']}")
        for each in found
        if each["rule"].endswith("-flag")
    ]


def severities(root, **options):
    return [severity for severity, _ in checked(root, **options)]


@pytest.mark.parametrize("version", [None, "1.4.2", "1.6.1", "1.5.0.dev20260917"])
def test_a_worker_takes_dynamos_own_flags(tmp_path, version):
    args = {"use-vllm-tokenizer": True, "frontend-decoding": True, "dyn-tool-call-parser": "x"}
    assert checked(tmp_path, version=version, args=args) == []


def test_a_worker_flag_of_another_dynamo_names_its_releases(tmp_path):
    ((severity, text),) = checked(tmp_path, version="1.4.2", args={"router-mode": "kv"})
    assert severity == "error"
    assert "not a flag of the vLLM worker of Dynamo 1.4.2 | Dynamo releases that take it: 1.5.0 to" in text


@pytest.mark.parametrize(
    ("version", "args", "expected"),
    [
        ("1.4.2", {"dyn-tool-call-parsr": "x"}, ["error"]),
        (None, {"dyn-tool-call-parsr": "x"}, ["warning"]),
        ("1.4.2", {"request-plane": "udp"}, ["error"]),
        ("1.4.2", {"tool-call-parser": "x"}, ["error"]),
        (None, {"no-such-flag": 1}, ["error"]),
    ],
)
def test_a_workers_fault_is_an_error_if_the_build_that_refuses_is_known(tmp_path, version, args, expected):
    assert severities(tmp_path, version=version, args=args) == expected


def test_a_server_flag_on_a_worker_warns_on_any_image(tmp_path):
    ((severity, text),) = checked(tmp_path, args={"tool-call-parser": "x"}, image="vllm/vllm-openai:kimi-k3")
    assert (severity, "belongs to the HTTP server of vLLM, which" in text) == ("warning", True)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"version": "1.3.1"}, ["note"]),
        ({"version": "1.4.2"}, ["error"]),
        ({"dynamo": {"source": {"wheel": "1.5.0.dev20260917"}}}, ["warning"]),
        ({"dynamo": {"source": {"wheel": "1.4.0.dev20260730"}}}, ["note"]),
        ({"dynamo": {"source": {"rev": "ba83080ecd31c1ce918559e576d3c5bc9e092ff1"}}}, ["note"]),
        ({"dynamo": {"install": False}, "image": f"{RUNTIME}:1.4.2-cuda13"}, ["error"]),
        ({"dynamo": {"install": False}, "image": f"{RUNTIME}:1.6.0-dev.1"}, ["warning"]),
        ({"version": "1.3.1", "image": f"{RUNTIME}:1.4.2"}, ["note"]),
    ],
)
def test_a_frontend_flag_that_dynamo_removed(tmp_path, options, expected):
    assert severities(tmp_path, frontend={"args": {"router-reset-states": True}}, **options) == expected


def test_the_frontend_takes_the_flags_of_its_chat_processor(tmp_path):
    args = {"tool-call-parser": "x"}
    assert severities(tmp_path, version="1.6.1", frontend={"args": args}) == ["error"]
    assert checked(tmp_path, version="1.6.1", frontend={"args": args | {"dyn-chat-processor": "vllm"}}) == []


def test_srtctl_passes_a_frontends_key_as_written(tmp_path):
    ((severity, text),) = checked(tmp_path, version="1.6.1", frontend={"args": {"router_mode": "kv"}})
    assert (severity, "did you mean router-mode?" in text) == ("error", True)


@pytest.mark.parametrize("engine", ["sglang", "vllm"])
def test_a_router_of_unknown_version_is_judged_by_every_release(tmp_path, engine):
    args = {"policy": "cache-aware", "request-timeout-secs": 60, "no-such-flag": 1}
    recipe = {"engine": engine, "frontend": {"type": f"{engine}-router", "args": args}}
    project(tmp_path, entry={"image": "example/engine:dev", "framework": engine}, recipe=recipe)
    found = findings(tmp_path, rule="frontend-flag")
    assert sorted((each["severity"], each["message"].split()[0]) for each in found) == [
        ("warning", "no-such-flag"),
        ("warning", "policy"),
    ]
