"""What the points of a sweep share is found once, and reported once."""

import json

import pytest
from plain_support import bundle, recipe, values

from infx_recipes import Project
from infx_recipes.compile.build import build_jobs
from infx_recipes.compile.plain import sharing
from infx_recipes.compile.workspace import open_folder
from support import edit, findings, infx, write

SIZES = [1, 2, 4, 8]
SWEPT = {"tp-size": "{tp}", "pp-size": "{pp}", "page-size": "{page}"}


def sweeping(root, **sweep):
    return write(root, {"a.yaml": recipe(SWEPT, sweep={"tp": SIZES, "pp": SIZES, "page": [1, 64]} | sweep)})


def errors_of(root, *options):
    return [each for each in findings(root, *options) if each["severity"] == "error"]


def test_sizes_that_do_not_fit_are_one_finding_that_names_them(tmp_path):
    (error,) = errors_of(sweeping(tmp_path))
    assert error["message"] == (
        "each agg worker is given 8 GPUs, but its engine uses 16, 32 or 64 "
        "(12 of the sweep's 32 jobs: tp=2 pp=8; tp=4 pp=4|8; tp=8 pp=2|4|8)"
    )
    assert error["points"][:2] == ["a/demo_tp2_pp8_page1", "a/demo_tp2_pp8_page64"]
    assert [line["text"] for line in error["related"]] == ["tp:", "pp:"]


def test_many_sizes_are_named_by_their_product(tmp_path):
    args = {"tp-size": "{tp}", "pp-size": "{pp}", "dp-size": "{dp}"}
    write(tmp_path, {"a.yaml": recipe(args, sweep=dict.fromkeys(("tp", "pp", "dp"), SIZES))})
    (error,) = errors_of(tmp_path)
    assert (
        "(44 of the sweep's 64 jobs: wherever tp*pp*dp is above 8, as for tp=1 pp=2 dp=8)" in error["message"]
    )


def test_two_numbers_that_vary_are_not_listed_as_if_every_pair_failed(tmp_path):
    args = {"tp-size": "{tp}", "dp-size": "{dp}", "enable-dp-attention": True}
    write(tmp_path, {"a.yaml": recipe(args, sweep={"tp": [2, 4], "dp": [4, 8]})})
    (finding,) = findings(tmp_path, rule="attention-ranks")
    assert finding["message"] == (
        "4 attention ranks do not divide TP 2, and likewise for other values "
        "(3 of the sweep's 4 jobs: tp=2 dp=4|8; tp=4 dp=8)"
    )


def test_fault_of_every_point_has_only_a_count(tmp_path):
    (error,) = errors_of(sweeping(tmp_path, tp=[16], pp=[1]))
    assert error["message"].endswith("uses 16 (all 2 of the sweep's jobs)")


def test_no_value_is_blamed_where_the_variant_decides(tmp_path):
    base = values({"page-size": "{page}", "tp-size": 16}, sweep={"page": [1, 64]})
    write(tmp_path, {"a.yaml": bundle(base, override_one={}, override_two={"resources": {"agg_nodes": 2}})})
    (error,) = errors_of(tmp_path)
    assert error["points"] == ["a/demo_one_page1", "a/demo_one_page64"]
    assert "page=" not in error["message"]


def test_baseline_outlives_a_narrowed_sweep_and_shows_only_what_a_wider_one_adds(tmp_path):
    assert infx(sweeping(tmp_path), "check", "--update-baseline").code == 0
    assert json.loads(infx(tmp_path, "check", "--format", "json").out)["baselined"] == 2
    assert errors_of(sweeping(tmp_path, pp=[1, 2], page=[1, 16, 64])) == []
    (error,) = errors_of(sweeping(tmp_path, pp=[*SIZES, 16]))
    assert error["message"].endswith("uses 128 (2 of the sweep's 40 jobs: tp=8 pp=16)")


@pytest.mark.parametrize("scope", ["config-key: b200/*", "file: b200/*.yaml"])
def test_waiver_names_a_recipe_by_its_path(tmp_path, scope):
    sweeping(tmp_path / "b200")
    sweeping(tmp_path / "h200")
    write(tmp_path, {"infx.yaml": f"waivers: [{{rule: worker-gpus, {scope}, reason: we skip these}}]"})
    assert [error["file"] for error in errors_of(tmp_path)] == ["h200/a.yaml"]


@pytest.mark.parametrize(
    ("args", "sweep", "message"),
    [
        ({"page-size": "{pgae}"}, {"page": [1]}, "no sweep fills in {pgae}, so page-size gets it as text"),
        ({}, {"page": [1, 64]}, "nothing uses {page}, so its 2 values give the same job"),
        ({"disable-radix-cache": "{on}"}, {"on": [False]}, "passes --disable-radix-cache True or"),
    ],
)
def test_placeholder_that_does_not_do_what_was_meant(tmp_path, args, sweep, message):
    write(tmp_path, {"a.yaml": recipe(args, sweep=sweep)})
    (finding,) = findings(tmp_path, rule="sweep-placeholder")
    assert message in finding["message"]


def test_swept_size_of_data_parallel_vllm_is_a_warning_unless_vllm_launches_itself(tmp_path):
    backend = {"type": "vllm", "vllm_config": {"aggregated": {"data-parallel-size": "{dp}"}}}
    text = json.dumps(values(frontend={"type": "dynamo"}, sweep={"dp": [4]}) | {"backend": backend})
    write(tmp_path, {"a.yaml": text})
    assert findings(tmp_path, rule="sweep-placeholder")
    assert findings(tmp_path, rule="worker-gpus")[0]["severity"] == "error"
    edit(tmp_path / "a.yaml", '"dynamo"', '"vllm", "enable_multiple_frontends": false')
    assert not findings(tmp_path, rule="sweep-placeholder")
    assert findings(tmp_path, rule="worker-gpus")[0]["severity"] == "warning"


