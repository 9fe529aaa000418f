"""A project's own row fields and bound keys."""

import json

import pytest
import yaml
from jsonschema import Draft202012Validator

from infx_recipes import CompileError, Project
from support import MASTER, bound, commit, edit, errors, infx, project

KEY = "benchmark.env.DATASET"
RULE = {"key": KEY, "value": "${{ point.dataset }}", "when": {"agentic": False}}
SETTINGS = {"row-fields": ["dataset"], "bind": [RULE]}
POINT = "demo/8k1k-tp8-c4"


def extended(root, settings=SETTINGS, **parts):
    return project(root, settings=settings, **parts or {"row": {"dataset": "sharegpt"}})


def dataset(root):
    return bound(root).recipe["benchmark"]["env"].get("DATASET")


def test_nearest_value_is_bound(tmp_path):
    levels = {"entry": {"dataset": "a"}, "scenario": {"dataset": "b"}, "row": {"dataset": "c"}}
    for level, value in (("row", "c"), ("scenario", "b"), ("entry", "a")):
        assert dataset(extended(tmp_path, **levels)) == value
        del levels[level]


def test_row_without_the_field_or_outside_the_rule_gets_no_key(tmp_path):
    assert dataset(extended(tmp_path, row={})) is None
    assert dataset(extended(tmp_path, row={"dataset": "a", "kv-offloading": "none"})) is None


def test_misspelt_name_in_a_rule_is_an_error_at_its_line(tmp_path):
    (error,) = errors(extended(tmp_path, SETTINGS | {"bind": [RULE | {"value": "${{ point.datset }}"}]}))
    assert (error.file, error.line, "did you mean dataset" in error.message) == ("infx.yaml", 5, True)


def test_unknown_field_shows_how_to_declare_it(tmp_path):
    (error,) = errors(project(tmp_path, row={"dataset": "a"}))
    assert "row-fields: [dataset]" in error.fix


def test_key_is_refused_as_a_pin_and_under_set(tmp_path):
    with pytest.raises(CompileError, match="--set cannot replace"):
        bound(extended(tmp_path), overrides=[f"{KEY}=x"])
    (error,) = errors(extended(tmp_path, recipe={"benchmark": {"env": {"DATASET": "x"}}}))
    assert (error.rule, error.related[0].file) == ("bound-key", "infx.yaml")


def test_key_is_explained(tmp_path):
    assert "The binder owns this key" in infx(extended(tmp_path), "explain", POINT, KEY).out


def test_edit_of_the_field_is_diffed_and_fingerprinted(tmp_path):
    before = bound(commit(extended(tmp_path))).fingerprint
    edit(tmp_path / MASTER, "sharegpt", "random")
    groups = json.loads(infx(tmp_path, "diff", "--base", "HEAD", "--format", "json").out)["groups"]
    assert [(group["new"], group["origin"]["file"]) for group in groups if group["path"] == KEY] == [
        ("random", MASTER)
    ]
    assert bound(tmp_path).fingerprint != before


def test_rule_is_fingerprinted_only_where_it_binds(tmp_path):
    plain = bound(project(tmp_path / "plain")).fingerprint
    assert bound(extended(tmp_path, row={})).fingerprint == plain
    constants = [{"bind": [{"key": KEY, "value": value}]} for value in ("a", "b")]
    assert len({plain, *(bound(extended(tmp_path, each, row={})).fingerprint for each in constants)}) == 3


@pytest.mark.parametrize(
    "value", ["a b", 5, "5", "1.10", 0, 0.5, False, "null", ["a", 1], {"k": "v"}, "${{ 1 }}"]
)
def test_environment_gives_the_same_recipe(tmp_path, value):
    opened = Project.open(extended(tmp_path, row={"dataset": value}))
    (point,) = opened.points()
    ours, theirs = opened.bind(point), opened.bind_environment(point.environment())
    assert (theirs.to_yaml(), theirs.fingerprint) == (ours.to_yaml(), ours.fingerprint)
    assert ours.recipe["benchmark"]["env"]["DATASET"] == (
        value if isinstance(value, str) else json.dumps(value)
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"bind": [{"key": key, "value": "x"}]}
        for key in (
            "model.container",
            "model",
            "benchmark.env.CONC",
            "roles.agg.gpus",
            "a[0]",
            "schema",
            "a.*",
        )
    ]
    + [{"row-fields": [field]} for field in ("tp", "conc", "path", "model-path")],
    ids=str,
)
def test_built_in_names_cannot_be_replaced(tmp_path, settings):
    (error,) = errors(project(tmp_path, settings=settings))
    assert (error.rule, error.file) == ("settings", "infx.yaml")


def test_keys_of_two_rules_may_not_overlap(tmp_path):
    rules = [{"key": key, "value": {"A": "1"}} for key in ("environment.B", "environment")]
    (error,) = errors(project(tmp_path, settings={"bind": rules}))
    assert "environment overlaps environment.B" in error.message


def test_star_is_every_role(tmp_path):
    settings = SETTINGS | {"bind": [RULE | {"key": "roles.*.env.DATASET"}]}
    row = {"prefill": {}, "dataset": "a"}
    job = bound(extended(tmp_path, settings, row=row))
    assert [role["env"] for role in job.recipe["roles"].values()] == [{"DATASET": "a"}] * 2
    assert job.fingerprint != bound(extended(tmp_path, SETTINGS | {"bind": []}, row=row)).fingerprint
    (error,) = errors(extended(tmp_path, settings, recipe={"roles": {"agg": {"env": {"DATASET": "x"}}}}))
    assert "sets roles.agg.env.DATASET" in error.message


@pytest.mark.parametrize(("value", "rules"), [("${{ point.tp }}", []), (2, ["variant"])])
def test_key_counts_when_a_variant_is_compared_with_its_row(tmp_path, value, rules):
    settings = {"bind": [{"key": "roles.agg.args.tp-size", "value": value}]}
    recipe = {"roles": {"agg": {"args": {"tensor-parallel-size": None}}}}
    assert [error.rule for error in errors(project(tmp_path, settings=settings, recipe=recipe))] == rules


def test_fix_deletes_a_pin_that_repeats_the_rule(tmp_path):
    settings = {"bind": [{"key": "roles.*.env.BATCH", "value": "${{ point.conc }}"}]}
    project(tmp_path, settings=settings, recipe={"roles": {"agg": {"env": {"BATCH": 4}}}})
    assert infx(tmp_path, "check", "--fix").code == 0


def test_editors_schema_takes_the_projects_fields(tmp_path):
    extended(tmp_path, **{level: {"dataset": "a"} for level in ("entry", "scenario", "row")})
    infx(tmp_path, "schemas")
    schema = json.loads((tmp_path / ".infx/schemas/master.schema.json").read_text())
    assert (
        list(Draft202012Validator(schema).iter_errors(yaml.safe_load((tmp_path / MASTER).read_text()))) == []
    )
