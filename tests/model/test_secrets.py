"""No report shows a secret or passes a control character on."""

import json

import pytest

from infx_recipes.compile.load.sweep import sweep_points
from infx_recipes.files.read.parse import parse
from infx_recipes.model.secrets import (
    HIDDEN,
    hidden,
    is_secret,
    secrets_in,
    without_quoted_secrets,
    without_secrets,
)
from support import CLUSTER, RECIPE, commit, edit, infx, project, write

SECRET = "made-up-4711"


@pytest.mark.parametrize(
    "name",
    [
        "HF_TOKEN",
        "hf-token",
        "token",
        "HUGGING_FACE_HUB_TOKEN",
        "HF_TOKEN_READ",
        "secret_access_key",
        "secret_acces_key",
        "api-key",
        "--api-key",
        "OPENAI_API_KEY",
        "ssl-keyfile-password",
        "clientSecret",
        "DB_PASS",
        "GITHUB_PAT",
        "WANDB_KEY",
    ],
)
def test_names_of_secrets(name):
    assert is_secret(name)


@pytest.mark.parametrize(
    "name",
    [
        "max_num_tokens",
        "TOKENIZER",
        "tokenizer-path",
        "SGLANG_USE_AITER_FP8_PER_TOKEN",
        "SGLANG_SIMULATE_ACC_TOKEN_MODE",
        "long-prefill-token-threshold",
        "eos_token",
        "HF_TOKEN_PATH",
        "tls-key-path",
        "routing-key",
        "allow-credentials",
        "config-key",
        "pass_config",
        "path",
    ],
)
def test_names_of_other_things(name):
    assert not is_secret(name)


@pytest.mark.parametrize(
    "line",
    [
        "  HF_TOKEN: {}  # mine",
        "  password: two words, {}",
        'env: {{A: 1, "HF_TOKEN": "{}", B: 2}}',
        "env: {{HF_TOKEN: &mine {}}}",
        "- HF_TOKEN={}",
        "command: export HF_TOKEN='{}'; serve",
        "command: serve --api-key {} --port 1",
        'args: ["--api-key", "{}"]',
        'config: "{{\\"secret_key\\": \\"{}\\"}}"',
        "ServerArgs(api_key='{}', max_tokens=8)",
        "url: https://me:{}@example.com/x",
        "password: !{}",
        "curl -H 'Authorization: Bearer {}'",
    ],
)
def test_line_keeps_its_length_and_loses_its_secret(line):
    shown = without_secrets(line.format(SECRET))
    assert (SECRET in shown, len(shown)) == (False, len(line.format(SECRET)))


@pytest.mark.parametrize(
    "line", ["max_num_tokens: 8192", "HF_TOKEN: ${HF_TOKEN}", "HF_TOKEN is set twice", "use_auth_token: true"]
)
def test_line_without_a_secret_stays(line):
    assert without_secrets(line) == line


@pytest.mark.parametrize(
    "text",
    [
        "token:\n  {}\nb: 1",
        "token: |\n\n  {}\n",
        "a: &t {}\ntoken: *t\n",
        "password: *{}\n",
        "bind: [{{key: environment.HF_TOKEN, value: {}}}]",
        "- key: environment.HF_TOKEN\n  value: {}\n- key: environment.OTHER\n  value: harmless\n",
    ],
)
def test_value_on_another_line_is_known(text):
    assert secrets_in(text.format(SECRET)) == [SECRET]


def test_values_are_hidden_at_any_depth():
    value = {"env": {"HF_TOKEN": 1234, "TP": 8}, "args": ["--api-key", SECRET, "--port", 1]}
    expected = {"env": {"HF_TOKEN": HIDDEN, "TP": 8}, "args": ["--api-key", HIDDEN, "--port", 1]}
    assert hidden((), value) == expected


@pytest.mark.parametrize("form", ["text", "json", "github", "sarif"])
def test_check_shows_neither_a_secret_nor_a_control_character(tmp_path, form):
    project(tmp_path)
    with (tmp_path / RECIPE).open("a") as recipe:
        recipe.write(
            f'environment:\n  HF_TOKEN: {SECRET}\n  HF_TOKEN: {SECRET}-2\nslurm: {{time_limit: "\\e[2J"}}\n'
        )
    out = infx(tmp_path, "check", "--format", form).out
    assert "HF_TOKEN" in out
    assert "[2J" in out
    assert [word for word in (SECRET, "\x1b", "\\u001b") if word in out] == []


