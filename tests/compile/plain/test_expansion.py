"""A plain project's jobs are those that srtctl makes, under its names."""

import json

import pytest
import yaml
from plain_support import arguments, bundle, matrix, recipe, values

from infx_recipes import CompileError, Project
from support import CORPUS, edit, errors, findings, infx, needs_corpus, write


def recipes(root):
    project = Project.open(root)
    return {point.id: project.bind(point).recipe for point in project.points()}


def args_of(job):
    return job["backend"]["sglang_config"]["aggregated"]


def test_recipe_is_written_back_unchanged_and_nothing_is_a_pin(tmp_path):
    client = {"type": "custom", "command": "run", "env": {"CONC": "4", "ISL": "${{ point.isl }}"}}
    write(tmp_path, {"h200/demo.yaml": recipe(benchmark=client)})
    assert infx(tmp_path, "generate").code == 0
    written = yaml.safe_load((tmp_path / "generated/h200/demo/demo.yaml").read_text())
    assert written == values(benchmark=client)


def test_manifest_and_matrix_say_what_the_recipe_says(tmp_path):
    write(tmp_path, {"a.yaml": recipe(resources={"agg_nodes": 2, "agg_workers": 2})})
    infx(tmp_path, "generate")
    (record,) = json.loads((tmp_path / "generated/manifest.json").read_text())["recipes"]
    assert len(record.pop("fingerprint")) == 64
    assert record == {
        "id": "a/demo",
        "file": "a/demo.yaml",
        "config-key": "a",
        "variant": None,
        "cluster": None,
        "matrix": {
            "name": "demo",
            "srt-recipe": "a.yaml",
            "image": "lmsysorg/sglang:v0.5.15-cu130",
            "model": "acme/Demo",
            "precision": "fp8",
            "isl": 1024,
            "osl": 1024,
            "node-count": 2,
            "conc": [4, 8],
        },
    }


def test_bundle_gives_its_variants_in_srtctls_order_and_not_its_base(tmp_path):
    blocks = {
        "zip_override_page": arguments({"page-size": [1, 64]}),
        "override_b": {"name": "own"},
        "override_a": {},
    }
    write(tmp_path, {"a.yaml": bundle(**blocks)})
    assert [point["name"] for point in matrix(tmp_path)] == ["demo_a", "own", "demo_page_0", "demo_page_1"]
    project = Project.open(tmp_path)
    assert project.bind(project.point("a/demo")).recipe == values()


def test_zip_variant_keeps_the_nulls_that_srtctl_keeps(tmp_path):
    base = values({"page-size": 64})
    args_of(base)["quantization"] = None
    write(tmp_path, {"a.yaml": bundle(base, zip_override_x=arguments({"page-size": [None]}))})
    assert args_of(recipes(tmp_path)["a/demo_x_0"]) == {"tp-size": 8, "quantization": None}
    (finding,) = findings(tmp_path, rule="zip-null")
    assert finding["message"].endswith("aggregated.page-size the base's 64 again")


def test_sweep_fills_in_text_and_whole_lists(tmp_path):
    args = {"tp-size": "{tp}", "note": "c{conc}-{other}"}
    sweep = {"tp": [4, 8], "conc": [[1, 2]]}
    write(
        tmp_path, {"a.yaml": recipe(args, name="n{tp}", benchmark={"concurrencies": "{conc}"}, sweep=sweep)}
    )
    first, second = recipes(tmp_path).values()
    assert [first["name"], second["name"]] == ["n{tp}_tp4_conc[1, 2]", "n{tp}_tp8_conc[1, 2]"]
    assert args_of(first) == {"tp-size": "4", "note": "c1,2-{other}"}
    assert first["benchmark"]["concurrencies"] == [1, 2]
    assert "sweep" not in first


def test_swept_value_may_hold_a_later_placeholder(tmp_path):
    write(tmp_path, {"a.yaml": recipe({"note": "{a}"}, sweep={"a": ["x{b}"], "b": [1, 2]})})
    assert [args_of(job)["note"] for job in recipes(tmp_path).values()] == ["x1", "x2"]


