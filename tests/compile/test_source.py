"""What rows and plain recipes have in common: keys, selectors, and what did not compile."""

import pytest
import yaml
from plain_support import bundle, checked, recipe

from infx_recipes.compile.build import build_jobs, source_of
from infx_recipes.compile.reach import build_reached
from infx_recipes.compile.source import Unfinished
from infx_recipes.compile.workspace import open_folder
from infx_recipes.model.diagnostics import stoppers_in
from support import MASTER, RECIPE, dump, findings, infx, over, project, write


def opened(root):
    return open_folder(root)[1]


def test_pinned_key_is_an_error_that_stops_no_job(tmp_path):
    build = build_jobs(opened(project(tmp_path, recipe={"model": {"precision": "fp8"}})))
    assert (build.failed, stoppers_in(build.diagnostics), build.unfinished) == (True, [], Unfinished())


def test_build_says_which_selected_entries_lack_jobs(tmp_path):
    entry = yaml.safe_load((project(tmp_path) / MASTER).read_text())["demo"]
    others = {"lost": over(entry, {"srt-recipe-dir": "gone"}), "bad": over(entry, {"image": None})}
    workspace = opened(write(tmp_path, {"recipes/other-master.yaml": dump(others)}))
    unfinished = build_jobs(workspace).unfinished
    assert (len(unfinished.ids), unfinished.unlisted_keys, unfinished.keys) == (1, {"bad"}, {"bad", "lost"})
    assert not unfinished.may_hide_keys
    assert build_jobs(workspace, ["demo", "lost"]).unfinished.keys == {"lost"}
    assert build_reached(workspace, [RECIPE]).unfinished.ids == set()


def test_unreadable_master_may_hide_entries(tmp_path):
    project(tmp_path, files={"recipes/other-master.yaml": "a: ["})
    assert build_jobs(opened(tmp_path), ["demo"]).unfinished == Unfinished(may_hide_keys=True)


def test_build_says_which_plain_files_lack_jobs(tmp_path):
    files = {
        "good.yaml": recipe(),
        "refused.yaml": recipe(resources={"agg_nodes": "many"}),
        "half.yaml": bundle(override_a={}, override_b=[1]),
        "other.yaml": "jobs: {}",
    }
    workspace = opened(write(tmp_path, files))
    assert source_of(workspace).keys() == ["good", "half", "refused"]
    for build in (build_jobs(workspace), build_reached(workspace, list(files))):
        assert (build.unfinished.unlisted_keys, build.unfinished.keys) == ({"half"}, {"half", "refused"})


@pytest.mark.parametrize(
    ("selector", "count"), [("zip_override_n", 2), ("zip_override_n[01]", 1), ("*_n", 3), ("base", 1)]
)
def test_selector_on_the_command_line(tmp_path, selector, count):
    write(tmp_path, {"a.yaml": bundle(override_n={}, zip_override_n={"name": ["x", "y"]})})
    assert checked(tmp_path, f"a.yaml:{selector}") == count


def test_glob_that_takes_a_malformed_block_fails_as_it_does_in_srtctl(tmp_path):
    write(tmp_path, {"a.yaml": bundle(override_a={}, override_b=[1])})
    assert infx(tmp_path, "check", "a.yaml:override_a").code == 0
    assert infx(tmp_path, "check", "a.yaml:override_*").code == 1


@pytest.mark.parametrize(
    ("pattern", "is_selected"), [("a[1]", True), ("a[1].yaml", True), ("[a]*", True), ("[a][[]1]", False)]
)
def test_waiver_reads_a_pattern_as_the_command_line_does(tmp_path, pattern, is_selected):
    waiver = {"rule": "worker-gpus", "config-key": pattern, "reason": "a test"}
    write(tmp_path, {"a[1].yaml": recipe({"tp-size": 16}), "infx.yaml": dump({"waivers": [waiver]})})
    assert (not findings(tmp_path, rule="worker-gpus")) == is_selected
    assert (not findings(tmp_path, "--config-key", pattern, rule="config-key")) == is_selected
