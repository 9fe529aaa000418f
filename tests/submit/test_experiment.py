"""From `submit --vary` to a decision, on a real Slurm. The engine and the client are stand-ins."""

import json

from results_support import measurement, results
from runs_support import SUBMIT, states, status

from infx_recipes import Project
from support import RECIPE, commit, edit, findings, infx, project, write

FLAG = "roles.agg.args.max-running-requests"
JOB = """
logs=$(dirname "$(readlink /proc/$$/fd/1)")
setting() { sed -n "s/^ *$1: *//p" recipe.yaml; }
requests=$(setting max-running-requests) fraction=$(setting mem-fraction-static)
if [ "$requests $fraction" = "64 0.95" ]; then
  echo "torch.OutOfMemoryError: CUDA out of memory." > "$logs/node1_agg_w0.out"
  exit 1
fi
sed "s/4000.0/${requests}00/" "$HOOKS/result.json" > "$logs/$RESULT_FILENAME.json"
"""


def test_vary_fail_find_the_cause_mend_and_compare(lab, slurm):
    mounts = [f"{lab}/clusters:/data"]  # each run mounts its own copy, which is no difference between them
    project(lab, recipe={"roles": {"agg": {"args": {"mem-fraction-static": 0.95}}}, "extra_mount": mounts})
    write(
        lab, {"hooks/job": JOB, "hooks/result.json": measurement(), ".gitignore": "/run\n/mended\n/hooks\n"}
    )
    commit(lab)
    vary = ("--vary", f"{FLAG}=16,32,64")
    assert infx(lab, *SUBMIT, *vary).code == 0
    slurm.drain()

    *_, failed = status(lab)
    line = (lab / RECIPE).read_text().splitlines().index("      mem-fraction-static: 0.95") + 1
    assert states(lab) == ["completed", "completed", "failed"]
    assert (failed["cause"]["kind"], failed["cause"]["retry"]) == ("gpu-oom", "no")
    assert (
        f"lower  roles.agg.args.mem-fraction-static  0.95  {RECIPE}:{line}" in infx(lab, "status", "run").out
    )
    assert "a retry cannot help" in infx(lab, *SUBMIT, "--retry", "--dry-run").err
    assert infx(lab, "catalog", "run", "run").code == 0
    (finding,) = findings(lab, *vary, rule="failed-before")
    assert (finding["severity"], finding["line"], failed["id"] in finding["message"]) == ("error", line, True)

    edit(lab / RECIPE, "0.95", "0.9")
    assert "cannot help" not in infx(lab, *SUBMIT, "--retry", "--dry-run").err
    assert infx(lab, "submit", "--run-dir", "mended", "--yes", *vary).code == 0
    slurm.drain()
    report = results(lab, "mended", "--against", "run")
    assert [(r["varied"][FLAG], r["tput_per_gpu"], r["best"], r["verdict"]) for r in report["results"]] == [
        ("16", 200, False, "same"),
        ("32", 400, False, "same"),
        ("64", 800, True, None),
    ]
    assert {(d["path"], d["old"], d["new"], d["file"], d["line"]) for d in report["differences"]} == {
        ("roles.agg.args.mem-fraction-static", 0.95, 0.9, RECIPE, line)
    }
    job = report["jobs"][0]
    assert (job["labels"]["tp"], len(job["commit"]), job["has_edits"], len(job["fingerprint"])) == (
        8,
        40,
        True,
        64,
    )
    assert job["gpu_hours"] is not None
    assert (
        "max-running-requests=64" in infx(lab, "results", "mended").out.partition("+100.0% over the next")[0]
    )


