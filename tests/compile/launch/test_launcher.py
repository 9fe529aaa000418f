"""From a job's environment to a folder that srtctl can submit."""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from infx_recipes import CompileError, Project
from support import CLUSTER, CORPUS, MASTER, RECIPE, REPOSITORY, bound, infx, needs_corpus, project, write

AGENTX = {"worker": {}, "kv-offloading": "none"}
IMAGE = "lmsysorg/sglang:v0.5.15-cu130"


def environment(root, **changes):
    found = Project.open(root).points()[0].environment() | changes
    return {name: value for name, value in found.items() if value is not None}


@pytest.mark.parametrize(
    "root",
    [REPOSITORY, *(pytest.param(CORPUS / name, marks=needs_corpus) for name in ("current", "fleet"))],
    ids=["repository", "current", "fleet"],
)
def test_environment_gives_the_generated_recipe_for_every_point(tmp_path, root):
    points = Project.open(root).generate(tmp_path / "out")
    records = json.loads((tmp_path / "out/manifest.json").read_text())["recipes"]
    launcher = Project.open(root)
    for point, record in zip(points, records, strict=True):
        result = launcher.bind_environment(point.environment())
        assert result.to_yaml() == (tmp_path / "out" / record["file"]).read_text(), point.id
        assert (result.fingerprint, result.cluster) == (record["fingerprint"], record["cluster"]), point.id
        if result.cluster:
            assert result.srtslurm()["cluster"] == result.cluster


def test_threads_share_a_project_and_callers_own_their_recipes():
    opened = Project.open(REPOSITORY)
    points = Project.open(REPOSITORY).points()

    def bind_and_spoil(point):
        result = opened.bind(point)
        text = json.dumps(result.recipe)
        for section in result.recipe.values():
            if isinstance(section, dict):
                section.clear()
        point.matrix.clear()
        return text

    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(bind_and_spoil, points * 3))
    fresh = Project.open(REPOSITORY)
    assert found == [json.dumps(fresh.bind(point).recipe) for point in points] * 3


def test_one_job_needs_only_the_binding_variables_and_its_own_files(tmp_path):
    expected = bound(project(tmp_path, row=AGENTX)).recipe
    names = "IMAGE MODEL MODEL_PREFIX PRECISION FRAMEWORK SPEC_DECODING SRT_RECIPE IS_AGENTIC IS_MULTINODE"
    names += " KV_OFFLOADING TOTAL_CPU_DRAM_GB CONC_LIST POWER RUNNER_TYPE"
    job = {name: value for name, value in environment(tmp_path).items() if name in names.split()}
    write(
        tmp_path, dict.fromkeys([MASTER, "clusters/other.yaml", "fragments/telemetry-dcgm.yaml"], "[broken")
    )
    assert Project.open(tmp_path).bind_environment(job | {"RUNNER_NAME": "unlisted"}).recipe == expected


def test_job_may_require_power(tmp_path):
    project(tmp_path, row=AGENTX)
    result = Project.open(tmp_path).bind_environment(environment(tmp_path, REQUIRE_POWER="1"))
    assert result.recipe["benchmark"]["env"]["REQUIRE_POWER"] == "1"
    assert str(result.origin("benchmark.env.REQUIRE_POWER")) == "$REQUIRE_POWER"


def test_eval_only_job_binds_the_eval_recipe(tmp_path):
    project(tmp_path, row=AGENTX | {"eval-srt-recipe": "eval.yaml"})
    write(
        tmp_path,
        {"recipes/demo/eval.yaml": (tmp_path / RECIPE).read_text().replace("name: demo", "name: eval")},
    )
    opened = Project.open(tmp_path)
    names = [
        opened.bind_environment(environment(tmp_path, EVAL_ONLY=on)).recipe["name"]
        for on in ("false", "true")
    ]
    assert names == ["demo", "eval"]


def test_last_additional_setting_wins_even_before_the_workflow_exports_it(tmp_path):
    settings = {role: {"additional-settings": [f"MODEL_PATH=/{role}=x"]} for role in ("prefill", "decode")}
    project(tmp_path, row=settings)
    assert environment(tmp_path)["MODEL_PATH"] == "/decode=x"
    result = Project.open(tmp_path).bind_environment(environment(tmp_path, MODEL_PATH=None))
    assert result.srtslurm()["model_paths"] == {"hf:acme/Demo": "/decode=x"}


