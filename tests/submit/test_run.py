"""Sweeps on a real Slurm, with a stand-in for srtctl."""

import fcntl
import json
import os
import shutil
import signal
import sys
from dataclasses import replace
from itertools import count
from multiprocessing import get_context
from pathlib import Path

import pytest
import yaml
from runs_support import KILL_SRTCTL, ONE, SUBMIT, forget, states, status

from infx_recipes import CompileError, Project, Sweep
from infx_recipes.cli import cli
from infx_recipes.submit import slurm as slurm_commands
from infx_recipes.submit import survey
from support import CLUSTER, RECIPE, contents, edit, infx, write


def test_sweep_completes_fails_and_is_retried(lab, slurm, monkeypatch):
    write(
        lab,
        {"hooks/job": 'echo "ran $MODEL as $RESULT_FILENAME"; echo "$PATH" >$HOOKS/path; [ "$CONC" != 2 ]\n'},
    )
    monkeypatch.setenv("RESULT_FILENAME", "of-the-caller")
    monkeypatch.setenv("SQUEUE_PARTITION", "another")
    monkeypatch.setattr("infx_recipes.cli.status._FIRST_PAUSE", 0.1)
    first = infx(lab, *SUBMIT)
    assert (first.code, first.out.splitlines()[0]) == (
        0,
        "Cost on lab: 3 jobs, 3 nodes, 24 GPUs, at most 192 GPU-hours",
    )
    jobs = status(lab, "--watch")
    assert [(job["id"], job["state"], job["nodes"]) for job in jobs] == [
        ("demo/8k1k-tp8-c1", "completed", 1),
        ("demo/8k1k-tp8-c2", "failed", 1),
        ("demo/8k1k-tp8-c4", "completed", 1),
    ]
    assert Path(jobs[0]["log"]).read_text() == "ran acme/Demo as demo_8k1k-tp8-c1\n"
    assert (lab / "hooks/path").read_text() == os.environ["PATH"] + "\n"
    shown = infx(lab, "status", "run", "--require-completed")
    assert (shown.code, "  | ran acme/Demo as demo_8k1k-tp8-c2\n" in shown.out) == (1, True)

    before = contents(lab / "run/jobs")
    assert "Nothing to submit" in infx(lab, *SUBMIT).out
    write(lab, {"hooks/job": None})
    edit(lab / RECIPE, "name: demo", "name: mended")
    retried = infx(lab, *SUBMIT, "--retry")
    assert (retried.code, "has changed since 2 jobs" in retried.err) == (0, True)
    slurm.drain()
    assert (states(lab), len(slurm.jobs(lab))) == (["completed"] * 3, 4)
    assert "name: mended" in Path(status(lab)[1]["folder"], "recipe.yaml").read_text()
    assert before.items() < contents(lab / "run/jobs").items()


def test_cancel_stops_the_runs_jobs_and_no_others(lab, slurm):
    write(lab, {"hooks/job": "exec sleep 600\n"})
    assert (
        infx(lab, *SUBMIT, "--max-nodes", 1).code
        == infx(lab, "submit", "--run-dir=other", "-y", *ONE).code
        == 0
    )
    slurm.until(lambda: states(lab) == ["running", "pending", "pending"])
    # As after a restart of Slurm: an id in the record now belongs to another job.
    (other,) = slurm.jobs(lab / "other")
    shutil.copytree(lab / "run", lab / "stale")
    for entry in (lab / "stale/record/submissions").iterdir():
        write(entry, {"stdout": json.dumps({"status": "submitted", "slurm_job_id": other})})
    assert Project.cancel(lab / "stale") == []

    assert infx(lab, "cancel", "run").out.endswith("Cancelled 3 jobs.\n")
    slurm.until(lambda: states(lab) == ["cancelled"] * 3)
    assert slurm.jobs(lab / "other")[other] in ("PENDING", "RUNNING")
    assert [job["log"] is not None and Path(job["log"]).exists() for job in status(lab)] == [
        True,
        False,
        False,
    ]
    assert infx(lab, *SUBMIT, "--retry").code == 0
    assert len(slurm.jobs(lab / "run")) == 6


def test_cancel_stops_a_submit_that_is_at_work(lab, slurm):
    slurm.hold()
    opened = Project.open(lab)
    with pytest.raises(CompileError, match="cancelled meanwhile"):
        opened.submit(opened.plan(lab / "run"), report=lambda job: Project.cancel(lab / "run"))
    assert states(lab) == ["cancelled", "not-submitted", "not-submitted"]


