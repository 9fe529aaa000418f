"""`--vary`, `--skip-errors`, `--canary`, and selecting by path or among a run's jobs."""

import json
from pathlib import Path

import pytest
import yaml
from runs_support import ONE, SUBMIT, states, status

from infx_recipes import Project, Sweep
from infx_recipes.compile.vary import variations
from infx_recipes.submit.record import RunRecord
from support import MASTER, RECIPE, edit, infx, project, write

FRACTION = "roles.agg.args.mem-fraction-static"
PLAIN = """
name: one
model: {path: "hf:acme/Demo", container: "lmsysorg/sglang:v0.5.15", precision: fp8}
resources: {gpu_type: h200, gpus_per_node: 8, agg_nodes: 1, agg_workers: 1}
backend: {type: sglang, sglang_config: {aggregated: {tp-size: 8}}}
benchmark: {type: sa-bench, isl: 1024, osl: 1024, concurrencies: [4, 8]}
"""


@pytest.mark.parametrize(
    ("options", "suffixes"),
    [
        (["a.x=1,2", "a.b=on"], ["+b=on+x=1", "+b=on+x=2"]),
        (["roles.decode.args.x=1", "roles.prefill.args.x=1"], ["+decode.x=1+prefill.x=1"]),
        (["a.x=1", "b.x=2"], ["+a.x=1+b.x=2"]),
    ],
)
def test_ids_hold_the_values(options, suffixes):
    assert [variation.suffix for variation in variations(options)] == suffixes


def test_value_may_hold_commas_and_its_id_holds_no_slash_or_secret():
    values = variations(["""a=[1,2], "x,y",{"k": 1, "l": 2},it's,a/b,a b"""])
    assert [each.values["a"] for each in values] == [
        "[1,2]",
        '"x,y"',
        '{"k": 1, "l": 2}',
        "it's",
        "a/b",
        "a b",
    ]
    values += variations(["environment.HF_TOKEN=sesame,barley"])
    assert len({each.suffix for each in values}) == 8
    assert not any(word in each.suffix for each in values for word in ("/", " ", "sesame"))


@pytest.mark.parametrize("options", [["a"], ["a=1,"], ["=1"], ["a=1,1"], ["a.b=1", "a=2"]])
def test_mistaken_vary_is_wrong_usage(tmp_path, options):
    project(tmp_path)
    for command in ("matrix", "check"):
        assert infx(tmp_path, command, *(f"--vary={option}" for option in options)).code == 2


def test_each_combination_is_checked_like_any_job(tmp_path):
    project(tmp_path)
    run = infx(tmp_path, "check", "--format=json", "--vary", "roles.agg.args.kv-cache-dtype=auto,fp7")
    (error,) = [finding for finding in json.loads(run.out)["diagnostics"] if finding["severity"] == "error"]
    assert (run.code, error["points"], error["file"]) == (
        1,
        ["demo/8k1k-tp8-c4+kv-cache-dtype=fp7"],
        "--vary roles.agg.args.kv-cache-dtype=fp7",
    )


def test_reports_for_github_do_not_give_a_varied_value_as_a_file(tmp_path):
    project(tmp_path)
    option = "roles.agg.args.kv-cache-dtype=fp7"
    annotations = infx(tmp_path, "check", "--format=github", "--vary", option).out
    assert f"::error title=engine-flag::--vary {option}: " in annotations
    log = json.loads(infx(tmp_path, "check", "--format=sarif", "--vary", option).out)
    (error,) = (result for result in log["runs"][0]["results"] if result["level"] == "error")
    assert error["locations"] == [{"physicalLocation": {"artifactLocation": {"uri": "infx.yaml"}}}]
    assert error["message"]["text"].startswith(f"--vary {option}: ")


@pytest.mark.parametrize(
    "option",
    ["model.container=a,b", "roles.agg.args.tensor-parallel-size=4,8", "roles.decode.args.page-size=1,64"],
)
def test_vary_cannot_mislabel_a_row(tmp_path, option):
    project(tmp_path)
    for command in (["matrix"], ["check"], ["submit", "--dry-run", "--run-dir=run"]):
        run = infx(tmp_path, *command, "--vary", option)
        assert (run.code, "--set" in run.out + run.err) == (1, False)


