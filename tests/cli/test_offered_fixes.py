"""A fix that a finding offers works, and names the command that makes it."""

import json
import re
import shlex

import pytest

from support import MASTER, RECIPE, edit, infx, project

OLD_FLAG = {"roles": {"agg": {"args": {"cuda-graph-max-bs": 64}}}}


def fixes(root, rule, *options):
    found = json.loads(infx(root, "check", "--format", "json", *options).out)["diagnostics"]
    return [each["fix"] for each in found if each["rule"] == rule]


def test_only_the_pin_that_fix_deletes_names_it(tmp_path):
    root = project(tmp_path, recipe={"model": {"precision": "fp8", "container": "other:1"}})
    assert ["--fix" in fix for fix in fixes(root, "bound-key")] == [True, False]
    assert "infx check --fix" in infx(root, "generate").err
    infx(root, "check", "--fix")
    (left,) = fixes(root, "bound-key")
    assert ", and model once it is empty" in left


def test_line_that_holds_other_keys_is_not_to_be_deleted(tmp_path):
    root = project(tmp_path)
    edit(root / RECIPE, "schema: 2", "schema: 2\nmodel: {precision: fp4, stage_dir: /x}")
    assert fixes(root, "bound-key")[0].startswith("delete precision and its value;")


@pytest.mark.parametrize(("release", "rule"), [("0.5.19", "deprecated-flag"), ("0.5.20", "engine-flag")])
def test_renamed_flag_names_the_command_that_renames_it(tmp_path, release, rule):
    root = project(tmp_path, entry={"image": f"lmsysorg/sglang:v{release}-cu130"}, recipe=OLD_FLAG)
    assert fixes(root, rule)[0].startswith("write cuda-graph-max-bs-decode; infx check --fix-deprecated")
    infx(root, "check", "--fix-deprecated")
    assert fixes(root, rule) == []


def test_rename_is_not_offered_where_the_new_name_is_set_too(tmp_path):
    args = {"cuda-graph-max-bs": 64, "cuda-graph-max-bs-decode": 32}
    entry = {"image": "lmsysorg/sglang:v0.5.20-cu130"}
    root = project(tmp_path, entry=entry, recipe={"roles": {"agg": {"args": args}}})
    assert ["--fix" in fix for fix in fixes(root, "engine-flag")] == [False]


def test_preview_names_the_bump(tmp_path):
    root = project(tmp_path, recipe=OLD_FLAG)
    assert "; infx bump v0.5.20-cu130 does" in fixes(root, "engine-flag", "--image", "v0.5.20-cu130")[0]


def test_unknown_key_shows_where_it_belongs_and_the_keys_here_before_the_way_out(tmp_path):
    (fix,) = fixes(project(tmp_path, recipe={"time_limit": "1:00:00"}), "schema")
    first, keys, *_, last = fix.splitlines()
    assert (first, "allow-keys" in last) == ("it belongs under slurm", True)
    assert keys.startswith("the keys here are schema, name, model,")


@pytest.mark.parametrize("written", ["recipe", "demo/recipe.yaml", "'recipie.yaml'"])
def test_missing_recipe_is_suggested_as_a_row_must_write_it(tmp_path, written):
    edit(project(tmp_path) / MASTER, "recipe.yaml", written)
    assert fixes(tmp_path, "reference") == ["did you mean recipe.yaml?"]


@pytest.mark.parametrize("selection", [["-C", "my project", "check"], ["check", f"my project/{RECIPE}"]])
def test_command_in_a_fix_works_from_the_working_directory(tmp_path, selection):
    root = project(tmp_path / "my project", recipe={"model": {"precision": "fp8"}})
    (command,) = re.findall(r"fix +infx (.* --fix) deletes", infx(tmp_path, *selection).out)
    assert (infx(tmp_path, *shlex.split(command)).code, fixes(root, "bound-key")) == (0, [])


def test_bump_that_a_preview_names_moves_only_the_previewed_entries(tmp_path):
    root = project(tmp_path, recipe=OLD_FLAG)
    out = infx(root, "check", "--image", "v0.5.20-cu130", "--config-key", "demo").out
    assert "infx bump --config-key demo v0.5.20-cu130 does" in out
