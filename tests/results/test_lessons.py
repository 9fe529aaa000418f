import pytest
import yaml
from results_support import RECIPE as PLAIN
from results_support import WORKER, job_folder, measurement, result_file

from support import (
    CORPUS,
    MASTER,
    RECIPE,
    bound,
    dump,
    edit,
    findings,
    infx,
    needs_corpus,
    over,
    project,
    write,
)

OOM = "torch.OutOfMemoryError: CUDA out of memory."
READY = "The server is fired up and ready to roll!"
LOADED = """[TP0] Load weight begin. avail mem=138.00 GB
[TP1] Load weight begin. avail mem=140.00 GB
[TP0] Load weight end. elapsed=9.1 s, type=DemoForCausalLM, avail mem=12.00 GB, mem usage=126.00 GB.
"""


@pytest.fixture
def root(tmp_path):
    recipe = {"roles": {"agg": {"args": {"mem-fraction-static": 0.88}}}}
    return project(tmp_path / "project", row={"conc-list": [4, 8]}, recipe=recipe)


def record(root, logs, id="7", conc=4, **options):
    """Run the project's first job, as far as its files go, and record it."""
    folder = job_folder(root.parent / id, logs, **{"state": "failed"} | options)
    write(folder, {"config.yaml": bound(root).to_yaml().replace("CONC: '4'", f"CONC: '{conc}'")})
    run = infx(root, "catalog", "run", folder)
    assert run.code == 0, run
    return run.out


def reported(root, *options):
    return [
        (each["severity"], len(each["points"])) for each in findings(root, *options, rule="failed-before")
    ]


def test_a_worker_that_could_not_start_is_an_error_until_it_changes(root, snapshot):
    record(root, {WORKER: OOM})
    assert infx(root, "check").out.partition("\n\n")[0] == snapshot
    assert reported(root, "--image", "v0.5.18") == []
    edit(root / RECIPE, "name: demo", "extra_mount: [/patch:/engine]\nname: demo")
    assert reported(root) == []
    edit(root / RECIPE, "extra_mount: [/patch:/engine]\n", "")
    edit(root / RECIPE, "0.88", "0.8")
    assert reported(root) == []


@pytest.mark.parametrize(
    "line", ["OSError: Address already in use", "KeyError: 'a'", "an illegal memory access"]
)
def test_a_failure_that_a_retry_may_cure_is_not_recorded(root, line):
    assert record(root, {WORKER: line}).startswith("Nothing to record")


def test_a_failure_under_load_warns_only_jobs_with_as_much_load(root):
    record(root, {WORKER: f"{READY}\n{OOM}"}, conc=8)
    assert reported(root) == [("warning", 1)]


def test_a_failure_outside_the_worker_is_mended_outside_it(root):
    record(root, {}, sweep="slurmstepd: error: Detected 1 oom_kill event in StepId=7.0")
    assert reported(root) == [("warning", 2)]
    edit(root / RECIPE, "name: demo", "name: demo\nsbatch_directives: {mem: '0'}")
    assert reported(root) == []


def test_a_moving_tag_makes_it_a_warning(root):
    edit(root / MASTER, bound(root).recipe["model"]["container"], "lmsysorg/sglang:latest")
    record(root, {WORKER: OOM})
    assert reported(root) == [("warning", 2)]


def test_a_worker_that_serves_after_all_loses_its_record_and_an_edited_record_stays(root):
    record(root, {WORKER: OOM})
    assert "Deleted" in record(root, {"r.json": measurement()}, "8", state="completed")
    assert reported(root) == []
    record(root, {WORKER: OOM})
    (file,) = (root / "catalog/runs").glob("*.yaml")
    edit(file, "at-startup: true", "at-startup: false")
    assert "has been edited" in infx(root, "catalog", "run", root.parent / "7").err
    assert "Deleted" not in record(root, {"r.json": measurement()}, "8", state="completed")
    assert reported(root) == [("warning", 2)]


def test_a_failure_is_not_the_workers_if_its_twin_served(root):
    job_folder(root.parent / "jobs/1", {WORKER: OOM}, state="failed")
    job_folder(root.parent / "jobs/2", {result_file(): measurement()})
    assert infx(root, "catalog", "run", root.parent / "jobs").out.startswith(
        "Not recorded: 1 failed with gpu-oom"
    )
    assert not (root / "catalog").exists()


def test_a_faulty_record_is_reported_at_its_line(root):
    write(root, {"catalog/runs/a.yaml": "version: 1\njob: a\nlog: b\nfailur: {}\n"})
    assert [(each["file"], each["line"]) for each in findings(root, rule="failed-before")] == [
        ("catalog/runs/a.yaml", 4)
    ]


def test_a_plain_recipes_alias_counts_for_what_it_stands_for(tmp_path):
    aliased = {"model": {"container": "engine"}}
    write(
        tmp_path / "p",
        {"r.yaml": dump(over(PLAIN, aliased)), "srtslurm.yaml": "containers: {engine: /i/sglang-v1.sqsh}"},
    )
    folder = job_folder(tmp_path / "7", {WORKER: OOM}, state="failed", recipe=aliased)
    write(folder, {"7.json": '{"model": {"container": "/i/sglang-v1.sqsh"}}'})
    assert infx(tmp_path / "p", "catalog", "run", folder).code == 0
    assert reported(tmp_path / "p") == [("error", 1)]
    edit(tmp_path / "p/srtslurm.yaml", "v1", "v2")
    assert reported(tmp_path / "p") == []


def test_check_uses_a_footprint_for_workers_that_load_the_same_weights(root):
    assert "acme/Demo took 126 of 140 GiB" in record(root, {WORKER: LOADED, result_file(): measurement()})
    (finding,) = findings(root, rule="memory-floor")
    assert "0.88 is not above the measured floor 0.9000" in finding["message"]
    edit(root / RECIPE, "mem-fraction-static", "quantization: fp8\n      mem-fraction-static")
    assert [each for each in findings(root, rule="memory-floor") if each["severity"] != "note"] == []


@needs_corpus
@pytest.mark.parametrize(
    ("log", "engine", "expected"),
    [
        ("sglang-qwen3.5-mtp", "sglang", {"free-gib": 277.2, "weights-gib": 92.78, "draft-gib": 2.06}),
        ("vllm-qwen3-30b", "vllm", {"free-gib": 79.19, "weights-gib": 56.88}),
        ("vllm-dsr1-refused-requests", "vllm", {"weights-gib": 48.13}),
    ],
)
def test_real_logs_give_their_footprints(root, log, engine, expected):
    recipe = {"engine": engine, "roles": {"agg": {"args": {"speculative-algorithm": "EAGLE"}}}}
    logs = {WORKER: (CORPUS / f"runs/logs/served/{log}.log").read_text()}
    infx(root, "catalog", "run", job_folder(root.parent / "7", logs, recipe=recipe))
    (file,) = (root / "catalog/runs").glob("*.yaml")
    assert yaml.safe_load(file.read_text())["footprint"].items() >= expected.items()