def test_a_job_that_slurm_calls_completed_fails_by_its_result_and_is_retried(lab, slurm, monkeypatch):
    write(
        lab, {"hooks/job": JOB.replace("${requests}", "40"), "hooks/result.json": measurement(1, completed=0)}
    )
    assert infx(lab, *SUBMIT, "--conc", "1").code == 0
    slurm.drain()
    assert (states(lab), infx(lab, "status", "run", "--require-completed").code) == (["failed"], 1)

    write(lab, {"hooks/result.json": measurement(1)})
    assert infx(lab, *SUBMIT, "--retry").code == 0
    slurm.drain()
    assert states(lab) == ["completed"]

    (lab / "run").rename(lab / "moved")
    monkeypatch.setenv("PATH", "")
    run = infx(lab, "results", "moved", "--format=json")
    report = json.loads(run.out)
    assert (run.err, report["jobs"][0]["state"], report["results"][0]["tput_per_gpu"]) == (
        "",
        "completed",
        500,
    )


def test_a_job_without_a_valid_result_is_no_proof_as_a_canary(lab, slurm):
    write(
        lab, {"hooks/job": JOB.replace("${requests}", "40"), "hooks/result.json": measurement(1, completed=0)}
    )
    assert infx(lab, *SUBMIT, "--conc", "1").code == 0
    slurm.drain()
    slurm.hold()
    assert infx(lab, *SUBMIT, "--canary", "--min-conc", "2").code == 0
    canary, twin = slurm.waiting(lab)
    assert f"afterok:{canary}" in slurm("scontrol", "show", "job", twin)


def test_a_canary_that_exits_0_without_a_valid_result_fails_in_slurm_too(lab, slurm, monkeypatch):
    job = f'echo "$FROM_SITE $BASH_ENV" >"$HOOKS/seen"\nbash -c true\n{JOB.replace("${requests}", "40")}'
    write(lab, {"hooks/job": job, "hooks/result.json": measurement(1, completed=0), "site": "FROM_SITE=yes"})
    monkeypatch.setenv("BASH_ENV", str(lab / "site"))
    slurm.hold()
    assert infx(lab, *SUBMIT, "--canary", "--max-conc", "2").code == 0
    slurm.hold(False)
    slurm.drain()
    canary, twin = status(lab)
    assert (canary["cause"]["kind"], twin["detail"]) == (
        "invalid-result",
        f"its canary {canary['id']} failed",
    )
    assert sorted(slurm.jobs(lab).values()) == ["CANCELLED", "FAILED"]
    assert (lab / "hooks/seen").read_text() == f"yes {lab}/site\n"


def test_a_canary_gains_no_variable_and_is_not_judged_when_it_is_stopped(lab, slurm, monkeypatch):
    stopped = "*** JOB 1 ON node1 CANCELLED AT 2026-01-01T00:00:00 ***"
    job = f'echo "${{BASH_ENV-unset}}" >"$HOOKS/seen"\n{JOB.replace("${requests}", "40")}\necho "{stopped}"'
    write(lab, {"hooks/job": job, "hooks/result.json": measurement(1, completed=0)})
    monkeypatch.delenv("BASH_ENV", raising=False)
    assert infx(lab, *SUBMIT, "--canary", "--conc", "1").code == 0
    slurm.drain()
    (log,) = lab.glob("run/outputs/*/*/logs/sweep_*.log")
    assert ((lab / "hooks/seen").read_text(), log.read_text().splitlines()[-1]) == ("unset\n", stopped)


def test_a_canary_whose_node_cannot_run_infx_is_judged_before_a_twin_is_sent(lab, slurm, monkeypatch):
    write(
        lab, {"hooks/job": JOB.replace("${requests}", "40"), "hooks/result.json": measurement(1, completed=0)}
    )
    monkeypatch.setattr("sys.executable", str(lab / "absent"))
    monkeypatch.setattr("infx_recipes.submit.canaries._FRESH_SECONDS", 0)
    opened = Project.open(lab)
    opened.submit(opened.plan(lab / "run", canary=True), report=lambda job: slurm.drain())
    assert (states(lab), list(slurm.jobs(lab).values())) == (
        ["failed", "cancelled", "cancelled"],
        ["COMPLETED"],
    )
