"""`infx catalog`, and what a project's own tables do to `infx check`."""

import gzip
import json
from importlib import import_module
from pathlib import Path

import pytest

from infx_recipes.catalog.flags.shipped import SHIPPED, shipped_tables
from infx_recipes.catalog.flags.store import Catalog
from infx_recipes.catalog.flags.table import Table, decode, encode
from infx_recipes.files.read.files import Folder
from support import findings, infx, project, write

PRIVATE = "registry.example#team/engine:tuned"
SOURCE = {
    "source/sglang/srt/server_args.py": """
        parser.add_argument("--tensor-parallel-size", type=int)
        parser.add_argument("--house-flag", type=int)
    """
}


def with_source(root, image):
    args = {"house-flag": 1, "page-size": 64}
    return project(root, entry={"image": image}, recipe={"roles": {"agg": {"args": args}}}, files=SOURCE)


def flag_faults(root):
    return [(each["severity"], each["message"].split()[0]) for each in findings(root, rule="engine-flag")]


@pytest.mark.parametrize("pin", [PRIVATE, "registry.example/team/engine:tuned", "tuned"])
def test_a_pinned_table_judges_its_image_exactly(tmp_path, pin):
    with_source(tmp_path, PRIVATE + "@sha256:ab")
    assert flag_faults(tmp_path) == [("warning", "house-flag")]
    run = infx(tmp_path, "catalog", "add", "source", "--image", pin)
    assert (run.code, "2 flags" in run.out) == (0, True)
    assert flag_faults(tmp_path) == [("error", "page-size")]


def test_a_table_pinned_to_one_image_says_nothing_of_another(tmp_path):
    with_source(tmp_path, "lmsysorg/sglang:v0.5.15")
    infx(tmp_path, "catalog", "add", "source", "--image", PRIVATE)
    assert flag_faults(tmp_path) == [("error", "house-flag")]


def test_a_projects_table_lies_over_the_shipped_one(tmp_path):
    with_source(tmp_path, "lmsysorg/sglang:v0.5.15")
    assert infx(tmp_path, "catalog", "add", "source", "--release", "0.5.15").code == 0
    assert [path.name for path in (tmp_path / "catalog").iterdir()] == ["sglang-0.5.15.json.gz"]
    assert flag_faults(tmp_path) == [("error", "page-size")]
    listed = json.loads(infx(tmp_path, "catalog", "list", "--format", "json").out)
    assert [(each["flags"], each["from"]) for each in listed if each["release"] == "0.5.15"] == [
        (2, "project")
    ]


def test_laying_a_table_over_a_shipped_one_is_announced_and_moves_no_nightly(tmp_path):
    with_source(tmp_path, PRIVATE)
    assert "replaces the shipped" not in infx(tmp_path, "catalog", "add", "source", "--release", "9.0.0").out
    assert "replaces the shipped" in infx(tmp_path, "catalog", "add", "source", "--release", "0.5.15").out
    match = Catalog(Folder(tmp_path)).match("sglang", "lmsysorg/sglang:nightly-dev-20260707")
    assert [table.release for table in match.tables] == ["0.5.14", "0.5.15", "0.5.16"]


def test_output_dir_needs_no_project(tmp_path):
    write(tmp_path, SOURCE)
    assert infx(tmp_path, "catalog", "add", "source", "--release", "2.0.0", "--output-dir", "out").code == 0
    assert (tmp_path / "out/sglang-2.0.0.json.gz").is_file()


@pytest.mark.parametrize("option", [("--release", "../../x"), ("--image", ""), ("--image", "a b")])
def test_a_malformed_option_is_wrong_usage(tmp_path, option):
    assert infx(with_source(tmp_path, PRIVATE), "catalog", "add", "source", *option).code == 2


def test_a_catalog_folder_that_leads_outside_is_neither_written_nor_read(tmp_path):
    root = with_source(tmp_path / "project", "lmsysorg/sglang:v0.5.15")
    (root / "catalog").symlink_to(write(tmp_path / "outside", {"sglang-0.5.15.json.gz": "x"}))
    assert "outside the project" in infx(root, "catalog", "add", "source", "--release", "0.5.15").err
    assert (tmp_path / "outside/sglang-0.5.15.json.gz").read_text() == "x"
    assert ["outside the project" in each["message"] for each in findings(root, rule="file")] == [True]


