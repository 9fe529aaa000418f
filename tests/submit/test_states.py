"""A state is evidence about a job's latest attempt: on a real Slurm, with each kind of history."""

import json
import shutil
from pathlib import Path

import pytest
from runs_support import HISTORIES, ONE, SUBMIT, forget, program, states, status

from infx_recipes import Project
from infx_recipes.submit import slurm as slurm_commands
from support import CLUSTER, edit, infx, write

SUCCESS = "echo '✓ Sweep completed successfully'; echo End: now; echo ====="
FAILURE = "echo '✗ Sweep failed (exit code: 1)'; echo End: now; echo =====; exit 1"


def copy_of(lab, name):
    """The run as it is now, so that what one look remembers does not help the next."""
    shutil.copytree(lab / "run/record", lab / name / "run/record")
    return lab / name


def until_recorded(slurm, id, state):
    """The database hears of a job a moment after the controller, and of a requeued one's name later still."""

    def is_recorded():
        rows = slurm("sacct", "-X", "-n", "-P", "-D", f"--jobs={id}", "--format=state,jobname").splitlines()
        return rows and rows[-1].startswith(state) and "infx-" in rows[-1]

    slurm.until(is_recorded)


def test_state_outlives_the_controllers_memory_and_is_never_guessed(lab, slurm, monkeypatch):
    write(lab, {"hooks/job": f"case $CONC in 1) {SUCCESS} ;; 2) exit 1 ;; esac\n"})
    slurm.hold()
    assert infx(lab, *SUBMIT).code == 0
    unseen = {history: copy_of(lab, history) for history in HISTORIES}
    # The third job never becomes eligible, so the database lists it only by id.
    third = status(lab)[2]["slurm-job-id"]
    slurm("scontrol", "hold", third)
    slurm("scancel", third)
    slurm.hold(False)
    slurm.drain()
    for job, state in zip(status(lab), ("COMPLETED", "FAILED", "CANCELLED"), strict=True):
        until_recorded(slurm, job["slurm-job-id"], state)

    truth = ["completed", "failed", "cancelled"]
    for history, root in unseen.items():
        with monkeypatch.context() as patch:
            forget(patch, slurm, history)
            assert states(root) == (["completed", "unknown", "unknown"] if history == "neither" else truth)
            assert (status(root)[0]["seconds"] is None) == (history == "neither")
            assert states(lab) == truth
    forget(monkeypatch, slurm, "neither")
    assert Project.open(lab).plan(unseen["neither"] / "run", retry=True).jobs == []


def test_requeued_jobs_have_the_state_of_their_last_attempt(lab, slurm, monkeypatch):
    write(lab, {"hooks/job": f"case $CONC in 1) {FAILURE} ;; 2) {SUCCESS} ;; *) {FAILURE} ;; esac\n"})
    assert infx(lab, *SUBMIT).code == 0
    slurm.drain()
    assert states(lab) == ["failed", "completed", "failed"]
    first, second, third = (job["slurm-job-id"] for job in status(lab))
    seen_once = {history: copy_of(lab, history) for history in HISTORIES}

    write(lab, {"hooks/job": f"case $CONC in 1) {SUCCESS} ;; *) {FAILURE} ;; esac\n"})
    slurm("scontrol", "requeuehold", third)
    assert states(seen_once["neither"])[2] == "pending"
    slurm("scancel", third)
    slurm.requeue(first)
    slurm.requeue(second)
    slurm.drain()
    for id, state in ((first, "COMPLETED"), (second, "FAILED"), (third, "CANCELLED")):
        until_recorded(slurm, id, state)

    for history, root in seen_once.items():
        with monkeypatch.context() as patch:
            forget(patch, slurm, history)
            # The third job's log is that of an attempt before the last.
            assert states(root) == ["completed", "failed", "unknown" if history == "neither" else "cancelled"]
            assert "demo/8k1k-tp8-c1" not in Project.open(lab).plan(root / "run", retry=True).jobs


@pytest.mark.parametrize(("recipe", "state"), [("/older/job", "unknown"), ("{folder}", "completed")])
def test_log_in_a_shared_folder_counts_only_if_it_is_this_submissions(lab, slurm, monkeypatch, recipe, state):
    slurm.hold()
    edit(lab / CLUSTER, "network-interface: eth0", f"network-interface: eth0\n    outputs: {lab}/shared")
    assert infx(lab, *SUBMIT, *ONE).code == 0
    (job,) = status(lab)
    text = f"Config: {recipe}/recipe.yaml\n✓ Sweep completed successfully\nEnd: now\n=====\n"
    write(lab, {job["log"]: text.format(folder=job["folder"])})
    forget(monkeypatch, slurm, "neither")
    assert [(job["state"], bool(job["log"])) for job in status(lab)] == [(state, state == "completed")]


