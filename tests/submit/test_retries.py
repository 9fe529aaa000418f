"""What is queued is what was shown: retries, the caller's variables, and the run's copy of the project."""

import stat
import subprocess
from pathlib import Path

import pytest
import yaml
from runs_support import ONE, SUBMIT, states, status

from infx_recipes import Project
from infx_recipes.submit.record import RunRecord
from support import CLUSTER, MASTER, RECIPE, edit, infx, write


def sent_file(job, name):
    return yaml.safe_load(Path(job["folder"], name).read_text())


def test_retry_takes_only_the_runs_jobs_and_a_gone_one_blocks_nothing(lab, slurm):
    slurm.hold()
    assert infx(lab, *SUBMIT).code == infx(lab, "cancel", "run").code == 0
    edit(lab / MASTER, "- 2\n", "- 3\n")
    retried = infx(lab, *SUBMIT, "--retry")
    assert (retried.code, "--drop --point demo/8k1k-tp8-c2" in retried.err) == (0, True)
    assert (states(lab), len(slurm.waiting(lab))) == (["pending", "cancelled", "pending"], 2)
    assert infx(lab, "cancel", "run", "--drop", "--point", "demo/8k1k-tp8-c2").out.endswith(
        "1 job out of the run.\n"
    )
    assert (states(lab), infx(lab, *SUBMIT, "--retry").err) == (["pending"] * 2, "")


def test_part_of_an_id_names_one_job_of_a_run(lab, slurm):
    slurm.hold()
    assert infx(lab, *SUBMIT).code == 0
    assert infx(lab, "cancel", "run", "--point", "tp8").code == 1
    assert infx(lab, "cancel", "run", "--point", "c2").code == 0
    assert infx(lab, "cancel", "run", "--point", "tp8-c1").code == 0
    assert states(lab) == ["cancelled", "cancelled", "pending"]
    assert infx(lab, *SUBMIT, "--retry", "--point", "c2").code == 0
    assert states(lab) == ["cancelled", "pending", "pending"]


def test_retry_says_what_differs_from_the_first_try(lab, slurm):
    slurm.hold()
    assert infx(lab, *SUBMIT, *ONE).code == infx(lab, "cancel", "run").code == 0
    assert Project.open(lab).plan(lab / "run", retry=True).diagnostics == []
    edit(lab / MASTER, "v0.5.15", "v0.5.14")
    edit(lab / CLUSTER, "/cache/hub", "/other/hub")
    edit(lab / CLUSTER, "network-interface: eth0", "network-interface: eth0\n    single-node-models: staged")
    said = " ".join(
        finding.message for finding in Project.open(lab).plan(lab / "run", retry=True).diagnostics
    )
    assert "image is lmsysorg/sglang:v0.5.14-cu130, and its first try's was lmsysorg/sglang:v0.5.15" in said
    assert "checkpoint is /models/demo, and its first try's was hf:acme/Demo" in said
    assert "is /other/hub, and its first try's was /cache/hub" in said


def test_job_that_is_left_alone_is_not_taken_for_one_with_another_mount_or_an_eval(lab, slurm):
    slurm.hold()
    edit(lab / MASTER, "- 1\n", "- 16\n")
    assert infx(lab, *SUBMIT, "--conc", 16).code == 0
    assert "or its eval has changed since 1 job" in infx(lab, *SUBMIT, "--conc", 16, "--evals").err
    edit(lab / CLUSTER, "/cache/hub", "/other/hub")
    assert "its first try's was /cache/hub" in infx(lab, *SUBMIT, "--point", "demo/*").err


def test_what_srtctl_writes_of_a_private_recipe_is_private(lab, slurm):
    slurm.hold()
    (lab / RECIPE).chmod(0o600)
    assert infx(lab, *SUBMIT, *ONE).code == 0
    notes = lab / "run/record/submissions/1"
    for path in (*(lab / "run/outputs").iterdir(), notes / "stderr", notes / "provenance.json"):
        assert path.stat().st_mode & 0o077 == 0, path


def test_callers_variables_cannot_change_what_was_shown(lab, slurm, monkeypatch):
    slurm.hold()
    for name in ("SBATCH_CLUSTERS", "SLURM_CLUSTERS"):
        with monkeypatch.context() as patch:
            patch.setenv(name, "two")
            refused = infx(lab, *SUBMIT, "--force")
        assert (refused.code, name in refused.err, (lab / "run").exists()) == (1, True, False)
    for name, value in {"SBATCH_PARTITION": "debug", "SBATCH_EXPORT": "NONE", "SBATCH_WCKEY": "mine"}.items():
        monkeypatch.setenv(name, value)
    sent = infx(lab, *SUBMIT, "--max-conc", 2)
    assert (sent.code, sent.err.count("SBATCH_PARTITION"), sent.err.count("SBATCH_EXPORT")) == (0, 1, 1)
    assert slurm("squeue", "-h", "-o", "%P %w").split() == ["batch", "mine"] * 2


