"""A checkout's schemas and the settings decide which keys and values exist."""

import json
import socket

import pytest
import yaml

from infx_recipes.files.read.schema import SchemaChecker, Validator, schema
from support import CLUSTER, RECIPE, bound, commit, edit, errors, findings, infx, over, project, tree, write

TEXT, INTEGER, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}
OPEN = {"type": "object"}
NAMED = {"srtctl": {"checkout": "srt"}}
NEW_FRONTEND = {"frontend": {"type": "warp"}}


def closed(**properties):
    return {"type": "object", "additionalProperties": False, "properties": properties}


def ref(name):
    return {"$ref": f"#/$defs/{name}"}


def recipe_schema(**definitions):
    """A small schema in the shape of srtctl's: a bundle or a recipe, with a class for each engine."""
    engine = {"anyOf": [{"type": "string", "enum": ["sglang", "quill"]}, ref("SGLang"), ref("Quill"), NULL]}
    parts = {
        "SGLang": closed(type={"enum": ["sglang"]}, served_model_name=TEXT),
        "Quill": closed(type={"enum": ["quill"]}, nib={"enum": ["fine", "broad"]}),
        "Frontend": closed(type=TEXT, enable_multiple_frontends={"type": "boolean"}, retries=INTEGER),
        "Role": closed(
            nodes={"anyOf": [INTEGER, {"enum": ["colocate"]}, NULL]},
            workers={"anyOf": [INTEGER, {"enum": ["auto"]}]},
            gpus={"anyOf": [INTEGER, NULL]},
            args=OPEN,
            extra_args={"type": "array", "items": TEXT},
        ),
        "Recipe": closed(
            schema={"enum": [2]},
            name=TEXT,
            model=OPEN,
            resources=OPEN,
            benchmark=closed(type=TEXT, command=TEXT, env=OPEN, repeat=INTEGER),
            environment=OPEN,
            dynamo=OPEN,
            services={"type": "array", "items": OPEN},
            frontend=ref("Frontend") | {"description": "The router."},
            engine=engine,
            roles={"type": "object", "additionalProperties": ref("Role")},
        )
        | {"required": ["name", "schema"]},
    }
    bundle = {"if": {"type": "object", "required": ["base"]}, "then": OPEN, "else": ref("Recipe")}
    return json.dumps(bundle | {"$defs": over(parts, definitions)}, indent=1)


def with_checkout(root, recipe=None, settings=None, text=None, **changes):
    files = {"srt/docs/schema/recipe.schema.json": text or recipe_schema()}
    return project(root, recipe=recipe, settings=over(NAMED, settings), files=files, **changes)


def inferencex_tree(root, recipe, text=None):
    """The sound project, moved into InferenceX's layout, with a checkout where InferenceX has it."""
    project(root, recipe=recipe)
    (root / "configs").mkdir()
    (root / "benchmarks/single_node").mkdir(parents=True)
    (root / "recipes/demo-master.yaml").rename(root / "configs/demo-master.yaml")
    (root / "recipes").rename(root / "benchmarks/single_node/srt-slurm-recipes")
    (root / "fragments").rename(root / "configs/srt-recipes")
    runners = {"labels": {"cluster:lab": ["lab_0"]}, "clusters": {"lab": {"gpus-per-node": 8}}}
    schema_file = {"utils/srt-slurm/docs/schema/recipe.schema.json": text or recipe_schema()}
    return write(root, {"configs/runners.yaml": yaml.dump(runners)} | schema_file)


def doubts(root):
    return [(one["severity"], one["message"]) for one in findings(root, rule="srtctl-revision")]


def follow_the_fix(root, error):
    """Add to the settings the very line that an error shows."""
    line = error.fix.splitlines()[-1].partition("add to infx.yaml: ")[2]
    with (root / "infx.yaml").open("a") as settings:
        settings.write(f"{line}\n")


@pytest.mark.parametrize(
    "recipe",
    [
        {"frontend": {"retries": 3}},
        {"frontend": {"retries": "3", "enable_multiple_frontends": "no"}},
        {"engine": {"type": "sglang", "served_model_name": "a"}},
        {"lock": {"anything": 1}},
    ],
)
def test_what_the_checkout_takes_compiles_without_a_warning(tmp_path, recipe):
    assert errors(with_checkout(tmp_path, recipe)) == []
    assert doubts(tmp_path) == []


