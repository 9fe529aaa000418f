"""Findings as a pull request and a terminal show them."""

import json
import re

import pytest

from infx_recipes.model.diagnostics import fault
from support import MASTER, RECIPE, commit, edit, git, infx, project, tree, write

ORPHANS = {f"recipes/demo/a{number}.yaml": "name: old\n" for number in range(12)}


@pytest.mark.parametrize(
    ("text", "path", "key", "marked"),
    [
        ("é: 'x y'  # z\n", ["é"], False, "'x y'"),
        ('"a b": 1\n', ["a b"], True, '"a b"'),
        ("long:\n  a: 1\n", ["long"], False, "long"),
        ("- {a: 1,\n   b: 2}\n", [0], False, "{a: 1,\n   b: 2}"),
        ("- first: 1\n  b: 2\n", [0], False, "first"),
        ("a: &x word\nb: *x\n", ["b"], True, "b"),
    ],
)
def test_range_is_exactly_the_text_at_fault(text, path, key, marked):
    finding = fault("rule", "message", tree(text).get(*path), key=key)
    lines = text.splitlines(keepends=True)
    start = len("".join(lines[: finding.line - 1])) + finding.column - 1
    assert text[start : len("".join(lines[: finding.end_line - 1])) + finding.end_column - 1] == marked


def test_sarif_fingerprints_are_distinct_and_do_not_move_with_their_lines(tmp_path):
    def results():
        return json.loads(infx(tmp_path, "check", "--format", "sarif").out)["runs"][0]["results"]

    edit(project(tmp_path, files=ORPHANS) / RECIPE, "name: demo\n", "name: demo\n" * 3)
    before = results()
    edit(tmp_path / RECIPE, "schema", "# A comment\nschema")
    prints = [[result["partialFingerprints"] for result in run] for run in (before, results())]
    assert (prints[0], len(set(map(str, prints[0])))) == (prints[1], len(before))
    assert before != results()


@pytest.mark.parametrize(
    ("options", "env"), [(["--base", "origin/main..."], {}), ([], {"GITHUB_BASE_REF": "main"})]
)
def test_annotations_start_with_the_changes_own_even_in_a_file_that_it_did_not_touch(tmp_path, options, env):
    root = project(tmp_path / "sub", files=ORPHANS)
    commit(write(root, {"recipes/demo/z.yaml": (root / RECIPE).read_text()}).parent)
    git(tmp_path, "update-ref", "refs/remotes/origin/main", "HEAD")
    edit(root / MASTER, "recipe.yaml", "z.yaml")
    commit(commit(tmp_path))
    out = infx(tmp_path, "check", "--format", "github", *options, env=env).out
    files = re.findall(r"^::warning file=([^,]+)", out, re.MULTILINE)
    assert (files[0], len(files)) == (f"sub/{RECIPE}", 13)


def test_text_ends_with_the_errors_and_totals_by_rule(tmp_path):
    out = infx(
        project(
            tmp_path, recipe={"model": {"precision": "fp8"}}, files={"recipes/z/z.yaml": "name: z"} | ORPHANS
        ),
        "check",
    ).out
    assert re.findall(r"^(error|warning)\[", out, re.MULTILINE) == [
        "warning",
        "error",
    ]  # 13 alike are shown as one
    assert "By rule:\n  bound-key      1 error\n  orphan-recipe  13 warnings\n" in out