@pytest.mark.parametrize(
    ("field", "value", "reason"), [("user", 1, "PrivateData"), ("slurm_cluster", "two", "cluster two")]
)
def test_job_that_slurm_hides_is_unknown_and_not_cancelled(lab, slurm, monkeypatch, field, value, reason):
    slurm.hold()
    assert infx(lab, *SUBMIT, *ONE).code == 0
    entry = lab / "run/record/submissions/1/submission.json"
    entry.write_text(json.dumps(json.loads(entry.read_text()) | {field: value}))
    forget(monkeypatch, slurm, "neither")
    program(lab, monkeypatch, "scontrol", "echo 'ClusterName = tests'; echo 'PrivateData = jobs,usage'")
    (job,) = status(lab)
    assert (job["state"], reason in job["detail"]) == ("unknown", True)
    refused = infx(lab, "cancel", "run")
    assert (refused.code, reason in refused.err) == (1, True)
    assert Project.open(lab).plan(lab / "run", retry=True).jobs == []


def test_job_that_scancel_leaves_waiting_is_not_cancelled(lab, slurm, monkeypatch):
    slurm.hold()
    assert infx(lab, *SUBMIT, *ONE).code == 0
    monkeypatch.setattr("infx_recipes.submit.cancel._PAUSES", (0,))
    program(lab, monkeypatch, "scancel", "exit 0")
    assert "Slurm did not cancel 1 job" in infx(lab, "cancel", "run").err
    forget(monkeypatch, slurm, "neither")
    assert states(lab) == ["unknown"]


def test_completion_log_that_this_host_lacks_is_no_history(slurm, monkeypatch):
    monkeypatch.setenv("SLURM_CONF", str(slurm.folder / "completion-log.conf"))
    id = slurm("sbatch", "--parsable", "--hold", "--wrap=true").strip()
    slurm("scancel", id)
    slurm.until(lambda: slurm_commands.history_by_id([id]).jobs is not None)
    log = slurm.folder / "completed.log"
    hidden = log.rename(log.with_name("elsewhere"))
    try:
        assert slurm_commands.history_by_id([id]) == (None, [])
    finally:
        hidden.rename(log)


def test_database_that_does_not_answer_is_a_warning(lab, slurm, monkeypatch):
    slurm.hold()
    assert infx(lab, *SUBMIT, *ONE).code == 0
    forget(monkeypatch, slurm, "database")
    program(lab, monkeypatch, "sacct", "echo Problem talking to the database >&2; exit 1")
    shown = infx(lab, "status", "run")
    assert ("1 unknown" in shown.out, "Problem talking to the database" in shown.err) == (True, True)


@pytest.mark.parametrize(
    ("rows", "state", "seconds"),
    [
        (["1|EXPEDITING|None|{tag}|/w|0:00"], "pending", 0),
        (["1|REVOKED|None|{tag}|/w|0:00"], "unknown", 0),
        (["1+0|COMPLETED|None|{tag}|/w|1:00", "1+1|RUNNING|None|{tag}|/w|1-01:00:01"], "running", 90001),
        (["1+0|COMPLETED|None|{tag}|/w|1:00", "1+1|NODE_FAIL|None|{tag}|/w|2:00"], "failed", 120),
    ],
)
def test_states_that_the_tests_slurm_cannot_show(lab, slurm, monkeypatch, rows, state, seconds):
    slurm.hold()
    assert infx(lab, *SUBMIT, *ONE).code == 0
    (job,) = status(lab)
    listing = "\n".join(job["slurm-job-id"] + row[1:] for row in rows).format(tag=Path(job["folder"]).name)
    program(lab, monkeypatch, "squeue", f"echo '{listing}'")
    assert [(job["state"], job["seconds"]) for job in status(lab)] == [(state, seconds)]


def test_slow_answers_are_asked_again_and_a_sweep_that_stops_has_a_tally(lab, slurm, monkeypatch):
    slurm.hold()
    monkeypatch.setattr(slurm_commands, "PAUSES", (0, 0))
    assert infx(lab, *SUBMIT, *ONE).code == 0
    failing = "echo Socket timed out on send/recv operation >&2; exit 1"
    once = f'if mkdir "$HOOKS/once" 2>/dev/null; then {failing}; fi; exec {shutil.which("squeue")} "$@"'
    program(lab, monkeypatch, "squeue", f'[ ! -e "$HOOKS/down" ] || {{ {failing}; }}\n{once}')
    write(lab, {"hooks/before": '[ "$CONC" != 4 ] || { touch "$HOOKS/down"; exit 1; }\n'})
    stopped = infx(lab, *SUBMIT, "--point", "demo/*", "--max-nodes", 1)
    assert (stopped.code, "Socket timed out" in stopped.err) == (1, True)
    assert stopped.out.splitlines()[-1].startswith("Submitted 1 of 2 jobs. The same command sends")


def test_max_nodes_does_not_ask_slurm_for_each_job(lab, slurm, monkeypatch):
    slurm.hold()
    program(lab, monkeypatch, "squeue", "exit 1")
    assert (infx(lab, *SUBMIT, "--max-nodes", 2).code, len(slurm.waiting(lab))) == (0, 3)


def test_run_with_no_job_has_not_completed(lab, slurm):
    slurm.hold()
    assert infx(lab, *SUBMIT, *ONE).code == infx(lab, "cancel", "run", "--drop", *ONE).code == 0
    shown = infx(lab, "status", "run", "--require-completed")
    assert (shown.code, shown.out, slurm.waiting(lab)) == (1, "The run has no job.\n", [])