@pytest.mark.parametrize(
    ("row", "changes"),
    [
        ({}, {"IMAGE": None, "TP": "eight", "DP_ATTENTION": "maybe"}),
        ({}, {"IS_AGENTIC": None, "MODEL": ""}),
        ({}, {"GPU_COUNT": "4"}),
        ({}, {"SPEC_DECODING": "eagle", "SRT_RECIPE": "../x.yaml"}),
        (AGENTX, {"CONC_LIST": "4 8"}),
        (AGENTX, {"IS_MULTINODE": None}),
        (AGENTX, {"POWER": None, "EVAL_ONLY": "perhaps", "TOTAL_CPU_DRAM_GB": "-1"}),
    ],
)
def test_each_bad_variable_is_named(tmp_path, row, changes):
    project(tmp_path, row=row)
    with pytest.raises(CompileError) as caught:
        Project.open(tmp_path).bind_environment(environment(tmp_path, **changes))
    assert {each.file for each in caught.value.diagnostics} == {f"${name}" for name in changes}


@pytest.mark.parametrize("missing", ["DECODE_TP", "RUNNER_TYPE"])
def test_optional_variable_is_named_when_something_needs_it(tmp_path, missing):
    project(tmp_path, row=AGENTX, recipe={"environment": {"N": "${{ point.decode.tp }}"}})
    with pytest.raises(CompileError, match=missing):
        Project.open(tmp_path).bind_environment(environment(tmp_path, **{missing: None}))


def test_label_that_spans_clusters_needs_a_cluster_or_a_runner(tmp_path):
    project(tmp_path, entry={"runner": "h200"})
    write(tmp_path, {"clusters/other.yaml": (tmp_path / CLUSTER).read_text() + "runners: [other_0]\n"})
    bind = ("bind", "demo/8k1k-tp8-c4", "--output-dir", "job")
    refused = infx(tmp_path, *bind)
    assert (refused.code, "--cluster" in refused.err, (tmp_path / "job").exists()) == (1, True, False)
    assert infx(tmp_path, *bind, "--cluster", "lab").code == 0
    assert (
        infx(
            tmp_path,
            "bind",
            "--from-env",
            "--output-dir",
            "job",
            env=environment(tmp_path, RUNNER_NAME="other_0"),
        ).code
        == 0
    )
    assert yaml.safe_load((tmp_path / "job/srtslurm.yaml").read_text())["cluster"] == "other"


