"""Input that multiplies as it is used is refused by name, and YAML is read as strictly as srtctl does."""

import pytest

from infx_recipes.model import limits
from support import dump, findings, project, write

RECIPE = """\
name: one
model: {path: weights, container: engine, precision: fp8}
resources: {gpu_type: h200, gpus_per_node: 8, agg_nodes: 1, agg_workers: 1}
benchmark: {type: sa-bench, isl: 1024, osl: 1024, concurrencies: [4]}
"""


def test_sweep_whose_values_hold_placeholders(tmp_path):
    sweep = {f"p{number}": [f"{{p{number + 1}}}" * 1000] for number in range(5)}
    write(tmp_path, {"one.yaml": RECIPE + dump({"environment": {"A": "{p0}"}, "sweep": sweep})})
    assert ["64 MB" in each["message"] for each in findings(tmp_path, rule="limit")] == [True]


def test_sweep_that_copies_a_large_mapping_for_each_job(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SWEEP_VALUES", 1000)
    environment = {f"V{number}": "x" for number in range(100)} | {"A": "{a}"}
    write(tmp_path, {"one.yaml": RECIPE + dump({"environment": environment, "sweep": {"a": [*range(20)]}})})
    assert ["1,000 values" in each["message"] for each in findings(tmp_path, rule="limit")] == [True]


@pytest.mark.parametrize(
    ("expression", "words"),
    [("9" * 20, "larger than"), ("999999 * " * 230 + "9", "is unknown"), ("1 + " * 20_000 + "1", "65,536")],
    ids=["number", "product", "length"],
)
def test_numbers_in_a_record(tmp_path, expression, words):
    record = {"when": ["--page-size"], "fix": "x", "reason": f"it is {{{expression}}}"}
    record["example"] = {"args": {"page-size": 8}}
    files = {"refusals/r.yaml": dump({"version": 1, "engine": "sglang", "refusals": {"r": record}})}
    project(tmp_path, recipe={"roles": {"agg": {"args": {"page-size": 8}}}}, files=files)
    assert any(words in each["message"] for each in findings(tmp_path))


@pytest.mark.parametrize(
    ("file", "old", "new", "line"),
    [
        ("one.yaml", "name: one", "name: one\t# why", 1),
        ("one.yaml", "name: one", "name:\tone", 1),
        ("one.yaml", "sl: 1024", "sl: &n 1024", 4),
        ("one.yaml", "weights", "weights?", 2),
        ("srtslurm.yaml", "lab", "lab\t", 1),
        ("one.yaml", "name: one", "name: 'one\t' # why?\tR&D R&D", None),
    ],
)
def test_yaml_that_srtctls_parser_refuses(tmp_path, file, old, new, line):
    files = {"one.yaml": RECIPE, "srtslurm.yaml": "cluster: lab\n"}
    write(tmp_path, files | {file: files[file].replace(old, new)})
    found = [
        (each["severity"], each["file"], each["line"]) for each in findings(tmp_path, rule="srtctl-yaml")
    ]
    assert found == ([("error", file, line)] if line else [])
