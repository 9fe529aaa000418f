"""What `matrix` and `submit` select, and what they say that it costs. Nothing here needs Slurm."""

import json

import pytest
import yaml

from infx_recipes import Project, Sweep
from support import (
    CLUSTER,
    CORPUS,
    MASTER,
    RECIPE,
    bound,
    commit,
    dump,
    edit,
    infx,
    needs_corpus,
    project,
    write,
)

DRY_RUN = ("submit", "--run-dir", "run", "--dry-run")


def rows(root, *options):
    run = infx(root, "matrix", "--format=json", *options)
    assert run.code == 0, run
    return json.loads(run.out)


def evals(root, *options):
    return [row["conc"] for row in rows(root, *options) if row.get("run-eval")]


def add_entry(root, key, **changes):
    master = yaml.safe_load((root / MASTER).read_text())
    write(root, {MASTER: dump(master | {key: master["demo"] | changes})})


@pytest.fixture
def fleet(tmp_path):
    """`demo` on the cluster lab, and `other` on a cluster of half the time limit."""
    project(tmp_path, row={"conc-list": [4, 64]})
    write(tmp_path, {"recipes/other/recipe.yaml": (tmp_path / RECIPE).read_text()})
    write(tmp_path, {"clusters/far.yaml": (tmp_path / CLUSTER).read_text()})
    edit(
        tmp_path / "clusters/far.yaml",
        "network-interface:",
        "default-time-limit: '0-4'\n    network-interface:",
    )
    add_entry(tmp_path, "other", **{"runner": "cluster:far", "precision": "fp4", "srt-recipe-dir": "other"})
    return tmp_path


@pytest.mark.parametrize(
    ("options", "selected"),
    [
        ("", "demo-4 demo-64 other-4 other-64"),
        ("--point */*-c4 --point other/*", "demo-4 other-4 other-64"),
        ("--runner far", "other-4 other-64"),
        ("--runner cluster:lab --framework sglang --min-conc 5", "demo-64"),
        ("--precision fp4 --conc 4", "other-4"),
        ("--seq-lens 8k1k --scenario fixed-seq-len --single-node --max-conc 4", "demo-4 other-4"),
        ("--seq-lens 1024/1024", ""),
        ("--multi-node", ""),
        ("--trim-conc --cluster lab", "demo-4"),
        ("--shard 1/3", "demo-4 other-64"),
        ("--shard 3/3", "other-4"),
    ],
)
def test_filters(fleet, options, selected):
    assert " ".join(f"{row['config-key']}-{row['conc']}" for row in rows(fleet, *options.split())) == selected


@pytest.mark.parametrize(
    ("options", "code", "said"),
    [
        ("--framework sglang --framework sglnag", 1, "did you mean sglang?"),
        ("--point demo/nothing", 1, "no job has the id"),
        ("--conc 5", 1, "no job has the concurrency 5"),
        ("--shard 0/2", 2, "from 1 to N"),
        ("--shard half", 2, "I/N"),
        ("--seq-lens long", 2, "8k1k"),
        ("--smoke --evals", 2, "only one of"),
    ],
)
def test_mistaken_selection_is_refused(fleet, options, code, said):
    run = infx(fleet, "matrix", *options.split())
    assert (run.code, said in run.err) == (code, True)


def test_base_selects_what_an_edit_changes_or_adds(fleet):
    commit(fleet)
    assert rows(fleet, "--base", "HEAD") == []
    edit(
        fleet / "recipes/other/recipe.yaml",
        "tensor-parallel-size: 8",
        "tensor-parallel-size: 8\n      page-size: 64",
    )
    edit(fleet / MASTER, "- 64", "- 128")
    assert [row["id"] for row in rows(fleet, "--base", "HEAD")] == [
        "demo/8k1k-tp8-c128",
        "other/8k1k-tp8-c4",
        "other/8k1k-tp8-c64",
    ]


def test_base_leaves_out_what_diff_says_needs_no_run(fleet):
    commit(fleet)
    edit(fleet / CLUSTER, "partition: batch", "partition: batch\n  account: another")
    assert json.loads(infx(fleet, "diff", "--base", "HEAD", "--format=json").out)["to-rerun"] == []
    assert rows(fleet, "--base", "HEAD") == []
    planned = infx(fleet, *DRY_RUN, "--base", "HEAD")
    assert (planned.out, "left out: 2 jobs" in planned.err) == ("Nothing to submit.\n", True)