def test_cluster_file_of_a_multi_node_job(tmp_path):
    cluster = """
        models: {entries: {Demo@local: {root: nvme, dir: demo}}}
        lanes: [{time-limit: "8:00:00", power: [{}], mounts: [{volume: models, target: /again}]}]
        slurm:
          account: bench
          exclude: [n1, n2]
          cpus-per-task: 64
          gres: "gpu:{gpus}"
          volumes: {nvme: {path: /nvme, visibility: node-local}}
          squash:
            dir: /images
            framework-dirs: {dynamo-sglang: {key-style: plus-strip-nvcr}}
            helper-dirs: {nginx: {dir: /helpers}}
          srt-slurm:
            gpus-per-node-directive: false
            container-aliases: [engine]
            nginx-aliases: [nginx]
            volume-mounts: {models: /models}
            agentic-volume-mounts: {hf-hub-cache: /hub}
            mounts: {/dev/infiniband: /dev/infiniband}
            fabric: {rdma-devices: [a, b]}
            host-setup:
              script: set up.sh
              env: {NICS: "@fabric.rdma-devices", NOTE: "$(x); y"}
              timeout-s: 60
            extra: {visible_devices_env: ROCR_VISIBLE_DEVICES}
    """
    result = bound(
        project(tmp_path, entry={"image": "nvcr.io/a/b:1"}, row=AGENTX | {"power": True}, cluster=cluster)
    )
    assert result.srtslurm() == {
        "cluster": "lab",
        "default_account": "bench",
        "default_partition": "batch",
        "default_time_limit": "8:00:00",
        "gpus_per_node": 8,
        "network_interface": "eth0",
        "model_paths": {"hf:acme/Demo": "/nvme/demo"},
        "default_health_check": {"max_attempts": 720, "interval_seconds": 10},
        "containers": dict.fromkeys(["engine", "nvcr.io/a/b:1", "nvcr.io#a/b:1"], "/images/a+b+1.sqsh")
        | {
            "nginx": "/helpers/nginx_1.27.4.sqsh",
            "dcgm-exporter": "/images/nvcr.io_nvidia_k8s_dcgm-exporter_4.6.0-4.8.3-distroless.sqsh",
        },
        "default_mounts": {
            "/models": "/models",
            "/dev/infiniband": "/dev/infiniband",
            "/cache/hub": "/hub",
            "/models/": "/again",
        },
        "use_gpus_per_node_directive": False,
        "use_exclusive_sbatch_directive": True,
        "default_sbatch_directives": {"exclude": "n1,n2", "cpus-per-task": "64", "gres": "gpu:8"},
        "default_host_setup": {
            "commands": [f"NICS=a,b NOTE='$(x); y' bash {shlex.quote(f'{tmp_path}/set up.sh')}"],
            "timeout_seconds": 60,
        },
        "visible_devices_env": "ROCR_VISIBLE_DEVICES",
    }
    assert "enroot import -o /images/a+b+1.sqsh 'docker://nvcr.io#a/b:1'" in "".join(
        w.fix for w in result.warnings
    )


def test_single_node_job_takes_the_clusters_exceptions(tmp_path):
    rules = [
        {"min-conc": 64, "time-limit": "24:00:00"},
        {"when": {"model-glob": "acme/*"}, "hub-cache-volume": "models"},
    ]
    opened = Project.open(project(tmp_path, row={"conc-list": [4, 64]}, cluster={"single-node": rules}))
    low, high = (opened.bind(point).srtslurm() for point in opened.points())
    assert (low["default_time_limit"], high["default_time_limit"]) == ("480", "24:00:00")
    assert low["default_mounts"] == {"/models": "/mnt/hf_hub_cache/"}
    assert (low["model_paths"], low["containers"]) == ({"hf:acme/Demo": "hf:acme/Demo"}, {IMAGE: IMAGE})
    assert low["use_segment_sbatch_directive"] is False


@pytest.mark.parametrize(
    ("cluster", "served", "warnings"),
    [
        ({}, "/models/demo", 0),
        (
            {"checkpoints": [{"entry": "x"}], "models": {"entries": {"x": {"root": "models", "dir": "x"}}}},
            "/models/x",
            0,
        ),
        ({"checkpoints": [{"entry": None}]}, None, 0),
        ({"models": None}, None, 1),
    ],
)
def test_checkpoint(tmp_path, cluster, served, warnings):
    result = bound(project(tmp_path, row={"worker": {}}, cluster=cluster))
    assert result.srtslurm().get("model_paths", {}).get("hf:acme/Demo") == served
    assert len(result.warnings) == warnings


def test_key_that_would_make_srtctl_ignore_the_cluster_file_never_reaches_it(tmp_path):
    older = {"schema": None, "engine": None, "roles": None, "resources": {"agg_nodes": 1, "agg_workers": 1}}
    project(
        tmp_path,
        row={"worker": {}},
        recipe=older,
        cluster={"slurm": {"srt-slurm": {"extra": {"preflight": False}}}},
    )
    result = bound(tmp_path)
    assert ("preflight" in result.srtslurm(), len(result.warnings)) == (False, 1)
    project(tmp_path, cluster={"slurm": {"srt-slurm": {"extra": {"prefligt": False}}}})
    with pytest.raises(CompileError, match="unknown key prefligt"):
        bound(tmp_path).srtslurm()


def test_bind_does_not_replace_someones_own_file(tmp_path):
    write(project(tmp_path), {"job/srtslurm.yaml": "mine: true\n"})
    assert infx(tmp_path, "bind", "demo/8k1k-tp8-c4", "--output-dir", "job").code == 1
    assert [path.read_text() for path in (tmp_path / "job").iterdir()] == ["mine: true\n"]