@pytest.mark.parametrize(
    "data", [b"", b"not gzip", gzip.compress(b"{"), gzip.compress(b"[" * 200_000)], ids=range(4)
)
def test_a_corrupt_table_fails_check_and_list_by_name(tmp_path, data):
    with_source(tmp_path, "lmsysorg/sglang:v0.5.15")
    (tmp_path / "catalog").mkdir()
    (tmp_path / "catalog/sglang-0.5.15.json.gz").write_bytes(data)
    (found,) = findings(tmp_path, rule="catalog")
    assert (found["severity"], found["file"]) == ("error", "catalog/sglang-0.5.15.json.gz")
    run = infx(tmp_path, "catalog", "list")
    assert (run.code, "the table is corrupt" in run.err, "0.5.14" in run.out) == (1, True, True)


@pytest.mark.parametrize("name", ["cuda-graph-max-bs", "--cuda-graph-max-bs", "cuda_graph_max_bs"])
def test_show_gives_a_flags_history(tmp_path, name):
    lines = [
        " ".join(line.split()) for line in infx(tmp_path, "catalog", "show", "sglang", name).out.splitlines()
    ]
    assert lines[:2] == [
        "0.5.8 to 0.5.13.post1 accepted; takes one value",
        "0.5.14 to 0.5.19 accepted; deprecated for --cuda-graph-max-bs-decode; takes one value",
    ]
    assert "refused: an ambiguous prefix" in lines[2]


def test_show_gives_a_variables_history_and_corrects_a_slip(tmp_path):
    out = infx(tmp_path, "catalog", "show", "vllm", "VLLM_USE_FLASHINFER_MOE_FP4").out
    assert out.splitlines()[0] == "0.20.0 to 0.23.0  named in the source"
    run = infx(tmp_path, "catalog", "show", "sglang", "page-sise")
    assert (run.code, "did you mean page-size?" in run.err) == (1, True)
    assert infx(tmp_path, "catalog", "show", "tilert", "x").code == 2


@pytest.mark.parametrize(
    ("engine", "name", "line"),
    [
        ("dynamo", "router-reset-states", "frontend 0.7.0 to 1.3.1 accepted; takes no value"),
        ("dynamo", "use-vllm-tokenizer", "vllm worker 0.7.0 to 0.7.1 unknown"),
        (
            "vllm",
            "compilation-config.cudagraph_mode",
            "accepted; choices: FULL, FULL_AND_PIECEWISE, FULL_DECODE_ONLY, NONE, PIECEWISE",
        ),
    ],
)
def test_show_knows_dynamos_parsers_and_nested_keys(tmp_path, engine, name, line):
    first = infx(tmp_path, "catalog", "show", engine, name).out.splitlines()[0]
    assert " ".join(first.split()).endswith(line)


def test_the_shipped_tables_are_sound_dated_and_small():
    files = list(SHIPPED.iterdir())
    assert sum(path.stat().st_size for path in files) < 1_000_000
    for shipped in (table for path in files for table in shipped_tables(path.stem).values()):
        table = decode(shipped.file_name, encode(shipped))  # which holds it to the shape of a project's
        assert repr(table.flags) == repr(shipped.flags)
        assert len(table.flags) > 20 and not table.unread
        if table.engine in ("sglang", "vllm"):
            assert table.built and len(table.flags) > 300 and len(table.variables) > 250
    dates = [table.built for table in Catalog().releases("sglang")]
    assert dates == sorted(dates)


def test_a_table_that_is_shipped_loads_as_it_was_made(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "scripts")
    ship = import_module("ship_tables").ship
    earlier = dict(shipped_tables("vllm-router"))
    made = Table("vllm-router", "0.1.13.post1", flags={"a": {"values": "1"}, "host": {"choices": ["b"]}})
    (tmp_path / made.file_name).write_bytes(encode(made))
    ship([tmp_path / made.file_name], tmp_path)
    monkeypatch.setattr("infx_recipes.catalog.flags.shipped.SHIPPED", tmp_path)
    loaded = shipped_tables.__wrapped__("vllm-router")
    assert list(loaded)[2] == made.file_name
    wanted = earlier | {made.file_name: made}
    assert {name: encode(loaded[name]) for name in loaded} == {name: encode(wanted[name]) for name in wanted}