@pytest.mark.parametrize("engine", ["quill", {"type": "quill", "nib": "fine"}])
def test_an_engine_of_the_checkout_is_passed_over_by_the_checks_between_keys(tmp_path, engine):
    recipe = {
        "engine": engine,
        "frontend": {"type": "sglang-router"},
        "roles": {"agg": {"extra_args": ["-x"]}},
    }
    assert errors(with_checkout(tmp_path, recipe, row={"worker": {}})) == []
    assert doubts(tmp_path) == []


@pytest.mark.parametrize(
    ("recipe", "message", "fix"),
    [
        ({"frontend": {"retires": 3}}, "unknown key retires in frontend", "did you mean retries?"),
        ({"frontend": {"numa_bind": True}}, "unknown key numa_bind in frontend, for the srtctl in srt", ""),
        ({"frontend": {"retries": "many"}}, 'frontend.retries must be an integer, not "many"', ""),
        ({"frontend": {"type": "sglangg"}}, "frontend.type must be one of", "did you mean sglang?"),
        ({"benchmark": {"type": "sa_bench"}}, "benchmark.type must be one of", "did you mean sa-bench?"),
        ({"engine": "quil"}, 'engine must be one of "sglang", "quill", not "quil"', "did you mean quill?"),
        ({"engine": {"type": "quil"}}, "engine.type must be one of", "did you mean quill?"),
        ({"engine": {"type": "quill", "nib": "fin"}}, "engine.nib must be one of", "did you mean fine?"),
        ({"engine": {"type": "sglang", "nib": "fine"}}, "unknown key nib in engine", ""),
        ({"roles": {"decoed": {}}}, "unknown key decoed in roles", "did you mean decode?"),
        ({"roles": {"agg": {"nodes": 0}}}, "roles.agg.nodes must be an integer of 1 or more", ""),
        ({"environment": {"A": 1}}, "environment.A must be a string", "put it in quotes"),
        ({"backend": {}}, "unknown key backend", "schema 2 keeps the type and options in engine"),
        ({"dynamo": {"source": {"pypi": "1", "wheel": "2"}}}, "needs exactly one of", "keep one"),
        ({"benchmark": {"repeat": 8}}, "benchmark.repeat belongs to type", "allow-keys: [benchmark.repeat]"),
    ],
)
def test_an_error_keeps_its_line_and_suggestion(tmp_path, recipe, message, fix):
    (error,) = errors(with_checkout(tmp_path, recipe, row={"worker": {}}))
    assert message in error.message
    assert fix in error.fix
    assert (error.file, error.line > 0) == (RECIPE, True)


@pytest.mark.parametrize(
    "recipe",
    [
        NEW_FRONTEND | {"dynamo": {"sidecar": True}},
        {"frontend": {"type": "trtllm-router"}},
        {"benchmark": {"type": "replay", "repeat": 8}},
        {"services": [{"name": "a", "type": "vault", "external": "host"}]},
        {"roles": {"encode": {}}},
    ],
)
def test_a_new_name_where_the_checkout_lists_none_is_a_warning(tmp_path, recipe):
    assert errors(with_checkout(tmp_path, recipe)) == []
    ((severity, message),) = doubts(tmp_path)
    assert severity == "warning"
    assert message.startswith("infx does not know")


def test_a_name_that_the_checkout_lists_is_no_warning(tmp_path):
    text = recipe_schema(Frontend={"properties": {"type": {"enum": ["warp"]}}})
    assert errors(with_checkout(tmp_path, NEW_FRONTEND, text=text)) == []
    assert doubts(tmp_path) == []


def test_what_only_the_default_checkout_refuses_is_a_warning(tmp_path):
    root = inferencex_tree(tmp_path, {"frontend": {"numa_bind": True, "retries": 3}})
    message = "unknown key numa_bind in frontend, for the srtctl in utils/srt-slurm"
    assert doubts(root) == [("warning", message)]
    assert [warning.message for warning in bound(root).warnings] == [message]
    write(root, {"infx.yaml": "srtctl: {checkout: utils/srt-slurm}"})
    assert [error.message for error in errors(root)] == [message]


@pytest.mark.parametrize("recipe", [{"frontend": {"bogus": 1}}, {"health_check": {"bogus": 1}}])
def test_what_infx_refuses_as_well_as_the_default_checkout_is_an_error(tmp_path, recipe):
    (error,) = errors(inferencex_tree(tmp_path, recipe))
    assert error.message.startswith("unknown key bogus")


def test_a_broken_default_checkout_stops_nothing(tmp_path):
    assert errors(inferencex_tree(tmp_path, None, text="{")) == []
    assert [severity for severity, _ in doubts(tmp_path)] == ["warning"]