def test_matrix_gives_each_points_environment(tmp_path):
    (record,) = json.loads(
        infx(
            project(tmp_path, row={"prefill": {}, "conc-list": [4, 8]}), "matrix", "--format=json", "--env"
        ).out
    )
    assert (record["env"]["CONC_LIST"], record["env"]["DECODE_NUM_WORKERS"]) == ("4 8", "1")
    assert record["env"]["RECIPE_FINGERPRINT"] == bound(tmp_path).fingerprint


@pytest.mark.parametrize(
    ("reply", "code", "said"),
    [
        ({"status": "submitted", "slurm_job_id": "42"}, 0, "42"),
        ({"status": "error", "error": "no partition"}, 1, "no partition"),
    ],
)
def test_example_launcher_submits_through_srtctl(tmp_path, reply, code, said):
    root = project(tmp_path / "my project; x")
    srtctl = f"#!/bin/sh\necho \"$@\" *.yaml > call\necho '{json.dumps(reply)}'\nexit {code}\n"
    write(tmp_path, {"bin/srtctl": srtctl})
    (tmp_path / "bin/srtctl").chmod(0o755)
    env = os.environ | environment(root, PYTHONPYCACHEPREFIX=None) | {"PATH": f"{tmp_path}/bin:{os.defpath}"}
    command = [sys.executable, REPOSITORY / "docs/launch.py", root, tmp_path / "job"]
    result = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    assert (result.returncode, said in result.stdout + result.stderr) == (code, True)
    assert (tmp_path / "job/call").read_text().endswith(" --json -y recipe.yaml srtslurm.yaml\n")


def test_malformed_variable_that_binding_does_not_use_is_only_a_warning(tmp_path):
    project(tmp_path, row=AGENTX)
    result = Project.open(tmp_path).bind_environment(
        environment(tmp_path, DECODE_TP="0", ROUTER_METADATA="{}x")
    )
    assert (result.recipe, [each.file for each in result.warnings]) == (
        bound(tmp_path).recipe,
        ["$DECODE_TP", "$ROUTER_METADATA"],
    )


def test_dram_share_is_not_guessed_without_every_size(tmp_path):
    row = {"worker": {"tp": 2, "pp": 2}, "kv-offloading": "dram", "kv-offload-backend": {"name": "x"}}
    project(tmp_path, row=row, recipe={"environment": {"N": "@dram.per-gpu-gb"}})
    with pytest.raises(CompileError, match="PREFILL_PP_SIZE"):
        Project.open(tmp_path).bind_environment(environment(tmp_path, PREFILL_PP_SIZE=None))


def test_fabric_of_a_chosen_cluster_binds_a_disaggregated_point(tmp_path):
    fabric = {"slurm": {"srt-slurm": {"fabric": {"rdma-tc": 1}}}}
    project(
        tmp_path,
        row={"prefill": {}},
        entry={"runner": "h200"},
        cluster=fabric,
        recipe={"environment": {"TC": "@fabric.rdma-tc"}},
    )
    write(
        tmp_path,
        {"clusters/other.yaml": (tmp_path / CLUSTER).read_text().replace("rdma-tc: 1", "rdma-tc: 2")},
    )
    assert bound(tmp_path, cluster="other").recipe["environment"] == {"TC": "2"}


def test_cluster_can_turn_preflight_off_and_ask_for_memory(tmp_path):
    settings = bound(
        project(tmp_path, cluster={"slurm": {"mem": 0, "srt-slurm": {"preflight": False}}})
    ).srtslurm()
    assert (settings["preflight"], settings["default_sbatch_directives"]) == (False, {"mem": "0"})


def test_clusters_default_time_limit_beats_the_lanes(tmp_path):
    cluster = {
        "lanes": [{"time-limit": "2:00:00"}],
        "slurm": {"srt-slurm": {"default-time-limit": "5:00:00"}},
    }
    project(tmp_path, row={"worker": {}}, cluster=cluster)
    assert bound(tmp_path).srtslurm()["default_time_limit"] == "5:00:00"