def test_plain_recipes_are_varied_and_selected_by_path(tmp_path):
    write(tmp_path, {"a/one.yaml": PLAIN, "b/broken.yaml": "name: [", "infx.yaml": "{}"})
    path = "backend.sglang_config.aggregated.mem-fraction-static"
    run = infx(tmp_path, "matrix", "a", "--vary", f"{path}=0.8,0.9", "--conc", 8, "--format=json")
    assert [(row["id"], row["varied"], row["conc"]) for row in json.loads(run.out)] == [
        (f"a/one/one+mem-fraction-static={value}", {path: value}, [8]) for value in ("0.8", "0.9")
    ]
    swept = infx(tmp_path, "matrix", "a", "--vary", "sweep.n=[1,2]")
    assert (swept.code, "cannot have a sweep from --vary" in swept.err) == (1, True)
    idle = infx(tmp_path, "check", "a", "--vary", "backend.decode_environment.A=1,2")
    assert (idle.code, "the job has no decode worker" in idle.out) == (1, True)


@pytest.mark.parametrize("point", ["demo/8k1k-tp8-c4+mem-fraction-static=0.9", "*=0.9", "static=0.9"])
def test_a_varied_job_is_selected_by_its_id(tmp_path, point):
    opened = Project.open(project(tmp_path))
    names = opened.matrix(Sweep(points=[point], vary=[f"{FRACTION}=0.8,0.9"])).names
    assert names == ["demo/8k1k-tp8-c4+mem-fraction-static=0.9"]
    assert "give the --vary" in infx(tmp_path, "matrix", "--point", point).err


def test_a_retry_in_a_mistyped_folder_sends_nothing(tmp_path):
    run = infx(project(tmp_path), "submit", "--run-dir=rnu", "--yes", "--retry")
    assert (run.code, "there is no run in" in run.err, (tmp_path / "rnu").exists()) == (1, True, False)


def test_a_varied_secret_is_in_no_file_that_others_can_read_and_in_no_report(lab, slurm):
    slurm.hold()
    assert infx(lab, *SUBMIT, *ONE, "--vary", "environment.HF_TOKEN=sesame").code == 0
    holders = [path for path in (lab / "run").rglob("*") if path.is_file() and b"sesame" in path.read_bytes()]
    assert {path.stat().st_mode & 0o077 for path in holders} == {0}
    write(lab, {"hooks/job": "echo sesame was refused; exit 1\n"})
    slurm.hold(False)
    slurm.drain()
    assert status(lab)[0]["log-tail"] == ["****** was refused"]


def test_path_selects_the_rows_that_it_reaches(tmp_path):
    project(tmp_path, row={"worker": {}})
    master = yaml.safe_load((tmp_path / MASTER).read_text())
    master["other"] = master["demo"] | {"srt-recipe-dir": "other"}
    write(
        tmp_path,
        {MASTER: yaml.safe_dump(master), "recipes/other/recipe.yaml": (tmp_path / RECIPE).read_text()},
    )
    opened = Project.open(tmp_path)
    assert opened.matrix(Sweep(paths=[RECIPE])).rows == opened.matrix(Sweep(config_keys=["demo"])).rows


def test_varied_jobs_have_names_of_their_own_and_keep_their_values_in_a_retry(lab, slurm):
    slurm.hold()
    write(lab, {"hooks/before": 'echo "$RESULT_FILENAME" >>"$HOOKS/names"\n'})
    assert infx(lab, *SUBMIT, *ONE, "--vary", f"{FRACTION}=0.8,0.85").code == 0
    assert infx(lab, "cancel", "run", "--vary", f"{FRACTION}=0.85").out.endswith("Cancelled 1 job.\n")
    for sweep in (Sweep(), Sweep(concurrencies=[1]), Sweep(points=[status(lab)[1]["id"]])):
        assert Project.open(lab).plan(lab / "run", sweep, retry=True).jobs == [status(lab)[1]["id"]]
    assert infx(lab, *SUBMIT, "--retry").code == 0
    assert [job["id"].partition("+")[2] for job in status(lab)] == [
        f"mem-fraction-static={v}" for v in (0.8, 0.85)
    ]
    assert "mem-fraction-static: 0.85" in Path(status(lab)[1]["folder"], "recipe.yaml").read_text()
    kept = [RunRecord.open(lab / "run").provenance(number) for number in (1, 2, 3)]
    assert [each.varied[FRACTION] for each in kept] == ["0.8", "0.85", "0.85"]
    assert (lab / "hooks/names").read_text().split() == [each.result_name for each in kept]
    assert len({(each.result_name, each.fingerprint) for each in kept}) == 2
    origin = next(value for value in kept[0].values if value.path == "roles.agg.gpus")
    assert (origin.value, origin.file, origin.line > 0) == (8, RECIPE, True)


