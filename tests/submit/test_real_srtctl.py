"""The real srtctl on a real Slurm. Pyxis, uv and the engine are stand-ins."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from results_support import measurement, results

from support import infx, project, write

SRTCTL = shutil.which("srtctl")
RECIPE = """
name: demo
resources: {gpu_type: h200, gpus_per_node: 8, agg_nodes: 1, agg_workers: 1, gpus_per_agg: 8}
frontend: {type: vllm, enable_multiple_frontends: false}
backend:
  type: vllm
  vllm_config: {aggregated: {served-model-name: acme/Demo, tensor-parallel-size: 8}}
health_check: {max_attempts: 60, interval_seconds: 1}
benchmark: {command: bash /infmax-workspace/client.sh}
"""
COPYING_CLIENT = 'cp "$(dirname "$0")/result.json" "$(dirname "$(readlink /proc/$$/fd/1)")"\n'


@pytest.fixture
def site(slurm, tmp_path, monkeypatch):
    """A project whose cluster stages the checkpoint and the image, and a root for srtctl."""
    if SRTCTL is None:
        pytest.skip("srtctl is not on PATH")
    if subprocess.run([SRTCTL, "--version"], capture_output=True).returncode == 0:
        pytest.skip("the stand-ins for a node are those of srtctl 1.x")
    home = tmp_path / "srtctl"
    shutil.copytree(Path(__file__).parent / "stand_ins/node", home / "bin")
    write(home, dict.fromkeys(["configs/nats-server", "configs/etcd", "bin/tachometer-scraper"], ""))
    write(
        tmp_path,
        {"models/demo/config.json": "{}", "images/vllm_vllm-openai_v0.27.1.sqsh": "", "steps/.keep": ""},
    )
    monkeypatch.setenv("STEPS", str(tmp_path / "steps"))
    monkeypatch.setenv("SRTCTL_PYTHON", str(Path(SRTCTL).resolve().with_name("python3")))
    slurm_facts = {
        "volumes": {"models": {"path": str(tmp_path / "models")}},
        "squash": {"dir": str(tmp_path / "images")},
        "srt-slurm": {
            "segment-directive": False,
            "volume-mounts": {"models": "/all-models"},
            "extra": {"srtctl_root": str(home)},
        },
    }
    return project(
        tmp_path / "project",
        entry={"framework": "vllm", "image": "vllm/vllm-openai:v0.27.1"},
        row={"worker": {}, "conc-list": [4, 8]},
        cluster={"slurm": slurm_facts},
        files={
            "recipes/demo/recipe.yaml": RECIPE,
            "client.sh": 'echo "$MODEL|$CONC_LIST|$RESULT_FILENAME"\nexit 3\n',
        },
    )


def test_steps_get_the_checkpoint_image_mounts_and_variables(site, slurm, tmp_path):
    def finished():
        slurm.drain()
        (job,) = json.loads(infx(site, "status", tmp_path / "run", "--format=json").out)["jobs"]
        return job

    submit = ("submit", "--run-dir", tmp_path / "run", "--yes")
    sent = infx(site, *submit)
    assert sent.code == 0, sent
    failed = finished()
    assert (failed["state"], "exit code: 3" in "".join(failed["log-tail"])) == ("failed", True), failed

    engine, client = (
        json.loads((tmp_path / f"steps/{kind}.json").read_text()) for kind in ("engine", "client")
    )
    assert engine["image"] == client["image"] == str(tmp_path / "images/vllm_vllm-openai_v0.27.1.sqsh")
    assert "vllm serve /model " in engine["command"]
    expected = {
        "/model": tmp_path / "models/demo",
        "/all-models": tmp_path / "models",
        "/infmax-workspace": next((tmp_path / "run/project").iterdir()),
    }
    assert {target: Path(engine["mounts"][target]) for target in expected} == expected
    printed = Path(failed["log"]).with_name("benchmark.out").read_text()
    assert printed == f"acme/Demo|4 8|{failed['id'].replace('/', '_')}\n"

    write(site, {"client.sh": "true\n"})
    assert infx(site, *submit, "--retry").code == 0
    assert finished()["state"] == "completed"


def test_dependencies_and_refusals_pass_through_srtctl(site, slurm, tmp_path):
    slurm.hold()
    submit = ("submit", "--run-dir", tmp_path / "run", "--yes", "--max-nodes", 1, "--canary")
    assert [infx(site, *submit, "--conc", conc).code for conc in (4, 8)] == [0, 0]
    first, second = sorted(slurm.jobs(tmp_path), key=int)
    shown = slurm("scontrol", "show", "job", second)
    for expected in (
        f"afterany:{first}",
        f"afterok:{first}",
        "KillOInInvalidDependent=Yes",
        "JobName=demo_8k1k",
    ):
        assert expected in shown

    write(site, {"recipes/demo/recipe.yaml": RECIPE + "slurm: {partition: nowhere}\n"})
    refused = infx(site, *submit, "--point", "demo/*")
    assert (refused.code, "invalid partition specified: nowhere" in refused.err) == (1, True), refused


@pytest.mark.parametrize(("served", "states"), [(0, ["CANCELLED", "FAILED"]), (100, ["COMPLETED"] * 2)])
def test_a_canarys_result_decides_whether_its_twin_runs(site, slurm, tmp_path, served, states):
    write(site, {"client.sh": COPYING_CLIENT, "result.json": measurement(completed=served)})
    slurm.hold()
    for conc in (4, 8):
        assert (
            infx(site, "submit", "--run-dir", tmp_path / "run", "--yes", "--canary", "--conc", conc).code == 0
        )
    slurm.hold(False)
    slurm.drain()
    assert sorted(slurm.jobs(tmp_path).values()) == states
    canary, _ = results(site, tmp_path / "run")["jobs"]
    assert (canary["cause"] and canary["cause"]["kind"]) == (None if served else "invalid-result")


def test_an_experiment_goes_from_a_failure_to_a_comparison(site, slurm, tmp_path):
    flag = "backend.vllm_config.aggregated.max-num-seqs"
    recipe = RECIPE.replace(
        "tensor-parallel-size: 8", "tensor-parallel-size: 8, gpu-memory-utilization: 0.99"
    )
    files = {"recipes/demo/recipe.yaml": recipe, "result.json": measurement()}
    write(site, files | {"client.sh": COPYING_CLIENT})

    def run(name):
        options = ("--conc", 4, "--vary", f"{flag}=16,64", "--max-nodes", 1)  # the ports are fixed
        sent = infx(site, "submit", "--run-dir", tmp_path / name, "--yes", *options)
        assert sent.code == 0, sent
        slurm.drain()

    run("first")
    passed, failed = results(site, tmp_path / "first")["jobs"]
    assert (passed["state"], failed["state"], failed["cause"]["kind"]) == ("completed", "failed", "gpu-oom")
    assert failed["cause"]["log"].endswith("_agg_w0.out")
    change = failed["cause"]["changes"][0]
    assert (change["direction"], change["value"], change["file"]) == (
        "lower",
        0.99,
        "recipes/demo/recipe.yaml",
    )

    write(
        site,
        {"recipes/demo/recipe.yaml": recipe.replace("0.99", "0.9"), "result.json": measurement(total=4400.0)},
    )
    run("mended")
    report = results(site, tmp_path / "mended", "--against", tmp_path / "first")
    assert [(each["tput_per_gpu"], each["verdict"]) for each in report["results"]] == [
        (550, "faster"),
        (550, None),
    ]
    own_folders = results(site, tmp_path / "first/outputs")["jobs"]
    assert [job["cause"] and job["cause"]["kind"] for job in own_folders] == [None, "gpu-oom"]
    assert all(job["gpu_hours"] for job in own_folders)