def test_max_nodes_holds_even_when_a_waiting_job_is_cancelled(lab, slurm):
    write(lab, {"hooks/job": f"until [ -e {lab}/done-$CONC ]; do sleep 0.05; done\n"})
    assert infx(lab, *SUBMIT, "--max-nodes", 1, "--max-conc", 2).code == 0
    assert infx(lab, *SUBMIT, "--conc", 4).code == 0  # the run keeps its bound
    first, second, third = (job["slurm-job-id"] for job in status(lab))
    slurm("scancel", second)
    assert f"afterany:{first}" in slurm("squeue", "-h", "-j", third, "-o", "%E")
    slurm.until(lambda: states(lab) == ["running", "cancelled", "pending"])
    write(lab, {"done-1": ""})
    slurm.until(lambda: states(lab) == ["completed", "cancelled", "running"])


def test_cancel_of_all_that_a_job_waits_for_keeps_the_bound(lab, slurm, monkeypatch):
    slurm.hold()
    monkeypatch.setattr("infx_recipes.submit.slots._NAMED", 1)
    assert infx(lab, *SUBMIT, "--max-nodes", 1).code == 0
    first, second, third = (job["slurm-job-id"] for job in status(lab))
    assert slurm("squeue", "-h", "-j", third, "-o", "%E") == f"afterany:{second}(unfulfilled)\n"
    assert infx(lab, "cancel", "run", "--conc", 2).code == 0
    assert slurm("squeue", "-h", "-j", third, "-o", "%E") == f"afterany:{first}(unfulfilled)\n"


def test_refusal_shows_sbatchs_reason_and_the_next_submit_takes_the_runs_own_jobs(lab, slurm):
    edit(lab / CLUSTER, "partition: batch", "partition: nowhere")
    refused = infx(lab, *SUBMIT, *ONE)
    assert (refused.code, "invalid partition specified: nowhere" in refused.err) == (1, True)
    assert [(job["state"], job["slurm-job-id"]) for job in status(lab)] == [("not-submitted", None)]
    edit(lab / CLUSTER, "partition: nowhere", "partition: batch")
    assert (infx(lab, *SUBMIT).code, len(slurm.jobs(lab))) == (0, 1)


def forked(function, *arguments):
    """A process of its own, without the wait for Python to start."""
    process = get_context("fork").Process(target=function, args=arguments)
    process.start()
    return process


def submit_as_infx(root, *options):
    """On a system without file locks. Hooks find this process in $INFX."""
    del fcntl.flock, fcntl.lockf
    os.environ["INFX"] = str(os.getpid())
    sys.exit(infx(root, *SUBMIT, *options).code)


def submit_until(step, opened, plan):
    """Submit, and be killed just before the n-th write or program."""
    steps = count(1)

    def strike(event, arguments):
        creates = event == "open" and arguments[2] & os.O_CREAT
        if "/project/" in str(arguments[:1]) and not str(arguments[0]).endswith(RECIPE):
            return  # one file of the project's copy stands for all
        if (creates or event in ("os.rename", "subprocess.Popen")) and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(strike)
    opened.submit(plan)


def test_kill_at_each_step_neither_repeats_nor_loses_a_job(lab, slurm):
    slurm.hold()
    opened, sweep = Project.open(lab), Sweep(max_conc=1)
    first = opened.plan(lab / "run", sweep)
    for step in count(1):
        run = lab / f"run{step}"
        killed = forked(submit_until, step, opened, replace(first, run_dir=run))
        killed.join()
        opened.submit(opened.plan(run, sweep))
        (job,) = opened.status(run).jobs
        assert slurm.waiting(run) == [job.slurm_job_id], step
        if killed.exitcode == 0:
            break
    assert step > 10


@pytest.mark.parametrize("hook", ["before", "after"])
@pytest.mark.parametrize("srtctl_dies", [True, False], ids=["with-srtctl", "infx-alone"])
def test_kill_around_sbatch_neither_repeats_nor_loses_a_job(lab, slurm, hook, srtctl_dies):
    slurm.hold()
    write(lab, {f"hooks/{hook}": 'kill -9 "$INFX"\n' + (KILL_SRTCTL if srtctl_dies else "sleep 0.2\n")})
    killed = forked(submit_as_infx, lab)
    killed.join()
    write(lab, {f"hooks/{hook}": None})
    assert (killed.exitcode, infx(lab, *SUBMIT).code) == (-9, 0)
    assert slurm.waiting(lab) == sorted(job["slurm-job-id"] for job in status(lab))
    assert states(lab) == ["pending"] * 3


def test_srtctl_that_fails_after_preparing_the_job_has_still_submitted(lab, slurm):
    slurm.hold()
    write(lab, {"hooks/prepared": "exit 1\n"})
    assert [infx(lab, *SUBMIT, *ONE).code for _ in range(2)] == [0, 0]
    assert (states(lab), len(slurm.jobs(lab))) == (["pending"], 1)