@pytest.mark.parametrize("form", ["text", "json", "markdown", "html"])
def test_diff_says_that_a_secret_changed_but_not_to_what(tmp_path, form):
    recipe = {"roles": {"agg": {"args": {"api-key": SECRET, "max-prefill-tokens": 8192}}}}
    cluster = {"env": {"HF_TOKEN": SECRET}}
    commit(write(project(tmp_path, recipe=recipe, cluster=cluster), {"perf-changelog.yaml": ""}))
    for file, old, new in [(RECIPE, "4711", "47110"), (RECIPE, "8192", "4096"), (CLUSTER, "4711", "47112")]:
        edit(tmp_path / file, old, new)
    run = infx(tmp_path, "diff", "--base", "HEAD", "--format", form, "--require-changelog")
    assert [word in str(run) for word in ("api-key", "HF_TOKEN", "4096", SECRET)] == [True, True, True, False]


@pytest.mark.parametrize("path", [(), ("roles",), ("roles.agg.args.api-key",)])
def test_explain_shows_no_secret(tmp_path, path):
    project(tmp_path, recipe={"roles": {"agg": {"args": {"api-key": SECRET}}}})
    out = infx(tmp_path, "explain", "demo/8k1k-tp8-c4", *path).out
    assert (HIDDEN in out, SECRET in out) == (True, False)


def test_fault_of_no_file_has_a_place_in_sarif(tmp_path):
    project(tmp_path)
    (run,) = json.loads(infx(tmp_path, "check", "--format=sarif", "--config-key=absent").out)["runs"]
    assert [len(result["locations"]) for result in run["results"]] == [1]


def test_long_secret_is_hidden_where_a_message_cut_it_short():
    secret = "abcdefghij" * 20
    assert without_secrets(f'"{secret[:70]}... is lost', [secret]) == f'"{"*" * 73} is lost'


def test_finding_hides_the_value_that_another_file_gives(tmp_path):
    recipe = {"fragments": ["shared"], "roles": {"agg": {"env": {"HF_TOKEN": "abc"}}}}
    project(tmp_path, recipe=recipe, files={"fragments/shared.yaml": f"environment: {{HF_TOKEN: {SECRET}}}"})
    out = infx(tmp_path, "check").out
    assert [word in out for word in ("shadowed-variable", "abc", SECRET)] == [True, False, False]


def test_message_that_only_uses_the_word_keeps_its_values():
    message = 'the stop token is "end", and max_num_tokens is "8k"'
    assert without_quoted_secrets(message) == message


@pytest.mark.parametrize(
    ("sweep", "use"),
    [
        (f"{{t: [{SECRET}, {SECRET}-b]}}", "environment: {HF_TOKEN: '{t}'}"),
        (f"\n  t:\n  - {SECRET}\n  - '{SECRET}-b'", "frontend: {args: {extra: [--api-key, '{t}']}}"),
        (f"{{t: ['a://b:{SECRET}@c', 'a://b:{SECRET}-b@c']}}", "environment: {PROXY: '{t}'}"),
    ],
)
def test_a_swept_secret_is_in_no_id_name_or_report(tmp_path, sweep, use):
    recipe = f"""
name: one
model: {{path: "hf:acme/Demo", container: "lmsysorg/sglang:v0.5.15", precision: fp8}}
resources: {{gpu_type: h200, gpus_per_node: 8, agg_nodes: 1, agg_workers: 1}}
backend: {{type: sglang, sglang_config: {{aggregated: {{tp-size: 8}}}}}}
benchmark: {{type: sa-bench, isl: 1024, osl: 1024, concurrencies: [4]}}
{use}
sweep: {sweep}
"""
    write(tmp_path, {"a.yaml": recipe})
    commit(tmp_path)
    rows = json.loads(infx(tmp_path, "matrix", "--format=json").out)
    assert [row["id"].partition("-")[2] for row in rows] == ["hidden-1", "hidden-2"]
    assert infx(tmp_path, "generate", "--output-dir=out").code == 0
    assert SECRET in (tmp_path / f"out/{rows[0]['id']}.yaml").read_text()
    edit(tmp_path / "a.yaml", f"{SECRET}-b", f"{SECRET}-c")
    reports = [json.dumps(rows), (tmp_path / "out/manifest.json").read_text()]
    for command in (
        ["diff", "--base=HEAD"],
        ["diff", "--base=HEAD", "--format=json"],
        ["explain", "hidden-1"],
    ):
        reports.append(infx(tmp_path, *command).out)
    assert [report for report in reports if SECRET in report or "hidden" not in report] == []
    assert SECRET not in without_secrets(recipe, secrets_in(recipe))


def test_a_swept_number_or_variable_keeps_its_place_in_the_name():
    recipe = """
name: one
environment: {MAX_DISPATCH_TOKEN: '{n}', CHUNK: '{max_token}', HF_TOKEN: '{user}'}
sweep: {n: [128], max_token: [131072], user: [$MINE]}
"""
    (job,) = sweep_points(parse("a.yaml", recipe.encode(), "recipe").root)
    assert job.tree.read("name") == "one_n128_max_token131072_user$MINE"