def test_cost_ends_the_table_and_keeps_out_of_the_json(fleet):
    cost = (
        "Cost on far: 2 jobs, 2 nodes, 16 GPUs, at most 64 GPU-hours\n"
        "Cost on lab: 2 jobs, 2 nodes, 16 GPUs, at most 128 GPU-hours\n"
    )
    assert infx(fleet, "matrix").out.endswith(cost)
    assert infx(fleet, "matrix", "--format=json").err == cost
    write(fleet, {RECIPE: (fleet / RECIPE).read_text() + "slurm: {time_limit: UNLIMITED}\n"})
    assert infx(fleet, "matrix").out.endswith("16 GPUs, and no known time limit for 2 jobs\n")


def test_allocation_counts_a_dedicated_node_and_idle_gpus(tmp_path):
    recipe = {"frontend": {"placement": {"node": "dedicated"}}, "roles": {"agg": {"gpus": 4}}}
    (row,) = rows(project(tmp_path, row={"worker": {"tp": 4}}, recipe=recipe))
    assert (row["node-count"], row["allocation"]) == (1, {"nodes": 2, "gpus": 16})


@needs_corpus
def test_allocation_is_what_srtctl_asks_for_on_the_fleet():
    run = infx(CORPUS / "fleet", "matrix", "--format=json")
    nodes = {row["id"]: row["allocation"]["nodes"] for row in json.loads(run.out)}
    assert nodes == json.loads((CORPUS / "fleet/nodes.json").read_text())
    assert "at most 256 jobs, and these are 496; split them with --shard 1/2" in run.err


def test_point_that_does_not_compile_is_listed_without_an_allocation(tmp_path):
    run = infx(project(tmp_path, recipe={"nonsense": 1}), "matrix", "--format=json")
    assert (run.code, json.loads(run.out)[0]["allocation"], "leaves out 1 job" in run.err) == (0, None, True)


def test_concurrency_filter_narrows_a_multi_node_job(tmp_path):
    project(tmp_path, row={"prefill": {}, "conc-list": [8, 4, 16]})
    assert [
        rows(tmp_path, "--env", option)[0]["env"]["CONC_LIST"] for option in ("--min-conc=8", "--trim-conc")
    ] == ["8 16", "4"]
    assert Project.open(tmp_path).matrix(Sweep(trim_conc=True)).names[0].endswith("+c4")


def test_single_node_evals_are_at_the_middle_and_highest_concurrency(tmp_path):
    project(tmp_path, row={"conc-list": [4, 16, 32, 64, 128]})
    assert (evals(tmp_path), evals(tmp_path, "--evals")) == ([], [64, 128])
    assert evals(tmp_path, "--all-evals") == [4, 16, 32, 64, 128]
    assert evals(tmp_path, "--evals", "--trim-conc") == [4]
    smoke = [
        (row["conc"], row["env"]["RUN_EVAL"], row["env"]["EVAL_ONLY"])
        for row in rows(tmp_path, "--smoke", "--env")
    ]
    assert smoke == [(4, "false", "false"), (4, "true", "true")]
    project(tmp_path, row={"conc-list": [64]}, scenario={"isl": 1024})
    assert evals(tmp_path, "--all-evals") == []


def test_multi_node_eval_binds_the_eval_recipe_and_needs_no_power(tmp_path):
    row = {"prefill": {}, "conc-list": [4, 32], "eval-srt-recipe": "eval.yaml"}
    project(tmp_path, row=row, scenario={"require-power": True})
    write(
        tmp_path, {"recipes/demo/eval.yaml": (tmp_path / RECIPE).read_text().replace("nodes: 1", "nodes: 2")}
    )
    (only,) = rows(tmp_path, "--evals-only", "--env")
    assert (only["eval-conc"], only["eval-only"], "require-power" in only) == (32, True, False)
    assert (only["allocation"]["nodes"], only["env"]["EVAL_CONC"], only["env"]["REQUIRE_POWER"]) == (
        4,
        "32",
        "0",
    )
    (every,) = rows(tmp_path, "--all-evals", "--env")
    assert (every["eval-all-concs"], every["env"]["EVAL_CONC"]) == (True, "4 32")