def test_job_that_srtctl_did_not_prepare_is_withdrawn_and_no_success(lab, slurm):
    slurm.hold()
    write(lab, {"hooks/after": "echo Disk quota exceeded >&2; exit 1\n"})
    first = infx(lab, *SUBMIT, *ONE)
    assert (first.code, "Submitted 0 of 1 job." in first.out, "Disk quota" in first.err) == (1, True, True)
    assert (states(lab), list(slurm.jobs(lab).values())) == (["not-submitted"], ["CANCELLED"])
    write(lab, {"hooks/after": None})
    assert (infx(lab, *SUBMIT).code, states(lab)) == (0, ["pending"])


def test_sbatch_that_times_out_once_leaves_one_job_that_can_run(lab, slurm, monkeypatch):
    slurm.hold()
    monkeypatch.setattr("infx_recipes.submit.sender._RESEND_PAUSES", (0, 0))
    write(
        lab, {"hooks/after": 'rm "$HOOKS/after"; echo Socket timed out on send/recv operation >&2; exit 1\n'}
    )
    assert (infx(lab, *SUBMIT, *ONE).code, states(lab)) == (0, ["pending"])
    assert sorted(slurm.jobs(lab).values()) == ["CANCELLED", "PENDING"]


def test_run_folder_with_a_space_keeps_its_jobs_and_bound(lab, slurm):
    slurm.hold()
    assert infx(lab, "submit", "--run-dir=a b:c", "-y", "--max-conc=2", "--max-nodes=1").code == 0
    first, second = (job.slurm_job_id for job in Project.status(lab / "a b:c").jobs)
    assert slurm("squeue", "-h", "-j", second, "-o", "%E").startswith(f"afterany:{first}")


def test_two_submits_at_once_share_the_jobs_without_flock(lab, slurm):
    slurm.hold()
    write(lab, {"hooks/before": "sleep 0.15\n"})
    processes = [forked(submit_as_infx, lab, "--max-nodes", 1) for _ in range(2)]
    for process in processes:
        process.join()
    assert [process.exitcode for process in processes] == [0, 0]
    ids = [job["slurm-job-id"] for job in status(lab)]
    assert sorted(slurm.jobs(lab)) == sorted(ids)
    assert slurm("squeue", "-h", "-j", ids[2], "-o", "%E").count("afterany") == 2


def test_two_retries_that_were_planned_together_retry_once(lab, slurm):
    slurm.hold()
    assert infx(lab, *SUBMIT, *ONE).code == infx(lab, "cancel", "run").code == 0
    opened = Project.open(lab)
    for plan in [opened.plan(lab / "run", retry=True) for _ in range(2)]:
        opened.submit(plan)
        Project.cancel(lab / "run")
    assert len(slurm.jobs(lab)) == 2


def test_job_that_may_have_run_unseen_goes_again_only_when_asked(lab, slurm, monkeypatch):
    write(lab, {"hooks/before": KILL_SRTCTL})
    with monkeypatch.context() as patch:
        forget(patch, slurm, "neither")
        assert (infx(lab, *SUBMIT, *ONE).code, states(lab)) == (1, ["unknown"])
        write(lab, {"hooks/before": None})
        assert "--retry-unknown" in infx(lab, *SUBMIT, "--retry").out
        assert slurm.jobs(lab) == {}
        assert infx(lab, *SUBMIT, "--retry-unknown").code == 0
    assert len(slurm.jobs(lab)) == 1


def test_srtctl_that_was_killed_after_sbatch_is_not_taken_for_a_refusal(lab, slurm, monkeypatch):
    write(lab, {"hooks/after": "kill -9 $$\n"})
    forget(monkeypatch, slurm, "neither")
    slurm.hold()
    infx(lab, *SUBMIT, *ONE)
    assert states(lab) == ["unknown"]
    infx(lab, *SUBMIT, *ONE)
    assert len(slurm.jobs(lab)) == 1


def test_srtctl_on_another_host_is_not_taken_for_dead(lab, slurm, monkeypatch):
    slurm.hold()
    monkeypatch.setattr(survey, "_PATIENCE_SECONDS", 0)
    write(lab, {"hooks/before": f'[ "$CONC" != 1 ] || {KILL_SRTCTL}'})
    hosts = count()
    monkeypatch.setattr("infx_recipes.submit.process._view", lambda: f"host {next(hosts)}")
    assert infx(lab, *SUBMIT).code == 1
    write(lab, {"hooks/before": None})
    assert (infx(lab, *SUBMIT).code, states(lab)) == (1, ["unknown", "pending", "pending"])
    assert (infx(lab, *SUBMIT, "--retry-unknown").code, states(lab)) == (0, ["pending"] * 3)


