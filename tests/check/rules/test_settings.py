"""Settings and records that can never apply, and their neighbours that can."""

import pytest

from support import MASTER, RECIPE, findings, project, write

FOOTPRINT = {"engine": "sglang", "gpu": "h200", "tp": 8, "image": "a/b:1", "free-gib": 130, "weights-gib": 1}
WAIVER = {"rule": "gpu-count", "reason": "known"}
CURVE = {"fragments/acceptance/mine.yaml": "demo: {thinking_on: {3: 2.5}}"}
SPECULATING = {
    "row": {"kv-offloading": "none", "spec-decoding": "mtp"},
    "recipe": {"roles": {"agg": {"args": {"speculative-algorithm": "EAGLE", "speculative-num-steps": 3}}}},
}
PLAIN = """
name: one
model: {path: weights, container: engine, precision: fp8}
resources: {gpu_type: h200, gpus_per_node: 8, agg_nodes: 1, agg_workers: 1}
"""


def bind(key="environment.A", **rule):
    return {"key": key, **({} if "remove" in rule else {"value": "x"}), **rule}


def unused(root, *options):
    return [each["message"] for each in findings(root, *options, rule="unused-setting")]


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("bind", [bind(when={"model-prefix": ["dmeo"]})], "no job gets this rule"),
        ("bind", [bind(), bind(when={"agentic": True})], "an earlier rule wins"),
        ("bind", [bind("roles.decode.env.A")], "none of its jobs has that role"),
        ("bind", [bind("roles.*.args.page-sise", remove=True)], "none of its jobs has that key"),
        ("curves", [{"curve": "mine"}, {"method": ["EAGLE"], "curve": "x"}], "chooses no job's curve"),
        ("installers", {"a.sh": {"field": "router", "name": "a"}}, "edition 1 gives no installer"),
        ("waivers", [WAIVER | {"config-key": "dmeo*"}], "no config key matches"),
        ("waivers", [WAIVER | {"file": "recipe.yaml"}], "no file matches"),
        ("footprints", [FOOTPRINT | {"model": "acme/Dmeo"}], "no job runs"),
        ("allow-keys", ["services[0].quota"], "has no list index"),
        ("allow-values", {"frontend.type": []}, "lists no value"),
    ],
    ids=lambda part: part if isinstance(part, str) else "",
)
def test_setting_that_reaches_nothing_is_an_error(tmp_path, name, value, words):
    project(tmp_path, settings={"curves": [{"curve": "mine"}], name: value}, files=CURVE, **SPECULATING)
    (finding,) = findings(tmp_path, rule="unused-setting")
    assert (finding["severity"], finding["file"], words in finding["message"]) == ("error", "infx.yaml", True)


def test_settings_for_an_entry_that_is_not_selected_are_left_alone(tmp_path):
    settings = {
        "bind": [bind(when={"model-prefix": ["demo"], "eval-only": True})],
        "curves": [{"model-prefix": ["demo"], "curve": "mine"}, {"curve": None}],
        "waivers": [WAIVER | {"config-key": "demo", "file": RECIPE}],
        "footprints": [FOOTPRINT | {"model": "acme/demo"}],
    }
    project(tmp_path, settings=settings, files=CURVE, **SPECULATING)
    other = (
        (tmp_path / MASTER).read_text().replace("demo:", "other:").replace("prefix: demo", "prefix: other")
    )
    write(tmp_path, {"recipes/other-master.yaml": other.replace("acme/Demo", "acme/Other")})
    for options in ([], ["--config-key", "other"], ["--config-file", "recipes/other-master.yaml"]):
        assert unused(tmp_path, *options) == []


def test_settings_for_rows_in_a_project_without_a_master(tmp_path):
    settings = "bind: [{key: environment.A, value: x}]\nrules: {gpu-count: off, moving-image: off}\n"
    write(tmp_path, {"one.yaml": PLAIN, "infx.yaml": settings})
    assert [message.split()[0] for message in unused(tmp_path)] == ["bind", "gpu-count"]


@pytest.mark.parametrize(("file", "count"), [("acme--demo.yaml", 0), ("acme/Demo.yaml", 1), ("demo.yml", 1)])
def test_model_record_under_another_name_is_an_error(tmp_path, file, count):
    project(tmp_path, files={f"catalog/models/{file}": "{version: 1, name: acme/Demo}"})
    fixes = [each["fix"] for each in findings(tmp_path, rule="unread-record")]
    assert fixes == ["move it to catalog/models/acme--demo.yaml"] * count
