"""The ordinary mistakes of a first hour each get a message whose fix works."""

import pytest

from support import RECIPE, edit, findings, infx, project

BUNDLE = """
base:
  schema: 2
  name: demo
  resources: {}
  roles: {agg: {nodes: 1, workers: 1, gpus: 8, args: {tp-size: 8}}}
"""


@pytest.mark.parametrize("command", [["check"], ["matrix"], ["submit", "--run-dir", "run", "--dry-run"]])
def test_config_key_in_place_of_a_path(tmp_path, command):
    run = infx(project(tmp_path, settings={"rules": {}}), *command, "demo")
    said = run.out + run.err
    assert (run.code, "use --config-key" in said) == (1, True)
    assert [idle for idle in ("infx.yaml", "--skip-errors", "--engine", "Not checked") if idle in said] == []


def test_revision_without_base(tmp_path):
    run = infx(project(tmp_path), "diff", "main")
    assert (run.code, "--base main" in run.err) == (2, True)
    assert "there is no folder main" in infx(tmp_path, "diff", "main", "HEAD").err


def test_flag_without_its_path(tmp_path):
    root = project(tmp_path)
    assert "it belongs under roles.ROLE.args" in infx(root, "matrix", "--vary", "page-size=1,2").err
    edit(root / RECIPE, "    gpus: 8", "    gpus: 8\n    page-size: 1")
    assert findings(root, rule="schema")[0]["fix"].startswith("it belongs under args\n")


def test_roles_without_schema_2(tmp_path):
    (finding,) = findings(project(tmp_path, recipe={"schema": None}), rule="variant")
    assert finding["fix"].startswith(f"add schema: 2 to {RECIPE}")


def test_expression_without_its_dollar(tmp_path):
    edit(project(tmp_path) / RECIPE, "gpus: 8", "gpus: {{ point.tp }}")
    assert "${{ ... }}" in findings(tmp_path, rule="yaml")[0]["fix"]


def test_concurrency_spelt_out(tmp_path):
    root = project(tmp_path, recipe={"roles": {"agg": {"args": {"page-size": "${{ point.concurrency }}"}}}})
    assert findings(root, rule="expression")[0]["message"].endswith("did you mean conc?")


@pytest.mark.parametrize(
    ("block", "fixes"),
    [
        ("big: {roles: {agg: {gpus: 4}}}", ["write override_big"]),
        ("shared:\n  roles: &roles {agg: {gpus: 4}}", []),
        ("notes: {author: me}", []),
    ],
)
def test_variant_without_its_prefix(tmp_path, block, fixes):
    root = project(tmp_path, row={"srt-recipe": "recipe.yaml:base"}, files={RECIPE: f"{BUNDLE}{block}\n"})
    assert [finding["fix"] for finding in findings(root, rule="ignored-block")] == fixes


def test_writing_the_baseline_says_so(tmp_path):
    assert "Wrote infx-baseline.json" in infx(project(tmp_path), "check", "--update-baseline").err


@pytest.mark.parametrize("command", [["rule"], ["catalog", "--help"]])
def test_list_cuts_no_sentence_short(tmp_path, command):
    assert "...\n" not in infx(tmp_path, *command).out.partition("\n")[2]
