"""The exact output of each kind of error."""

import pytest

from support import MASTER, RECIPE, edit, findings, infx, project

BUNDLE = """
    schema: 2
    base:
      name: demo
      resources: {}
      roles:
        agg: {nodes: 1, workers: 1, gpus: 8, args: {tp-size: 8}}
    override_small:
      roles: {agg: {gpus: 4, args: {tp-size: 4}}}
    zip_override_conc:
      benchmark: {env: {CONC: ["8", "16"]}}
"""


def bundle(row, extra=""):
    return {"row": row, "files": {RECIPE: BUNDLE + extra}}


def fragments(**texts):
    return {
        "recipe": {"fragments": list(texts)},
        "files": {f"fragments/{k}.yaml": v for k, v in texts.items()},
    }


CASES = {
    "pin": {"row": {"conc-list": [1, 2, 4]}, "recipe": {"model": {"container": "lmsysorg/sglang:v0.5.8"}}},
    "missing recipe": {"row": {"srt-recipe": "recipie.yaml"}},
    "missing variant": bundle({"worker": {}, "srt-recipe": "recipe.yaml:override_smal"}),
    "zip index": bundle({"worker": {}, "srt-recipe": "recipe.yaml:zip_override_conc[2]"}),
    "no selector": bundle({"worker": {}}),
    "no variant agrees": bundle({}),
    "several variants agree": bundle({"conc-list": [8]}, "    override_any: {}\n"),
    "zip lengths": bundle({}, "      name: [a, b, c]\n"),
    "config file": {"row": {"worker": {"additional-settings": ["CONFIG_FILE=recipes/demo/a.yaml"]}}},
    "malformed recipe": {"files": {RECIPE: "name: demo\nroles: [a, b\nengine: sglang\n"}},
    "tab": {"files": {RECIPE: "roles:\n\tagg: {}\n"}},
    "empty file": {"files": {RECIPE: "# to do\n"}},
    "unquoted time": fragments(a="slurm:\n  time_limit: 4:00:00\n"),
    "unquoted key": fragments(a="environment:\n  on: x\n"),
    "empty section": {"recipe": {"fragments": ["a"]}, "files": {"fragments/a.yaml": "benchmark:\n"}},
    "misspelt field": {
        "row": {"conc-list": None, "Conc-List": [4]},
        "entry": {"model-prefix": None, "model_prefix": "x"},
    },
    "misspelt recipe key": {"recipe": {"frontend": {"enable_multiple_frontend": False}}},
    "srtctl": {"recipe": {"frontend": {"enable_multiple_frontends": True}}},
    "conflict": fragments(a="health_check: {max_attempts: 1}", b="health_check: {max_attempts: 2}"),
    "cycle": fragments(a="fragments: [b]", b="fragments: [a]"),
    "missing fragment": {
        "recipe": {"fragments": ["engines/sglnag"]},
        "files": {"fragments/engines/sglang.yaml": "{}"},
    },
    "missing lane": {"files": {"fragments/fixed-sequence-single.yaml": None}},
    "expression": {"recipe": {"environment": {"N": "${{ point.cnoc }}"}}},
    "power refused": {
        "row": {"worker": {}, "power": True},
        "cluster": {"lanes": [{"time-limit": "1:00:00"}]},
    },
    "no exporter port": {
        "row": {"worker": {}, "power": True},
        "files": {"clusters/lab.yaml": "{gpus-per-node: 8, lanes: [{power: [{}]}]}"},
    },
    "unknown cluster": {"row": {"worker": {}, "kv-offloading": "none"}, "entry": {"runner": "cluster:lob"}},
    "unimplemented field": {"row": {"cpu-power": True}},
    "settings": {"settings": {"allow_keys": []}},
    "repeated key": fragments(a="setup_script: a.sh\nsetup_script: b.sh\n"),
    "own launcher": {
        "entry": {"framework": "llmd-vllm", "srt-recipe-dir": None},
        "row": {"worker": {}, "srt-recipe": None},
    },
}


@pytest.mark.parametrize("name", CASES)
def test_generate(tmp_path, snapshot, name):
    assert str(infx(project(tmp_path, **CASES[name]), "generate")) == snapshot


@pytest.mark.parametrize(
    "command",
    [
        "generate --config-key dmeo",
        "bind dmeo/8k1k --output-dir job",
        "bind demo/8k1k-tp8-c4 --output-dir job",
        "bind demo/8k1k-tp8-c4 --output-dir job --set model.path=x",
        "generate --output-dir recipes",
        "-C fragments generate",
        "explain demo/8k1k-tp8-c4 tensor-parallel-size",
        "rule bound-keys",
    ],
)
def test_command(tmp_path, snapshot, command):
    project(tmp_path, files={"clusters/lab.yaml": "gpus-per-node: 8"})
    assert str(infx(tmp_path, *command.split())).replace(str(tmp_path), "ROOT") == snapshot


@pytest.mark.parametrize(
    "command", ["bind --output-dir job", "diff", "diff . . --require-changelog", "matrix --env"]
)
def test_wrong_usage_exits_with_2(tmp_path, command):
    run = infx(project(tmp_path), *command.split())
    assert (run.code, run.out, run.err.startswith("Usage:")) == (2, "", True)


def test_repeated_config_key(tmp_path, snapshot):
    master = project(tmp_path) / MASTER
    master.write_text(master.read_text() * 2)
    assert str(infx(tmp_path, "generate")) == snapshot


def test_all_faults_are_reported_in_one_run(tmp_path):
    project(tmp_path, recipe={"model": {"path": "x"}, "slurm": {"acount": "x"}}, row={"conc-list": [1, 2]})
    (tmp_path / "recipes/b-master.yaml").write_text((tmp_path / MASTER).read_text().replace("demo:", "b:", 1))
    edit(tmp_path / "recipes/b-master.yaml", "tp: 8", "tp: x")
    run = infx(tmp_path, "generate")
    assert (run.code, run.out, run.err.count("error["), "3 errors." in run.err) == (1, "", 3, True)


@pytest.mark.parametrize(
    ("label", "advice"), [("lab", "did you mean cluster:lab?"), ("b200-multinode", "choose from b200")]
)
def test_advice_for_an_unknown_label_keeps_to_its_gpu(tmp_path, label, advice):
    project(tmp_path, entry={"runner": label}, cluster={"labels": ["h200-multinode", "b200"]})
    assert [each["fix"] for each in findings(tmp_path, rule="runner-label")] == [advice]