def test_skip_errors_sends_the_sound_jobs_and_lists_the_rest(lab, slurm):
    slurm.hold()
    varied = (*SUBMIT, *ONE, "--vary", "roles.agg.args.kv-cache-dtype=auto,fp7")
    assert (infx(lab, *varied).code, slurm.jobs(lab)) == (1, {})
    sent = infx(lab, *varied, "--skip-errors")
    assert (sent.code, "  demo/8k1k-tp8-c1+kv-cache-dtype=fp7\n" in sent.out) == (0, True)
    assert states(lab) == ["pending", "not-submitted"]


def test_skip_errors_passes_a_broken_file_but_not_broken_settings(tmp_path):
    write(
        tmp_path, {"one.yaml": PLAIN, "two.yaml": PLAIN + "model: [", "srtslurm.yaml": "default_partition: a"}
    )
    plan = Project.open(tmp_path).plan(tmp_path / "run", skip_errors=True)
    assert (plan.failed, plan.jobs, plan.diagnostics[-1].file) == (False, ["one/one"], "two.yaml")
    write(tmp_path, {"infx.yaml": "rules: {no-such-rule: off}"})
    assert Project.open(tmp_path).plan(tmp_path / "run", skip_errors=True).failed


def test_cancel_selects_by_what_the_jobs_were_when_they_were_sent(lab, slurm):
    slurm.hold()
    assert infx(lab, *SUBMIT).code == infx(lab, "cancel", "run", "--trim-conc").code == 0
    write(lab, {MASTER: None})
    assert infx(lab, "cancel", "run", "--framework", "vllm").code == 1
    assert (
        infx(lab, "cancel", "run", "--framework", "sglang", "--config-key", "de*", "--min-conc", 3).code == 0
    )
    assert states(lab) == ["cancelled", "pending", "cancelled"]


def test_cheapest_twin_goes_first_and_its_failure_cancels_the_rest(lab, slurm):
    slurm.hold()
    edit(lab / MASTER, "- 1\n", "- 8\n")
    write(lab, {"hooks/job": '! grep -q "static: 0.9" recipe.yaml\n'})
    sent = infx(lab, *SUBMIT, "--min-conc", 4, "--vary", f"{FRACTION}=0.8,0.9", "--canary", "--max-nodes", 2)
    assert (sent.code, "Waiting for a canary: 2 of 4 jobs" in sent.out) == (0, True)
    slurm.hold(False)
    slurm.drain()
    jobs = {
        job["id"].removeprefix("demo/8k1k-tp8-").replace("mem-fraction-static=", ""): job
        for job in status(lab)
    }
    assert {name: job["state"] for name, job in jobs.items()} == {
        "c4+0.8": "completed",
        "c8+0.8": "completed",
        "c4+0.9": "failed",
        "c8+0.9": "cancelled",
    }
    assert jobs["c8+0.9"]["detail"] == f"its canary {jobs['c4+0.9']['id']} failed"
    assert Project.open(lab).plan(lab / "run", retry=True).behind_canary == 1


def test_twin_of_a_canary_that_has_ended_meanwhile_is_not_sent(lab, slurm, monkeypatch):
    slurm.hold()
    monkeypatch.setattr("infx_recipes.submit.canaries._FRESH_SECONDS", 0)
    opened = Project.open(lab)
    sent = opened.submit(
        opened.plan(lab / "run", canary=True),
        report=lambda job: job.slurm_job_id and slurm("scancel", job.slurm_job_id),
    )
    assert [job.detail for job in sent[1:]] == ["its canary demo/8k1k-tp8-c1 was cancelled"] * 2
    assert (states(lab), len(slurm.jobs(lab))) == (["cancelled"] * 3, 1)