def test_a_checkout_for_schema_2_refuses_the_older_layout(tmp_path):
    older = {"schema": None, "engine": None, "roles": None, "resources": {"agg_nodes": 1, "agg_workers": 1}}
    (error,) = errors(with_checkout(tmp_path, older, row={"worker": {}}))
    assert error.message == "the recipe's layout is too old, for the srtctl in srt"


def test_a_checkout_may_lie_outside_the_project(tmp_path):
    write(tmp_path, {"srt/docs/schema/recipe.schema.json": "\ufeff" + recipe_schema()})
    root = project(
        tmp_path / "p", recipe={"frontend": {"retries": 3}}, settings={"srtctl": {"checkout": "../srt"}}
    )
    assert errors(root) == []


def test_a_base_revision_may_use_what_todays_checkout_has_dropped(tmp_path):
    commit(with_checkout(tmp_path, {"frontend": {"numa_bind": True}}))
    edit(tmp_path / RECIPE, "numa_bind: true", "retries: 3")
    report = json.loads(infx(tmp_path, "diff", "--base", "HEAD", "--format", "json").out)
    assert {group["path"] for group in report["groups"]} == {"frontend.numa_bind", "frontend.retries"}


def test_a_missing_checkout_is_an_error_but_one_without_schemas_is_not(tmp_path):
    (error,) = errors(project(tmp_path, settings=NAMED))
    assert (error.file, error.message) == ("infx.yaml", "the srtctl checkout srt is not a folder")
    (tmp_path / "srt").mkdir()
    run = infx(tmp_path, "check", "--notes")
    assert run.code == 0
    assert "there is no srt/docs/schema/recipe.schema.json" in run.out


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{\n"type": }', "is not JSON"),
        ("[]", "not a JSON object"),
        ('{"type": "thing"}', "type cannot be"),
        ('{"properties": []}', "properties cannot be"),
        ('{"pattern": "("}', "no regular expression"),
        ('{"$ref": "#/$defs/Gone"}', "leads nowhere"),
        ('{"not": ' * 2000 + "{}" + "}" * 2000, "nested too deeply"),
    ],
    ids=lambda text: text[:20],
)
def test_a_broken_schema_is_an_error_in_its_file(tmp_path, text, words):
    (error,) = errors(with_checkout(tmp_path, text=text))
    assert error.file == "srt/docs/schema/recipe.schema.json"
    assert words in error.message


def test_a_reference_to_elsewhere_is_not_followed(tmp_path, monkeypatch):
    monkeypatch.setattr(socket, "socket", None)
    elsewhere = {"dynamo": {"$ref": "other.json"}, "environment": ref("Recipe")}
    write(tmp_path, {"srt/docs/schema/other.json": "false"})
    with_checkout(tmp_path, {"dynamo": {}}, text=recipe_schema(Recipe={"properties": elsewhere}))
    run = infx(tmp_path, "check", "--notes")
    assert run.code == 0
    assert "refers to other.json, which is not fetched" in run.out


@pytest.mark.parametrize("checkout", [False, True])
@pytest.mark.parametrize(
    "recipe",
    [
        {"frontend": {"type": "dynamoo"}},
        {"engine": "layer[1]*", "frontend": {"type": "sglang-router"}},
        {"engine": {"type": "on"}},
        {"benchmark": {"type": "sa_bench"}},
        {"services": [{"name": "a", "type": "etcd2"}]},
        {"services": [{"name": "a", "type": "ray", "readiness": {"tcpp": {}}}]},
        {"services": [{"name": "a", "type": "etcd", "options": {"quota": 1}}]},
        {"dynamo": {"request_plane": "tcp2"}},
        {"roles": {"agg": {"gpus": "all"}}},
        {"odd key": {"a": 1}},
    ],
    ids=str,
)
def test_the_line_that_an_error_shows_admits_the_key_or_value(tmp_path, recipe, checkout):
    (with_checkout if checkout else project)(tmp_path, recipe=recipe, row={"worker": {}})
    (error,) = errors(tmp_path)
    follow_the_fix(tmp_path, error)
    assert errors(tmp_path) == []
    assert doubts(tmp_path) == []


def test_nothing_admits_a_kind_of_value_that_infx_could_not_read(tmp_path):
    text = recipe_schema(Recipe={"properties": {"environment": {"additionalProperties": INTEGER}}})
    with_checkout(tmp_path, {"environment": {"A": 1}}, {"allow-values": {"*": [1]}}, text)
    assert [error.fix for error in errors(tmp_path)] == ['put it in quotes: "1"']


def test_an_admitted_value_admits_no_other(tmp_path):
    project(
        tmp_path, recipe=NEW_FRONTEND, settings={"allow-values": {"frontend.type": ["wa"], "name": ["*"]}}
    )
    assert len(errors(tmp_path)) == 1