def test_status_asks_once_and_silence_is_not_absence(lab, slurm, monkeypatch):
    monkeypatch.setattr(slurm_commands, "PAUSES", (0, 0))
    slurm.hold()
    assert infx(lab, *SUBMIT).code == 0
    write(lab, {"bin/squeue": f'#!/bin/sh\necho >>{lab}/calls\nexec {shutil.which("squeue")} "$@"\n'})
    (lab / "bin/squeue").chmod(0o755)
    monkeypatch.setenv("PATH", f"{lab}/bin:{os.environ['PATH']}")
    assert (states(lab), (lab / "calls").read_text()) == (["pending"] * 3, "\n")

    write(lab, {"bin/squeue": "#!/bin/sh\necho Unable to contact the controller >&2\nexit 1\n"})
    assert states(lab) == ["unknown"] * 3
    for command in ((*SUBMIT, "--retry-unknown"), ("cancel", "run")):
        run = infx(lab, *command)
        assert (run.code, "Unable to contact the controller" in run.err) == (1, True)
    assert list(slurm.jobs(lab).values()) == ["PENDING"] * 3


def test_plain_project_runs_with_its_own_cluster_file(lab, slurm):
    slurm.hold()
    recipe = yaml.safe_load((lab / RECIPE).read_text())
    recipe |= {"model": {"path": "demo", "container": "engine", "precision": "fp8"}}
    settings = "cluster: mine\ndefault_partition: batch\nmodel_paths: {demo: ./models/demo}\n"
    root = write(lab / "plain", {"a b/one.yaml": yaml.safe_dump(recipe), "srtslurm.yaml": settings})
    assert [infx(root, *SUBMIT).out.splitlines()[-1][:18] for _ in range(2)] == [
        "Submitted 1 of 1 j",
        "Nothing to submit.",
    ]
    (job,) = status(root)
    written = yaml.safe_load(Path(job["folder"], "srtslurm.yaml").read_text())
    assert (job["id"], written["model_paths"]) == ("a b/one/demo", {"demo": str(root / "models/demo")})


def test_library_and_the_srtctl_of_the_settings(lab, slurm):
    slurm.hold()
    write(
        lab,
        {
            "infx.yaml": "srtctl: {command: bin/mine}\n",
            "bin/mine": f'#!/bin/sh\ntouch {lab}/ran\nexec srtctl "$@"\n',
        },
    )
    (lab / "bin/mine").chmod(0o755)
    opened = Project.open(lab)
    plan = opened.plan(lab / "run", Sweep(max_conc=2))
    assert (plan.jobs, plan.cost[0].gpus) == (["demo/8k1k-tp8-c1", "demo/8k1k-tp8-c2"], 16)
    assert not (lab / "ran").exists()
    sent = opened.submit(plan)
    assert (lab / "ran").exists()
    assert [job.slurm_job_id for job in opened.status(lab / "run").jobs] == [job.slurm_job_id for job in sent]
    assert [job.state for job in opened.cancel(lab / "run")] == ["cancelled"] * 2


def test_errors_stop_a_submit_unless_forced(lab, slurm):
    slurm.hold()
    edit(lab / RECIPE, "tensor-parallel-size: 8", "tensor-parallel-size: 8\n      mem-fraction-statik: 0.8")
    refused = infx(lab, *SUBMIT)
    assert (refused.code, "mem-fraction-statik" in refused.err, (lab / "run").exists()) == (1, True, False)
    assert (infx(lab, *SUBMIT, "--force").code, len(slurm.jobs(lab))) == (0, 3)


@pytest.mark.parametrize(("answer", "jobs"), [(b"n\n", 0), (b"y\n", 1)])
def test_terminal_is_asked(lab, slurm, monkeypatch, capsys, answer, jobs):
    keyboard, terminal = os.openpty()
    with os.fdopen(keyboard, "wb", 0) as typing, os.fdopen(terminal) as stdin, pytest.raises(SystemExit):
        typing.write(answer)
        monkeypatch.setattr(sys, "stdin", stdin)
        cli(["-C", str(lab), "submit", f"--run-dir={lab}/run", *ONE])
    assert ("Submit 1 job with srtctl?" in capsys.readouterr().out, len(slurm.jobs(lab))) == (True, jobs)


@pytest.mark.parametrize(("error", "is_told"), [("{'schema': ['Unknown field.']}", True), ("no", False)])
def test_older_srtctl_that_refuses_the_newer_layout_is_named(lab, slurm, error, is_told):
    reply = json.dumps({"status": "error", "error": f"Invalid config in recipe.yaml: {error}"})
    write(lab, {"hooks/reply": reply, "hooks/before": 'cat "$HOOKS/reply"; exit 1\n'})
    run = infx(lab, *SUBMIT, *ONE)
    assert (run.code, "needs srtctl 2.x" in str(run)) == (1, is_told)