def test_run_folder_whose_path_a_shell_would_run_is_refused(lab):
    refused = infx(lab, "submit", "-y", "--run-dir", "run $(touch ran)")
    assert (refused.code, "as shell code" in refused.err, list(lab.glob("r[au]n*"))) == (1, True, [])


def test_waiting_job_reads_the_project_as_it_was_submitted(lab, slurm):
    slurm.hold()
    write(lab, {"client.sh": "echo first\n", "hooks/job": 'sh "$INFMAX_WORKSPACE/linked.sh"\n'})
    (lab / "linked.sh").symlink_to(lab / "client.sh")
    assert infx(lab, *SUBMIT, *ONE).code == 0
    write(lab, {"client.sh": "echo second\n"})
    slurm.hold(False)
    slurm.drain()
    assert Path(status(lab)[0]["log"]).read_text() == "first\n"


def test_copy_has_what_jobs_read_and_is_no_more_readable(lab, slurm):
    slurm.hold()
    hooks = [
        "workspace-mounts: {etc/power.json: /etc/power.json, cache: /cache}",
        "host-setup: {script: up.sh}",
    ]
    edit(lab / CLUSTER, "network-interface: eth0", "\n    ".join(["network-interface: eth0", *hooks]))
    edit(lab / "fragments/fixed-sequence-single.yaml", "single.sh", "/infmax-workspace/built/x")
    files = ["etc/power.json", "up.sh", "token", "cache/big", "built/x", "env/pyvenv.cfg"]
    write(lab, dict.fromkeys(files, "text") | {".gitignore": "cache\nbuilt\n"})
    (lab / "token").chmod(0o600)
    subprocess.run(["git", "init", "-q", lab], check=True)
    assert infx(lab, *SUBMIT, *ONE).code == 0

    (copy,) = (lab / "run/project").iterdir()
    assert [name for name in (*files, ".git", "run") if (copy / name).exists()] == [*files[:3], "built/x"]
    assert stat.S_IMODE((copy / "token").stat().st_mode) == 0o600
    assert stat.S_IMODE(copy.stat().st_mode) == 0o700  # as the test's folder, which it lies in
    settings = sent_file(status(lab)[0], "srtslurm.yaml")
    assert settings["default_host_setup"]["commands"] == [f"bash {copy}/up.sh"]
    assert {f"{copy}/etc/power.json", f"{lab}/cache"} < settings["default_mounts"].keys()


def test_jobs_that_write_to_one_place_in_the_workspace_have_a_copy_each(lab, slurm):
    slurm.hold()
    edit(lab / MASTER, "- 1\n", "- 16\n        - 32\n")
    write(lab, {"hooks/before": 'echo "$INFMAX_WORKSPACE" >>"$HOOKS/workspaces"\n'})
    assert infx(lab, *SUBMIT, "--all-evals", "--min-conc", 16).code == 0
    first, second = (lab / "hooks/workspaces").read_text().splitlines()
    assert (first != second, Path(second, RECIPE).is_file()) == (True, True)


@pytest.fixture
def plain(lab):
    recipe = yaml.safe_load((lab / RECIPE).read_text())
    recipe |= {"model": {"path": "./weights", "container": "engine", "precision": "fp8"}}
    recipe |= {"extra_mount": ["./patches:/patches", "./results:/results"], "setup_script": "up.sh"}
    files = {
        "one.yaml": yaml.safe_dump(recipe),
        "srtslurm.yaml": "default_partition: batch\nsrtctl_root: .\n",
    }
    root = write(
        lab / "plain", files | dict.fromkeys(["weights/a", "patches/a", "configs/up.sh", "notes"], "")
    )
    (root / "results").mkdir()
    return root


def test_results_that_lie_in_the_project_are_not_copied(plain, slurm):
    slurm.hold()
    recipe = yaml.safe_load((plain / "one.yaml").read_text())
    recipe["benchmark"] = {
        "type": "custom",
        "command": "true",
        "env": {"RESULT_DIR": "/infmax-workspace/LOGS"},
    }
    write(plain, {"one.yaml": yaml.safe_dump(recipe), "LOGS/old.json": "{}"})
    assert infx(plain, *SUBMIT).code == 0
    workspace = Path(RunRecord.open(plain / "run").provenance(1).mounts["/infmax-workspace"])
    assert [(workspace / name).exists() for name in ("notes", "LOGS", "weights")] == [True, False, False]


def test_plain_job_gets_a_copy_of_its_mounts_and_setup_script_alone(plain, slurm):
    slurm.hold()
    assert infx(plain, *SUBMIT).code == 0
    (copy,), (job,) = (plain / "run/project").iterdir(), status(plain)
    assert sorted(path.name for path in copy.iterdir()) == ["configs", "patches"]
    assert sent_file(job, "recipe.yaml")["extra_mount"] == [
        f"{copy}/patches:/patches",
        f"{plain}/results:/results",
    ]
    assert sent_file(job, "srtslurm.yaml")["default_mounts"] == {f"{copy}/configs/up.sh": "/configs/up.sh"}
