"""Reviewing a folder of plain recipes."""

import json

import pytest

from support import commit, contents, edit, infx, write

RECIPE = """
schema: 2
name: chat
model: {path: weights, container: "lmsysorg/sglang:v0.5.15-cu130", precision: fp8}
resources: {gpu_type: h200, gpus_per_node: 8}
engine: sglang
roles:
  agg:
    nodes: 1
    workers: 1
    gpus: 8
    args:
      tensor-parallel-size: 8
      max-running-requests: "{batch}"
benchmark: {type: sa-bench, isl: 1024, osl: 1024, concurrencies: [4]}
sweep:
  batch: [16, 32]
"""
FILE = "team/chat.yaml"
IDS = ["team/chat/chat_batch16", "team/chat/chat_batch32"]


@pytest.fixture
def root(tmp_path):
    site = "default_account: a\nmodel_paths:\n  weights: /models/one\n  unused: /models/two\n"
    return commit(write(tmp_path, {FILE: RECIPE, "srtslurm.yaml": site}))


def diff(root):
    return json.loads(infx(root, "diff", "--base", "HEAD", "--format", "json").out)


def test_edit_is_blamed_and_the_printed_entry_passes_the_gate(root):
    edit(root / FILE, "osl: 1024", "osl: 512")
    result, run = diff(root), infx(root, "diff", "--base", "HEAD", "--require-changelog")
    assert (result["changed"], {group["origin"]["line"] for group in result["groups"]}) == (IDS, {14})
    assert (run.code, "row" in run.out + run.err) == (1, False)
    write(
        root, {"perf-changelog.yaml": next(text for text in run.out.split("\n\n") if text.startswith("- "))}
    )
    assert infx(root, "diff", "--base", "HEAD", "--require-changelog").code == 0


@pytest.mark.parametrize(
    ("old", "changed", "missing"), [("one", IDS, ["team/chat"]), ("two", [], []), (": a", IDS, [])]
)
def test_own_srtslurm_counts_for_the_jobs_that_use_it(root, old, changed, missing):
    edit(root / "srtslurm.yaml", old, old + "x")
    assert (diff(root)["changed"], diff(root)["missing-from-changelog"]) == (changed, missing)


def test_ignored_recipe_is_not_added_but_a_new_one_beside_it_is(root):
    commit(write(root, {".gitignore": "*.local.yaml\n"}))
    write(root, {"new/mine.local.yaml": RECIPE})
    run = infx(root, "diff", "--base", "HEAD", "--require-changelog")
    assert (run.code, "git keeps no history of new/mine.local.yaml" in run.out) == (0, True)
    result = diff(write(root, {"new/ours.yaml": RECIPE}))
    assert (result["missing-from-changelog"], len(result["notes"])) == (["new/ours"], 1)


def test_renamed_job_and_moved_file_are_still_compared(root):
    edit(root / FILE, "name: chat", "name: talk")
    assert ([pair["old"] for pair in diff(root)["renamed"]], diff(root)["to-rerun"]) == (IDS, [])
    write(root, {FILE: None, "moved.yaml": RECIPE.replace("fp8", "fp4")})
    assert "model.precision" in [group["path"] for group in diff(root)["groups"]]


def test_file_that_does_not_parse_is_not_called_removed(root):
    edit(root / FILE, "engine: sglang", "engine: [")
    assert (diff(root)["removed"], diff(root)["not-compared"]) == ([], IDS)


def test_generate_check_explain_graph_and_fix(root):
    infx(root, "generate")
    before = contents(root)
    assert (infx(root, "generate", "--check").code, infx(root, "check", "--fix").err) == (0, "")
    assert contents(root) == before
    explained = infx(root, "explain", IDS[1], "roles.agg.args.max-running-requests").out
    assert f"the sweep fills {{batch}} with 32, from {FILE}:16:15" in explained
    assert f"The job is from {FILE}." in explained
    assert infx(root, "graph", FILE).out.split() == IDS
    edit(root / FILE, "[16, 32]", "[16]")
    assert "1 removed" in infx(root, "generate", "--check").out