@pytest.mark.parametrize("row", [{}, {"worker": {}}], ids=["single-node", "multi-node"])
def test_agentx_gets_its_vendors_suite_and_one_default_eval_however_low(tmp_path, row):
    project(
        tmp_path, row=row | {"kv-offloading": "none", "conc-list": [2, 4]}, entry={"model-prefix": "kimik3"}
    )
    chosen = [
        (row["id"][-2:], row["eval-framework"], "eval-only" in row) for row in rows(tmp_path, "--evals")
    ]
    assert chosen == [("c2", "kimi-vendor", False), ("c4", "kimi-vendor", False), ("c4", "lm-eval", True)]
    assert len(set(Project.open(tmp_path).matrix(Sweep(evals="only")).names)) == 3


def test_of_two_evals_with_one_result_the_first_stays(tmp_path):
    project(tmp_path, row={"conc-list": [64]})
    add_entry(tmp_path, "twin", image="lmsysorg/sglang:v0.5.16")
    assert [row["run-eval"] for row in rows(tmp_path, "--evals")] == [True, False]


def test_plain_recipes_are_selected_and_costed(tmp_path):
    recipe = bound(project(tmp_path / "rows")).recipe
    recipe["benchmark"] = {"type": "sa-bench", "isl": 1024, "osl": 1024, "concurrencies": "8x4"}
    root = write(
        tmp_path / "plain", {"a/one.yaml": dump(recipe), "srtslurm.yaml": "default_time_limit: '30'\n"}
    )
    assert infx(root, "matrix", "--framework=sglang", "--seq-lens=1k1k").out.endswith("at most 4 GPU-hours\n")
    assert rows(root, "--min-conc=9") == []
    (due,) = Project.open(root).plan(tmp_path / "run", Sweep(smoke=True)).due
    assert (due.id, due.job.tree.read("benchmark", "concurrencies")) == ("a/one/demo+c4", "4")


def test_dry_run_lists_the_jobs_and_writes_nothing(fleet):
    run = infx(fleet, *DRY_RUN, "--cluster=far", "--conc=4")
    assert run.out == "other/8k1k-tp8-c4\nCost on far: 1 job, 1 node, 8 GPUs, at most 32 GPU-hours\n"
    assert not (fleet / "run").exists()


def test_fault_in_another_entry_does_not_stop_a_submit(fleet):
    write(fleet, {"recipes/other/recipe.yaml": None})
    assert infx(fleet, *DRY_RUN, "--point", "demo/*").code == 0


@pytest.mark.parametrize(
    ("files", "arguments", "code", "said"),
    [
        ({}, DRY_RUN, 1, "one run is for one cluster"),
        ({}, ("submit", "--run-dir=run", "--cluster=lab"), 2, "--yes"),
        (
            {"infx.yaml": "srtctl: {command: bin/none}"},
            ("submit", "--run-dir=run", "--cluster=lab", "-y"),
            1,
            "no program",
        ),
        ({"run/notes.txt": ""}, DRY_RUN, 1, "not the folder of a run"),
        ({"run/record/run.json": '{"version": 3}'}, ("status", "run"), 1, "has version 3"),
        ({"run/record/run.json": "[1"}, ("cancel", "run"), 1, "is damaged"),
        (
            {"run/record/run.json": '{"version": 1, "cluster": "far"}'},
            (*DRY_RUN, "--runner=lab"),
            1,
            "is for cluster far",
        ),
        ({}, ("status", "run"), 1, "there is no run"),
    ],
)
def test_refusals_before_anything_is_submitted(fleet, files, arguments, code, said):
    run = infx(write(fleet, files), *arguments)
    assert (run.code, said in run.err) == (code, True), run


def test_bound_refuses_a_wider_job_and_a_dependency_of_the_recipes_own(tmp_path):
    project(tmp_path, row={"prefill": {}}, recipe={"sbatch_directives": {"dependency": "singleton"}})
    run = infx(tmp_path, *DRY_RUN, "--max-nodes=1")
    assert (run.code, "2 nodes does not fit" in run.err, "sets the job's dependency" in run.err) == (
        1,
        True,
        True,
    )