def test_work_runs_once_for_each_value_that_it_reads(tmp_path):
    (jobs,) = sharing.groups_of(build_jobs(open_folder(sweeping(tmp_path))[1]).jobs)
    assert [len(group.ids) for _, group in jobs.map(lambda job: job.image.value)] == [32]
    sizes = [(size, group.ids) for size, group in jobs.map(lambda job: job.recipe.roles["agg"].size("tp"))]
    assert [(size, len(ids)) for size, ids in sizes] == [(size, 8) for size in SIZES]
    assert all(f"_tp{size}_" in id for size, ids in sizes for id in ids)


@pytest.mark.parametrize("image", [None, "v0.5.20"])
def test_sharing_changes_no_finding(tmp_path, monkeypatch, image):
    args = {"tp-size": "{tp}", "context-length": 4096, "max-running-requests": 8, "mem-fraction-static": 0.8}
    text = recipe(
        args,
        model={"container": "lmsysorg/sglang:{tag}", "path": "hf:{model}"},
        resources={"agg_workers": "{workers}"},
        benchmark={"isl": "{isl}", "concurrencies": "{conc}"},
        sweep={
            "tp": [4, 8],
            "tag": ["v0.5.15", "latest"],
            "model": ["acme/Demo", "deepseek-ai/DeepSeek-R1-0528"],
            "workers": [1, 2],
            "isl": [1024, 8192],
            "conc": [4, 512],
        },
    )
    write(tmp_path, {"a.yaml": text, "srtslurm.yaml": "default_account: lab"})

    def report():
        result = Project.open(tmp_path).check(image=image)
        return result.diagnostics, sorted(
            (gap.rule, gap.reason, sorted(gap.points)) for gap in result.not_checked
        )

    shared = report()
    monkeypatch.setattr(sharing, "_FEWEST_POINTS", 1000)
    assert shared == report()
    assert {"worker-gpus", "context-length", "decode-slots", "memory-floor"} <= {
        each.rule for each in shared[0]
    }


def test_sharing_changes_no_finding_about_flags(tmp_path, monkeypatch):
    args = {"kv-cache-dtype": "{cache}", "cuda-graph-max-bs": "{size}", "page-size": "{size}", "page_size": 1}
    sweep = {"cache": ["auto", "fp3", "bf16"], "size": [1, 64]}
    write(tmp_path, {"a.yaml": recipe(args, model={"container": "lmsysorg/sglang:v0.5.19"}, sweep=sweep)})
    shared = Project.open(tmp_path).check().diagnostics
    monkeypatch.setattr(sharing, "_FEWEST_POINTS", 1000)
    assert shared == Project.open(tmp_path).check().diagnostics
    reach = {finding.rule: len(finding.points) for finding in shared}
    assert (reach["engine-flag"], reach["deprecated-flag"], reach["duplicate-flag"]) == (2, 6, 6)


def test_sharing_keeps_each_points_own_load(tmp_path):
    text = recipe(benchmark={"concurrencies": "{conc}"}, sweep={"conc": [[], [4]], "run": list(range(6))})
    report = Project.open(write(tmp_path, {"a.yaml": text})).check()
    (gap,) = [gap for gap in report.not_checked if gap.rule == "decode-slots"]
    assert gap.points == [f"a/demo_conc-4-_run{run}" for run in range(6)]


def test_refusal_by_srtctl_says_which_values_cause_it(tmp_path):
    text = recipe(resources={"gpus_per_node": "{size}"}, sweep={"size": [0, 8], "run": [1, 2]})
    (finding,) = findings(write(tmp_path, {"a.yaml": text}), rule="srtctl")
    assert finding["message"].endswith("(2 of the sweep's 4 jobs: size=0)")


def test_admitted_word_for_nodes_is_not_counted_as_none(tmp_path):
    roles = {"agg": {"nodes": "auto", "workers": 1, "gpus": 8, "args": {"tp-size": 8}}}
    newer = values() | {"schema": 2, "resources": {"gpus_per_node": 8}, "engine": "sglang", "roles": roles}
    del newer["backend"], newer["frontend"]
    write(tmp_path, {"a.yaml": json.dumps(newer), "infx.yaml": "allow-values: {roles.agg.nodes: [auto]}"})
    report = Project.open(tmp_path).check()
    assert "worker-nodes" not in [finding.rule for finding in report.diagnostics]
    assert "worker-nodes" in [gap.rule for gap in report.not_checked]


@pytest.mark.parametrize(
    ("changes", "bad"),
    [
        ({"benchmark": {"isl": "{value}"}}, "many"),
        ({"resources": {"gpus_per_node": "{value}"}}, 0),
        ({"environment": {"A": "{value}"}}, [1]),
    ],
)
def test_only_the_points_that_srtctl_refuses_are_lost(tmp_path, changes, bad):
    write(
        tmp_path,
        {"a.yaml": recipe({"page-size": "{page}"}, **changes, sweep={"page": SIZES, "value": [8, bad]})},
    )
    build = build_jobs(open_folder(tmp_path)[1])
    assert [job.point.id for job in build.jobs] == [f"a/demo_page{size}_value8" for size in SIZES]
    (error,) = build.diagnostics
    assert len(error.points) == len(SIZES)
