"""A project's own row fields and bound keys."""

import json

import pytest
import yaml
from jsonschema import Draft202012Validator

from infx_recipes import CompileError, Project
from support import MASTER, bound, commit, edit, errors, findings, infx, project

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


def in_both_jobs(root):
    """The `agg` role's arguments in the throughput job and in the eval-only one."""
    opened = Project.open(root)
    environment = opened.points()[0].environment()
    jobs = (opened.bind_environment(environment | {"EVAL_ONLY": flag}) for flag in ("false", "true"))
    return [job.recipe["roles"]["agg"]["args"] for job in jobs]


def with_args(root, rules, **args):
    return project(root, settings={"bind": rules}, recipe={"roles": {"agg": {"args": args}}})


@pytest.mark.parametrize(("when", "kept"), [({}, [0, 0]), ({"eval-only": False}, [0, 1])])
def test_rule_removes_a_flag_in_any_spelling(tmp_path, when, kept):
    rule = {"key": "roles.*.args.tool-call-parser", "remove": True, "when": when}
    jobs = in_both_jobs(with_args(tmp_path, [rule], tool_call_parser="qwen"))
    assert [list(args).count("tool_call_parser") for args in jobs] == kept
    assert findings(tmp_path, rule="unused-setting") == []
    assert "removes this key" in infx(tmp_path, "explain", POINT, "roles.agg.args.tool_call_parser").out
    with pytest.raises(CompileError, match="--set cannot replace"):
        bound(tmp_path, overrides=["roles.agg.args.tool-call-parser=x"])


def test_removal_is_fingerprinted_as_the_recipe_without_the_key(tmp_path):
    rule = {"key": "roles.agg.args.page-size", "remove": True}
    kept = bound(with_args(tmp_path, [], **{"page-size": 64})).fingerprint
    removed = bound(with_args(tmp_path, [rule], **{"page-size": 64})).fingerprint
    assert kept != removed == bound(with_args(tmp_path, [])).fingerprint


def test_rule_for_eval_jobs_replaces_the_recipes_value_only_there(tmp_path):
    rule = {"key": "roles.*.args.page-size", "value": 1, "when": {"eval-only": True}}
    with_args(tmp_path, [rule], **{"page-size": 64, "random-seed": "${{ 1 if point.eval_only else 2 }}"})
    assert [(args["page-size"], args["random-seed"]) for args in in_both_jobs(tmp_path)] == [(64, 2), (1, 1)]


def test_check_compiles_the_eval_job_that_a_rule_sets_apart(tmp_path):
    with_args(tmp_path, [{"key": "roles.*.args.page-sise", "value": 1, "when": {"eval-only": True}}])
    assert [each["file"] for each in findings(tmp_path, rule="engine-flag")] == ["infx.yaml"]


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ({"key": "roles.prefil.env.A", "value": "x"}, "no recipe has a role prefil"),
        ({"key": ".".join("a" * 2000), "value": "x"}, "is nested at most"),
        ({"key": KEY}, "either a value or remove"),
        ({"key": KEY, "value": "x", "remove": True}, "either a value or remove"),
        ({"key": KEY, "value": "${{ point.dataset }}${{ point.mdoel }}"}, "did you mean model?"),
        ({"key": KEY, "value": ["${{ point.dataset ~ point['prefill'].tpp }}"]}, "did you mean tp?"),
        ({"key": KEY, "value": "${{ point.dataset ~ pont.model }}"}, "did you mean point?"),
        ({"key": KEY, "value": "${{ point.dataset + }}"}, "cannot evaluate"),
    ],
    ids=lambda part: part if isinstance(part, str) else "",
)
def test_rule_that_can_never_bind_stops_generate(tmp_path, rule, words):
    (error,) = errors(extended(tmp_path, SETTINGS | {"bind": [rule]}, row={}))
    assert (error.file, words in error.message) == ("infx.yaml", True)


def test_field_in_a_worker_block_is_bound_fingerprinted_and_carried_by_a_variable(tmp_path):
    rules = [
        {"key": f"roles.{role}.env.CACHE", "value": f"${{{{ point.{role}.cache_gb }}}}"}
        for role in ("prefill", "decode")
    ]
    settings = {"row-fields": ["cache-gb"], "bind": rules}
    opened = Project.open(project(tmp_path, settings=settings, row={"prefill": {"cache-gb": 64}}))
    (point,) = opened.points()
    ours, theirs = opened.bind(point), opened.bind_environment(point.environment())
    assert [role.get("env") for role in ours.recipe["roles"].values()] == [{"CACHE": "64"}, None]
    assert point.environment()["PREFILL_CACHE_GB"] == "64"
    assert (theirs.recipe, theirs.fingerprint) == (ours.recipe, ours.fingerprint)
    edit(tmp_path / MASTER, "cache-gb: 64", "cache-gb: 32")
    assert bound(tmp_path).fingerprint != ours.fingerprint


def test_field_whose_variable_is_taken_in_a_worker_block_stays_out_of_it(tmp_path):
    settings = {"row-fields": ["cache", "prefill-cache"]}
    assert errors(project(tmp_path, settings=settings, row={"worker": {}, "prefill-cache": 1})) == []
    (error,) = errors(project(tmp_path, settings=settings, row={"worker": {"cache": 1}}))
    assert error.message == "unknown key cache in worker"


def test_diff_shows_a_new_rule_for_eval_jobs_at_its_line(tmp_path):
    commit(with_args(tmp_path, [], **{"page-size": 64}))
    rule = {"key": "roles.*.args.page-size", "remove": True, "when": {"eval-only": True}}
    with_args(tmp_path, [rule], **{"page-size": 64})
    (group,) = json.loads(infx(tmp_path, "diff", "--base", "HEAD", "--format", "json").out)["groups"]
    assert (group["path"], group["old"]) == ("eval.roles.agg.args.page-size", 64)
    assert group["origin"]["file"] == "infx.yaml"


@pytest.mark.parametrize(("key", "item"), [("bind", {"key": KEY, "value": "x"}), ("row-fields", "a")])
def test_too_many_settings_are_refused(tmp_path, key, item):
    run = infx(project(tmp_path, settings={key: [item] * 501}), "generate")
    assert f"error[limit]: {key} has more than" in run.err


def test_settings_under_the_other_suffix_are_reported(tmp_path):
    project(tmp_path, files={"infx.yml": "rules: {decode-slots: error}"})
    assert [each["file"] for each in findings(tmp_path, rule="unused-setting")] == ["infx.yml"]
