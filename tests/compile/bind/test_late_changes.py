"""Upstream's routine changes: new framework labels, engines and installers never lose a value in silence."""

import pytest
import yaml

from infx_recipes import Project
from support import bound, errors, findings, project, write

AGENTX = {"kv-offloading": "none", "spec-decoding": "mtp"}
EAGLE = {"speculative-algorithm": "EAGLE", "speculative-num-steps": 3}
CURVE = {"fragments/acceptance/demo_mtp.yaml": "demo: {thinking_on: {3: 2.5}}"}
SECOND = {"fragments/telemetry-native.yaml": "telemetry: {enabled: true}"}
LENGTH = "SGLANG_SIMULATE_ACC_LEN"
DSPARK = {
    "attn-tp-size": 8,
    **dict.fromkeys(["data-parallel-size", "ep-size", "pipeline-parallel-size", "speculative-eagle-topk"], 1),
    "tensor-parallel-size": None,
    "speculative-algorithm": "DSPARK",
    "speculative-num-steps": 3,
    "speculative-num-draft-tokens": 4,
    "sampling-backend": "triton",
    "enable-speculative-sampling": True,
    "speculative-rejection-sample-method": "block",
}


def speculating(root, framework, row=(), role=(), recipe=(), files=CURVE, **parts):
    recipe = {"roles": {"agg": {"args": EAGLE} | dict(role)}} | dict(recipe)
    entry = {"framework": framework}
    return project(root, entry=entry, row=AGENTX | dict(row), recipe=recipe, files=files, **parts)


def agg(root):
    return bound(root).recipe["roles"]["agg"]


def follow(root, fix):
    """Add to infx.yaml what a fix says to."""
    setting = fix.partition("add to infx.yaml: ")[2]
    assert yaml.safe_load(setting)
    write(root, {"infx.yaml": setting})


@pytest.mark.parametrize("row", [{}, {"worker": {}}], ids=["single-node", "multi-node"])
def test_unknown_framework_takes_its_engine_from_the_recipe(tmp_path, row):
    assert agg(speculating(tmp_path, "newrouter", row))["env"][LENGTH] == "2.5"


def test_unknown_framework_that_names_another_engine_is_a_warning(tmp_path):
    (finding,) = findings(speculating(tmp_path, "newrouter-vllm"), rule="framework-label")
    assert finding["severity"] == "warning"


@pytest.mark.parametrize(
    ("framework", "engine", "words"),
    [
        ("dynamo-vllm", "sglang", "the framework is dynamo-vllm"),
        ("newrouter", "mocker", "knows no way to force one"),
        ("tokenspeed", "tokenspeed", "edition 1 forces none"),
    ],
)
def test_job_that_cannot_get_its_golden_length_is_refused_until_the_project_says_so(
    tmp_path, framework, engine, words
):
    (error,) = errors(speculating(tmp_path, framework, {"worker": {}}, recipe={"engine": engine}))
    assert (error.rule, words in error.message) == ("acceptance", True)
    follow(tmp_path, error.fix)
    assert errors(tmp_path) == []


def test_length_of_the_recipe_is_reported_when_replaced_and_never_reaches_an_eval(tmp_path):
    speculating(tmp_path, "sglang", role={"env": {LENGTH: "2.27"}})
    (finding,) = findings(tmp_path, rule="dropped-acceptance")
    assert "2.27 is replaced by the golden 2.5" in finding["message"]
    follow(tmp_path, finding["fix"])
    assert agg(tmp_path)["env"][LENGTH] == "2.27"
    opened = Project.open(tmp_path)
    evaluation = opened.bind_environment(opened.points()[0].environment() | {"EVAL_ONLY": "true"})
    assert LENGTH not in evaluation.to_yaml()


def tokenspeed(root, args=(), row=()):
    select = {"model_prefixes": ["demo"], "method": "dspark", "draft_sample": "probabilistic"}
    files = SECOND | {
        "fragments/acceptance/block.yaml": "demo: {thinking_on: {3: 3.25}}",
        "fragments/acceptance/identities.yaml": yaml.dump(
            {name: {"select": select | {"verify": name}} for name in ("block", "standard")}
        ),
    }
    return speculating(
        root,
        "tokenspeed",
        {"gpus-per-worker": 8} | dict(row),
        {"args": DSPARK | dict(args)},
        {"engine": "tokenspeed", "frontend": {"type": "smg"}},
        files,
        scenario={"dram-utilization": None},
    )


def test_tokenspeed_dspark_gets_its_verifiers_curve_and_keeps_the_verifier_only_in_evals(tmp_path):
    opened = Project.open(tokenspeed(tmp_path))
    environment = opened.points()[0].environment()
    names = ("synthetic-acceptance-length", "sampling-backend", "speculative-rejection-sample-method")
    for is_eval, wanted in (("false", [3.25, "greedy", None]), ("true", [None, "triton", "block"])):
        args = opened.bind_environment(environment | {"EVAL_ONLY": is_eval}).recipe["roles"]["agg"]["args"]
        assert [args.get(name) for name in names] == wanted


@pytest.mark.parametrize(
    ("args", "row", "rules"),
    [
        ({"sampling-backend": "greedy"}, {}, ["acceptance"]),
        ({"speculative-eagle-topk": 2}, {}, ["acceptance"]),
        ({}, {"dcp-size": 8}, ["variant"]),
        ({"decode-context-parallel-size": 8}, {"dcp-size": 8}, []),
    ],
    ids=str,
)
def test_tokenspeed_must_draft_as_its_curve_and_split_context_as_its_row(tmp_path, args, row, rules):
    assert [error.rule for error in errors(tokenspeed(tmp_path, args, row))] == rules


def with_script(root, text, **parts):
    return project(
        root,
        entry={"router": {"name": "new", "version": "1.2"}},
        row={"gpus-per-worker": 8},
        files=SECOND | {"recipes/configs/new.sh": text},
        **{"recipe": {"setup_script": "new.sh"}} | parts,
    )


@pytest.mark.parametrize(
    ("text", "severities"),
    [
        ("pip install new==$ROUTER_VERSION", ["error"]),
        ('ROUTER_VERSION="${ROUTER_VERSION:-1.0}"\npip install new==$ROUTER_VERSION', ["warning"]),
        ("pip install store==${KV_OFFLOAD_BACKEND_VERSION}", ["warning"]),
        ("ROUTER_VERSION=1.0\npip install new==$ROUTER_VERSION", []),
        ("pip install new==$MY_ROUTER_VERSION  # not $ROUTER_VERSION", []),
    ],
)
def test_script_that_reads_a_version_which_it_does_not_get(tmp_path, text, severities):
    found = findings(with_script(tmp_path, text), rule="installer-version")
    assert [each["severity"] for each in found] == severities


def test_fix_for_a_services_script_binds_the_version(tmp_path):
    service = {"name": "router", "command": ["new"], "preamble": "bash /configs/new.sh"}
    with_script(tmp_path, "pip install new==$ROUTER_VERSION", recipe={"services": [service]})
    (finding,) = findings(tmp_path, rule="installer-version")
    follow(tmp_path, finding["fix"])
    assert bound(tmp_path).recipe["services"][0]["env"] == {"ROUTER_VERSION": "1.2"}
    assert [each for each in findings(tmp_path) if each["severity"] == "error"] == []