@pytest.mark.parametrize(
    "cluster",
    [
        {"slurm": {"srt-slurm": {"extra": {"warm_pool": True}}}},
        {"slurm": {"srt-slurm": {"extra": {"default_host_setup": {"nodes": "head"}}}}},
        {"slurm": {"reservation-hint": "a"}},
        {"arch": "riscv64"},
    ],
    ids=str,
)
def test_the_settings_admit_keys_and_values_in_cluster_files(tmp_path, cluster):
    project(tmp_path, cluster=over({"slurm": {"srt-slurm": {"default-time-limit": "1:00:00"}}}, cluster))
    (error,) = [one for one in findings(tmp_path) if one["severity"] == "error"]
    assert error["file"] == CLUSTER
    write(tmp_path, {"infx.yaml": error["fix"].rpartition("add to infx.yaml: ")[2]})
    assert infx(tmp_path, "check").code == 0
    point = json.loads(infx(tmp_path, "matrix", "--format", "json").out)[0]["id"]
    assert infx(tmp_path, "bind", point, "--output-dir", "job").code == 0


def test_the_checkout_decides_the_keys_of_srtslurm_yaml(tmp_path):
    cluster = {"slurm": {"srt-slurm": {"extra": {"warm_pool": True, "git_http_version": "HTTP/1.1"}}}}
    files = {"srt/docs/schema/cluster.schema.json": json.dumps(closed(warm_pool={"type": "boolean"}))}
    project(tmp_path, cluster=cluster, settings=NAMED, files=files)
    (error,) = findings(tmp_path, rule="schema")
    assert error["message"] == "unknown key git_http_version, for the srtctl in srt"


def test_what_only_some_revisions_have_compiles_with_a_warning_from_check(tmp_path):
    project(tmp_path, recipe={"frontend": {"worker_selection": {}}}, row={"worker": {}})
    assert bound(tmp_path).warnings == []
    assert doubts(tmp_path) == [("warning", "only some srtctl revisions have frontend.worker_selection")]
    write(tmp_path, {"infx.yaml": "allow-keys: [frontend.worker_selection]"})
    assert doubts(tmp_path) == []


@pytest.mark.parametrize(
    ("recipe", "words"),
    [
        ({"frontend": {"type": "vllm-router"}}, 'only some srtctl revisions take "vllm-router"'),
        (NEW_FRONTEND, "loads but cannot run"),
        ({"resources": {"agg_critical": False}}, "only some srtctl revisions have resources.agg_critical"),
    ],
)
def test_what_the_older_srtctl_lacks_is_a_warning(tmp_path, recipe, words):
    older = {"schema": None, "engine": None, "roles": None, "resources": {"agg_nodes": 1, "agg_workers": 1}}
    assert errors(project(tmp_path, recipe=older | over(older, recipe), row={"worker": {}})) == []
    ((_, message),) = doubts(tmp_path)
    assert words in message


@pytest.mark.parametrize("key", ["frontend.patched", "benchmark.repeat"])
def test_an_unconfirmed_key_is_a_warning_until_it_is_moved(tmp_path, key):
    block, name = key.split(".")
    assert errors(project(tmp_path, recipe={block: {name: 8}}, settings={"unconfirmed-keys": [key]})) == []
    (warning,) = findings(tmp_path, rule="unconfirmed-key")
    assert (warning["severity"], warning["file"]) == ("warning", RECIPE)
    edit(tmp_path / "infx.yaml", "unconfirmed-keys", "allow-keys")
    assert findings(tmp_path, rule="unconfirmed-key") == []


def test_a_validator_forgets_old_values():
    validator = Validator({"properties": {"a": {"maxLength": 2000}}})
    for number in range(2000):
        assert validator.misfits(tree("{}").giving({"a": f"{number:1000}"})) == []
    assert 0 < len(validator._passed) < 500


@pytest.mark.parametrize(
    "value", [None, True, 0, 1, 1.0, 2.5, -1, "", " ", "8", "yes", "all", [], ["a"], {}, {"a": 1}]
)
def test_the_quick_tests_agree_with_jsonschema(value):
    from jsonschema import Draft202012Validator

    checker, node = SchemaChecker(), tree("{}").giving(value)
    for name in (
        "int",
        "positive-or-null",
        "float",
        "bool",
        "word",
        "strings",
        "string-map",
        "host-setup",
        "model",
    ):
        reference = f"common#/$defs/{name}"
        assert (checker.check(reference, node) == []) == Draft202012Validator(schema(reference)).is_valid(
            value
        )
