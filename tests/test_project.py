"""The library's `check`, `diff` and `explain`, and a project under unsaved edits."""

import gc

import pytest

from infx_recipes import Project
from infx_recipes.catalog.flags.store import Catalog
from infx_recipes.catalog.flags.table import encode
from infx_recipes.compile.workspace import open_folder
from infx_recipes.files.read.files import Edited
from support import MASTER, RECIPE, commit, edit, infx, project

POINT = "demo/8k1k-tp8-c4"


def test_check_leaves_out_what_the_baseline_records(tmp_path):
    project(tmp_path, recipe={"roles": {"agg": {"args": {"no-such-flag": 1}}}})
    report = Project.open(tmp_path).check()
    assert (report.failed, report.points, report.diagnostics[0].rule) == (True, 1, "engine-flag")
    infx(tmp_path, "check", "--update-baseline")
    assert not Project.open(tmp_path).check().failed
    assert Project.open(tmp_path).check(baseline=False).failed


def test_diff_names_what_changed(tmp_path):
    edit(commit(project(tmp_path)) / MASTER, "v0.5.15", "v0.5.16")
    comparison = Project.open(tmp_path).diff("HEAD")
    assert (comparison.changed, comparison.added, comparison.removed) == ([POINT], [], [])
    assert comparison.missing_from_changelog == comparison.as_json()["missing-from-changelog"] == ["demo"]


def test_explain_is_what_the_command_prints(tmp_path):
    explanation = Project.open(project(tmp_path)).explain(POINT, "model.container")
    assert f"{explanation}\n" == infx(tmp_path, "explain", POINT, "model.container").out


def test_broken_file_still_reaches_its_points(tmp_path):
    project(tmp_path, recipe={"fragments": ["tuning"]}, files={"fragments/tuning.yaml": "a: ["})
    for file in (RECIPE, "fragments/tuning.yaml"):
        run = infx(tmp_path, "graph", file)
        assert (run.code, run.out) == (1, f"{POINT}\n")


def test_unsaved_edits_keep_the_projects_tables_and_list_new_files(tmp_path):
    (project(tmp_path) / "catalog").mkdir()
    (tmp_path / "catalog/sglang-0.5.15.json.gz").write_bytes(encode(Catalog().release("sglang", "0.5.15")))
    saved = open_folder(tmp_path)[1]
    edited = saved.revised(Edited(saved.files, {"clusters/new.yaml": b"gpus-per-node: 4"}))
    assert edited.catalog.own_names == {"sglang-0.5.15.json.gz"}
    assert edited.clusters.ids == ["lab", "new"]


def test_checkout_stays_strict_after_a_fix(tmp_path):
    schema = '{"type": "object", "properties": {"name": {}}, "additionalProperties": false}'
    files = {"srt/docs/schema/recipe.schema.json": schema}
    project(tmp_path, settings={"srtctl": {"checkout": "srt"}}, files=files)
    assert [infx(tmp_path, "check", *option).code for option in ([], ["--fix"])] == [1, 1]


@pytest.mark.parametrize("was_enabled", [True, False])
def test_check_leaves_the_garbage_collector_as_it_was(tmp_path, was_enabled):
    def interrupted(points):
        raise KeyboardInterrupt

    project(tmp_path)
    try:
        gc.enable() if was_enabled else gc.disable()
        with pytest.raises(KeyboardInterrupt):
            Project.open(tmp_path).check(progress=interrupted)
        assert gc.isenabled() == was_enabled
    finally:
        gc.enable()