def test_variant_may_bring_its_own_sweep(tmp_path):
    swept = arguments({"page-size": "{page}"}) | {"sweep": {"page": [1, 64]}}
    write(tmp_path, {"a.yaml": bundle(override_x=swept, override_y={})})
    assert list(recipes(tmp_path)) == ["a/demo_x_page1", "a/demo_x_page64", "a/demo_y"]


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ([1], "sweep must be a mapping of names to lists of values"),
        ({"tp": 8}, "sweep.tp must be a list"),
        ({name: list(range(10)) for name in "abcde"}, "the sweep has more than 10,000 combinations"),
        ({f"p{number}": [1] for number in range(101)}, "the sweep has more than 100 parameters"),
    ],
)
def test_malformed_sweep_is_an_error_at_its_line(tmp_path, sweep, message):
    write(tmp_path, {"a.yaml": recipe(sweep=sweep)})
    (error,) = errors(tmp_path)
    assert (error.message, error.file, error.line > 1) == (message, "a.yaml", True)


@pytest.mark.parametrize("text", [recipe(sweep={"tp": []}), bundle()], ids=["empty sweep", "only a base"])
def test_file_that_gives_no_job_is_not_passed_over_in_silence(tmp_path, text):
    write(tmp_path, {"a.yaml": text, "b.yaml": recipe()})
    (finding,) = findings(tmp_path)
    assert (finding["file"], finding["severity"]) == ("a.yaml", "warning")
    assert "runs no job" in finding["message"]


def test_ids_are_distinct_and_safe_whatever_the_names(tmp_path):
    names = {"a": "../../up", "b": "Same", "c": "same", "d": "x" * 300, "e": "x" * 301, "f": "..."}
    blocks = {f"override_{key}": {"name": name} for key, name in names.items()}
    repeats = recipe({"page-size": "{n}"}, sweep={"n": [1, 1]})
    write(tmp_path, {"a.yaml": bundle(**blocks), "a.yml": recipe(), "b.yaml": repeats})
    ids = [point["id"] for point in matrix(tmp_path)]
    assert [id for id in ids if "xxx" not in id] == [
        *("a/up", "a/Same-b", "a/same-c", "a/unnamed"),
        *("a.yml/demo", "b/demo_n1", "b/demo_n1-2"),
    ]
    assert infx(tmp_path, "generate").code == 0
    assert len(list((tmp_path / "generated").rglob("*.yaml"))) == len(ids) == 9


def test_point_is_found_by_its_id_its_reference_or_its_name(tmp_path):
    write(tmp_path, {"a.yaml": bundle(override_x={}, override_y={}), "b.yaml": recipe(name="solo")})
    project = Project.open(tmp_path)
    assert project.point("a.yaml:override_y").id == "a/demo_y"
    assert project.point("b.yaml").id == project.point("solo").id == "b/solo"
    with pytest.raises(CompileError, match=r"(?s)a.yaml gives 2 jobs.*a/demo_x.*a/demo_y"):
        project.point("a.yaml")


def test_point_of_an_earlier_revision_binds_to_the_files_of_this_one(tmp_path):
    write(tmp_path, {"a.yaml": recipe()})
    (point,) = Project.open(tmp_path).points()
    edit(tmp_path / "a.yaml", "tp-size: 8", "tp-size: 4")
    assert args_of(Project.open(tmp_path).bind(point).recipe) == {"tp-size": 4}


def test_fragments_lie_under_a_recipe_and_may_hold_placeholders(tmp_path):
    shared = yaml.safe_dump(arguments({"tp-size": 2, "page-size": "{page}"}))
    write(
        tmp_path,
        {"fragments/tuning.yaml": shared, "a.yaml": recipe(fragments=["tuning"], sweep={"page": [64]})},
    )
    (job,) = recipes(tmp_path).values()
    assert args_of(job) == {"tp-size": 8, "page-size": "64"}
    assert "fragments" not in job


def test_conflicting_fragments_stop_the_job(tmp_path):
    files = {f"fragments/{name}.yaml": f"environment: {{A: {name}}}" for name in ("one", "two")}
    write(tmp_path, files | {"a.yaml": recipe(fragments=["one", "two"])})
    assert [error.rule for error in errors(tmp_path)] == ["fragment-conflict"]


@needs_corpus
def test_real_recipes_have_the_names_and_nodes_that_srtctl_gives():
    nodes = {}
    for point in Project.open(CORPUS / "plain").points():
        nodes.setdefault(point.composition.recipe.file, {})[point.read("name")] = point.read("node-count")
    assert nodes == json.loads((CORPUS / "plain/expected.json").read_text())
