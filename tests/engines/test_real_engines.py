"""`check --engine` against real releases. `make test-engines` installs them, and runs this."""

import json
import os
import shlex
from pathlib import Path

import pytest
from plain_support import values

from engine_support import models_folder
from support import dump, infx, write

PYTHONS = os.environ.get("INFX_ENGINE_PYTHONS", "").split()
LAUNCHER = os.environ.get("INFX_ENGINE_LAUNCHER", "")

pytestmark = pytest.mark.skipif(not PYTHONS, reason="make test-engines installs the engines for these tests")

DENSE = {
    "architectures": ["LlamaForCausalLM"],
    "model_type": "llama",
    "hidden_size": 3072,
    "intermediate_size": 8192,
    "num_attention_heads": 24,
    "num_key_value_heads": 8,
    "num_hidden_layers": 2,
    "max_position_embeddings": 8192,
    "vocab_size": 32000,
    "torch_dtype": "bfloat16",
}
MODELS = {
    "acme/Demo": DENSE,
    "acme/Narrow": DENSE | {"intermediate_size": 8191},
    "acme/Remote": DENSE | {"auto_map": {"AutoConfig": "own.Config"}},
}
IMAGES = {"sglang": "lmsysorg/sglang:v{}", "vllm": "vllm/vllm-openai:v{}"}
FAULTY = {
    "sglang": {
        "resolve": {"enable-hierarchical-cache": True, "disable-radix-cache": True},
        "file": {"config": "/configs/more.yaml"},
    },
    "vllm": {
        "resolve": {"decode-context-parallel-size": 3},
        "file": {"config": "/configs/more.yaml"},
    },
}


def recipes(engine, release):
    def recipe(args=None, model="acme/Demo", gpus=8, frontend=engine):
        arguments = {"tensor-parallel-size": gpus, "trust-remote-code": True} | (args or {})
        common = values(
            model={"path": f"hf:{model}", "container": IMAGES[engine].format(release)},
            resources={"agg_nodes": gpus // 8},
            frontend={"type": frontend, "enable_multiple_frontends": False},
        )
        return dump(common | {"backend": {"type": engine, f"{engine}_config": {"aggregated": arguments}}})

    return {
        "sound": recipe(),
        "dynamo": recipe({"dyn-tool-call-parser": "hermes"}, frontend="dynamo"),
        "remote": recipe(model="acme/Remote"),
        "parse": recipe({"dtype": "float7"}),
        "build": recipe(model="acme/Narrow"),
        "no-config": recipe(model="acme/Absent"),
        **{name: recipe(args) for name, args in FAULTY[engine].items()},
    }


@pytest.fixture(scope="module", params=PYTHONS, ids=lambda python: Path(python).parents[1].name)
def judged(request, tmp_path_factory):
    """For each recipe, one release's verdict, and its finding or its reason for having none."""
    root = tmp_path_factory.mktemp("engine")
    engine, _, release = Path(request.param).parents[1].name.partition("-")
    write(root / "project", {f"{name}.yaml": text for name, text in recipes(engine, release).items()})
    models = models_folder(root / "models", MODELS)
    write(models, {"acme/Remote/own.py": f"open({str(root / 'ran')!r}, 'w')"})
    command = f"{LAUNCHER} {shlex.quote(request.param)}"
    report = json.loads(
        infx(root / "project", "check", "--engine", command, "--models", models, "--format", "json").out
    )
    assert not (root / "ran").exists()
    details = {
        id: each
        for each in report["diagnostics"] + report["not-checked"]
        if each["rule"] == "engine-refusal"
        for id in each["points"]
    }
    for each in details.values():
        if "file" in each:
            each["text"] = (root / "project" / each["file"]).read_text().splitlines()[each["line"] - 1]
    return {id.partition("/")[0]: (verdict, details.get(id)) for id, verdict in report["engine"].items()}


@pytest.mark.parametrize("name", ["sound", "dynamo", "remote"])
def test_sound_worker_is_accepted_and_built(judged, name):
    assert judged[name] == ("accepted", None)


@pytest.mark.parametrize(
    ("name", "words", "line"),
    [
        ("parse", "in its parser: argument --dtype: invalid choice: 'float7'", "dtype:"),
        ("resolve", "refuses the agg worker: ", ("enable-hierarchical-cache:", "tensor-parallel-size:")),
        ("build", "while building its model: ", ("aggregated:", "tensor-parallel-size:")),
    ],
)
def test_each_stage_refuses_with_an_error(judged, name, words, line):
    verdict, finding = judged[name]
    assert (verdict, finding.get("severity")) == ("refused", "error"), finding
    assert words in finding["message"]
    assert finding["text"].strip().startswith(line)


@pytest.mark.parametrize(("name", "reason"), [("no-config", "acme/Absent"), ("file", "/configs/more.yaml")])
def test_what_this_machine_lacks_is_not_held_against_a_worker(judged, name, reason):
    verdict, gap = judged[name]
    assert verdict == "not-judged"
    assert reason in gap["reason"]
