"""What it takes to add a bound key or an edition, tried on a copy of the package, and what guards both."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from infx_recipes.compile.bind.ownership import TABLE
from infx_recipes.files.read.schema import schema
from infx_recipes.model.edition import editions
from infx_recipes.model.fields import FIELDS, ROLE_BLOCKS, WORKER_FIELDS
from support import REPOSITORY, edit, errors, project

SECOND = {"fragments/telemetry-native.yaml": "telemetry: {enabled: true}"}
NEW_KEY = [
    (
        "schemas/master.schema.json",
        '"cpu-power": {',
        '"warmup": {"$ref": "#/$defs/positive"},\n"cpu-power": {',
    ),
    ("model/fields.py", "\nFIELDS = (\n", '\nFIELDS = (\nRowField("warmup", "positive", since=2),\n'),
    (
        "compile/bind/ownership.py",
        "\nTABLE = (\n",
        '\nTABLE = (\n_env("WARMUP", KINDS, KINDS, lambda binding: binding.text("warmup"), "it", "warmup",'
        " since=2),\n",
    ),
]
BIND_EACH = """
import json, sys
from pathlib import Path
from infx_recipes import CompileError, Project

def outcome(root):
    project = Project.open(root)
    (point,) = project.points()
    job, launched = project.bind(point), project.bind_environment(point.environment())
    job.write_job(root / "job")
    texts = [path.read_text().replace(str(root), "") for path in sorted((root / "job").iterdir())]
    return {
        "lines": [line for text in texts for line in text.splitlines() if not line.startswith("#")],
        "fingerprints": [job.fingerprint, launched.fingerprint],
        "bound": [each.recipe["benchmark"]["env"].get("WARMUP") for each in (job, launched)],
    }

results = {}
for root in Path(sys.argv[1]).iterdir():
    try:
        results[root.name] = outcome(root)
    except CompileError as error:
        results[root.name] = error.diagnostics[0].message
print(json.dumps(results))
"""


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    """What a package with one more bound key, and a third edition like the second, makes of some projects."""
    top = tmp_path_factory.mktemp("changed")
    package = top / "infx_recipes"
    shutil.copytree(REPOSITORY / "compiler", package, ignore=shutil.ignore_patterns("*.gz"))
    shutil.copytree(REPOSITORY / "schemas", package / "schemas")
    for file, old, new in NEW_KEY:
        edit(package / file, old, new)
    data = package / "data/editions.yaml"
    data.write_text(data.read_text() + "3:" + data.read_text().partition("\n2:")[2])
    for edition, warmup in ((1, 5), (2, 5), (2, 6), (3, 5)):
        root, row = top / f"projects/{edition}-{warmup}", {"gpus-per-worker": 8, "warmup": warmup}
        project(root, row=row, settings={"edition": edition}, files=SECOND)
    command = [sys.executable, "-c", BIND_EACH, top / "projects"]
    run = subprocess.run(command, cwd=top, env=os.environ | {"PYTHONPATH": str(top)}, capture_output=True)
    assert run.returncode == 0, run.stderr.decode()
    return json.loads(run.stdout)


def test_key_added_in_three_files_is_bound_fingerprinted_and_read_from_the_environment(outcomes):
    five, six = outcomes["2-5"], outcomes["2-6"]
    assert (five["bound"], six["bound"]) == (["5", "5"], ["6", "6"])
    assert five["fingerprints"][0] == five["fingerprints"][1] != six["fingerprints"][0]


def test_field_of_a_later_edition_is_refused_in_an_earlier_one(outcomes):
    assert outcomes["1-5"] == "edition 1 has no warmup"


def test_edition_that_copies_another_binds_and_launches_the_same(outcomes):
    assert outcomes["3-5"] == outcomes["2-5"]


def test_unknown_edition_is_refused(tmp_path):
    (error,) = errors(project(tmp_path, settings={"edition": 99}))
    assert (error.file, error.message) == ("infx.yaml", "there is no edition 99")


def test_every_field_of_the_masters_schema_is_in_the_table():
    def properties(*parts):
        return {name for part in parts for name in schema(f"master#/$defs/{part}")["properties"]}

    stated = properties("entry", "single-fixed", "single-agentic", "multi-fixed", "multi-agentic")
    for nodes in ("single-node", "multi-node"):
        scenarios = schema(f"master#/$defs/{nodes}")["properties"]
        stated |= {*scenarios["fixed-seq-len"]["items"]["properties"]}
        stated |= {*scenarios["agentic-coding"]["items"]["properties"]}
    assert stated - {field.name for field in FIELDS} == {
        *("scenarios", "search-space", "multinode", "worker", "num-nodes", "srt-recipe-dir"),
        *("conc-list", "conc-start", "conc-end", "dram-utilization"),
    }
    assert properties("role", "worker") == {field.name for field in WORKER_FIELDS}


def test_what_is_measured_travels_in_a_variable():
    stranded = [field.name for field in FIELDS + WORKER_FIELDS if field.measured and field.variable is None]
    assert stranded == [*ROLE_BLOCKS, "scenario-type"]


def test_field_behind_a_bound_key_is_fingerprinted():
    measured = {field.name for field in FIELDS if field.measured}
    assert {owned.field for owned in TABLE if owned.field} - measured == {"conc", "require-power"}


def test_editions_share_fingerprints_only_if_they_bind_alike():
    ways = {}
    for edition in editions().values():
        facts = {name: value for name, value in vars(edition).items() if name not in ("number", "marked_by")}
        way = facts, [edition.has(entry) for entry in (*TABLE, *FIELDS, *WORKER_FIELDS)]
        assert ways.setdefault(edition.fingerprinted_as, way) == way


def test_no_code_compares_an_edition_with_a_number():
    comparison = re.compile(r"edition(\.number|_number)? *(==|!=|<=?|>=?|in) *[(\[]?[0-9]")
    sources = (REPOSITORY / "compiler").rglob("*.py")
    assert [path.name for path in sources if comparison.search(path.read_text("utf-8"))] == []
