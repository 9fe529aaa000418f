"""What `submit.sh` hands to srtctl, and the images, limits and directives beside it."""

import json
import os
import subprocess
import sys
from math import inf

import pytest
import yaml

from infx_recipes import CompileError, Project, Sweep
from infx_recipes.compile.launch.time_limits import minutes
from support import CORPUS, bound, dump, findings, needs_corpus, project, write

DIGEST = "sha256:" + "a" * 64
OLDER = {"schema": None, "engine": None, "roles": None, "resources": {"agg_nodes": 1, "agg_workers": 1}}
RECORDER = f"""#!{sys.executable} -S
import json, os, sys
print(json.dumps([sys.argv[1:], dict(os.environ), os.getcwd()]))
"""


def call(folder, *arguments, **variables):
    """The arguments, environment and working directory that srtctl gets."""
    recorder = write(folder.parent, {"bin/srtctl": RECORDER}) / "bin/srtctl"
    recorder.chmod(0o755)
    environment = {"PATH": f"{recorder.parent}:{os.defpath}", **variables}
    result = subprocess.run(
        [folder / "submit.sh", *arguments], cwd="/", env=environment, capture_output=True, check=True
    )
    return json.loads(result.stdout)


def edits(result, folder, **variables):
    result.write_job(folder)
    pairs = (argument.partition("=") for argument in call(folder, **variables)[0][4::2])
    return {path: yaml.safe_load(value) for path, _, value in pairs}


def second_edition(root, *, recipe=None, row=None, srt=None, slurm=None):
    exporter = {"default_gpu_exporter": {"container_image": "nvcr.io/a/exporter:1", "port": 9400}}
    facts = {"slurm": {"srt-slurm": {"extra": exporter, **(srt or {})}, **(slurm or {})}}
    role = {"workers": None, "gpus": None, "args": {"tensor-parallel-size": 4}}
    return project(
        root,
        row=row or {"tp": 4, "gpus-per-worker": 4},
        recipe={"roles": {"agg": role}} | (recipe or {}),
        cluster=facts,
        files={"fragments/telemetry-native.yaml": "telemetry: {enabled: true}\n"},
    )


def test_script_supplies_everything_from_any_folder_and_values_stay_text(tmp_path):
    text = """it's "$(touch pwned)" `id` \\ $HOME\n; exit"""
    root = tmp_path / "a 'project' $x"
    settings = {"additional-settings": [f"NOTE={text}", "not a name=1"]}
    result = bound(
        project(root, row={"worker": settings, "conc-list": [4, 8]}, cluster={"env": {"SITE": "a b"}})
    )
    result.write_job(tmp_path / "first")
    folder = (tmp_path / "first").rename(tmp_path / "moved: 'job'")
    arguments, environment, directory = call(
        folder, "-y", "a b", SRTSLURM_CONFIG="/old", MODEL="old", HF_TOKEN="t"
    )
    assert (arguments, directory) == (["apply", "-f", "recipe.yaml", "-y", "a b"], str(folder))
    expected = {name: value for name, value in result.point.environment().items() if " " not in name} | {
        "SRTSLURM_CONFIG": str(folder / "srtslurm.yaml"),
        "INFMAX_WORKSPACE": str(root),
        "RESULT_FILENAME": result.point.id.replace("/", "_"),
        "RECIPE_FINGERPRINT": result.fingerprint,
        "NOTE": text,
        "SITE": "a b",
        "HF_TOKEN": "t",
    }
    assert {name: environment.get(name) for name in expected} == expected
    assert (folder / "recipe.yaml").read_text() == result.to_yaml()
    assert any("not a name is left out" in warning.message for warning in result.warnings)


def test_workflows_own_values_are_kept_and_its_secrets_are_not_written(tmp_path):
    opened = Project.open(project(tmp_path))
    own = {"RESULT_FILENAME": "result_7", "RUN_EVAL": "true"}
    result = opened.bind_environment(opened.points()[0].environment() | own | {"HF_TOKEN": "hf_secret"})
    for _ in range(2):
        result.write_job(tmp_path / "job")
    assert not any("hf_secret" in path.read_text() for path in (tmp_path / "job").iterdir())
    assert own.items() < call(tmp_path / "job")[1].items()


def test_workspace_that_the_cluster_mounts_is_the_workspace(tmp_path):
    cluster = {"slurm": {"srt-slurm": {"mounts": {"/shared/InferenceX": "/infmax-workspace"}}}}
    bound(project(tmp_path, cluster=cluster)).write_job(tmp_path / "job")
    assert call(tmp_path / "job")[1]["INFMAX_WORKSPACE"] == "/shared/InferenceX"


@pytest.mark.parametrize(
    ("image", "pulled", "staged"),
    [
        ("docker://a/b:1", "a/b:1", "/images/a_b_1.sqsh"),
        ("docker://nvcr.io/a/b:1", "nvcr.io#a/b:1", "/images/nvcr.io_a_b_1.sqsh"),
        ("./x/b.sqsh", "./x/b.sqsh", "./x/b.sqsh"),
        ("/x/b.sqsh", "/x/b.sqsh", "/x/b.sqsh"),
        (
            f"a/b:1@{DIGEST}",
            f"registry-1.docker.io#a/b:{DIGEST}",
            f"/images/a_b_1_{DIGEST.replace(':', '_')}.sqsh",
        ),
        (f"ubuntu@{DIGEST}", f"registry-1.docker.io#library/ubuntu:{DIGEST}", None),
        (f"host:5000/a/b:1@{DIGEST}", f"host:5000#a/b:{DIGEST}", None),
    ],
)
def test_image_reaches_pyxis_in_a_form_that_it_reads(tmp_path, image, pulled, staged):
    parts = {"entry": {"image": image}, "row": {"worker": {}}}
    assert bound(project(tmp_path, **parts)).srtslurm()["containers"][image] == pulled
    if staged:
        result = bound(project(tmp_path, **parts, cluster={"slurm": {"squash": {"dir": "/images"}}}))
        assert result.srtslurm()["containers"][image] == staged
        assert all(
            warning.fix.endswith((f"docker://{pulled}", f"docker://{pulled}'"))
            for warning in result.warnings
            if "enroot" in warning.fix
        )


def test_alias_that_the_cluster_lacks_is_nginx_or_a_warning(tmp_path):
    recipe = {"frontend": {"nginx_container": "nginx-sqsh"}, "benchmark": {"container_image": "client"}}
    result = bound(project(tmp_path, row={"worker": {}}, recipe=recipe))
    assert result.srtslurm()["containers"]["nginx-sqsh"] == "nginx:1.27.4"
    assert ["no alias client" in warning.message for warning in result.warnings] == [True]


def test_time_limits_are_read_as_sbatch_reads_them():
    known = {"480": 480, "04:00": 4, "1:00:01": 61, "1-2": 1560, "1-0:30": 1470, "1-00:00:00": 1440, "0": inf}
    known |= {"UNLIMITED": inf} | dict.fromkeys(["4h", "4:00:00:00", "1-2-3", "1:", ""])
    assert {text: minutes(text) for text in known} == known


def test_time_limit_that_sbatch_refuses_or_misreads_is_reported(tmp_path):
    for limit, severities in (("4h", ["error"]), ("04:00", ["warning"]), ("1-00:00:00", [])):
        project(tmp_path, recipe={"slurm": {"time_limit": limit}})
        assert [finding["severity"] for finding in findings(tmp_path, rule="time-limit")] == severities
    with pytest.raises(CompileError, match="sbatch refuses the time limit 4h"):
        bound(tmp_path, overrides=["slurm.time_limit=4h"]).srtslurm()
    project(tmp_path, cluster={"slurm": {"srt-slurm": {"default-time-limit": "1-00:00:00"}}})
    assert bound(tmp_path).srtslurm()["default_time_limit"] == "1-00:00:00"


@pytest.mark.parametrize(
    ("layout", "options", "is_written"),
    [({}, ["--unset", "sbatch_directives.segment"], True), (OLDER, ["--no-preflight"], False)],
)
def test_clusters_switches_reach_either_srtctl(tmp_path, layout, options, is_written):
    cluster = {"slurm": {"srt-slurm": {"segment-directive": False, "preflight": False}}}
    recipe = layout | {"sbatch_directives": {"segment": "1"}}
    result = bound(project(tmp_path, row={"worker": {}}, recipe=recipe, cluster=cluster))
    result.write_job(tmp_path / "job")
    assert (call(tmp_path / "job")[0][3:], result.warnings) == (options, [])
    assert ("segment" in (tmp_path / "job/recipe.yaml").read_text()) == is_written


def test_single_node_results_go_to_the_log_folder_unless_the_recipe_has_a_place(tmp_path):
    job, variable = tmp_path / "job", "benchmark.env.RESULT_DIR"
    assert edits(bound(project(tmp_path)), job) == {variable: "/logs"}
    agentic = bound(project(tmp_path, row={"kv-offloading": "none"}))
    assert edits(agentic, job) == {"benchmark.env.AGENTIC_OUTPUT_DIR": "/logs", variable: "/logs/agentic"}
    assert edits(bound(project(tmp_path, recipe={"benchmark": {"env": {"RESULT_DIR": "/mine"}}})), job) == {}


def test_second_edition_single_node_job(tmp_path):
    srt = {"single-node-exclusive": False}
    second_edition(tmp_path, srt=srt, slurm={"srun-args": ["--container-writable", "--mpi=none"]})
    result = bound(tmp_path, overrides=["srun_options.mpi=pmix"])
    settings = result.srtslurm()
    assert settings["default_sbatch_directives"] == {"mem": "1000000M"}
    assert settings["containers"]["nvcr.io/a/exporter:1"] == "nvcr.io#a/exporter:1"
    assert "dcgm-exporter" not in settings["containers"]
    assert edits(result, tmp_path / "job", RESULT_FILENAME="it's: 1") == {
        "srun_options.gpus-per-node": "4",
        "srun_options.container-writable": "",
        "benchmark.env.RUN_EVAL": "false",
        "benchmark.env.EVAL_ONLY": "false",
        "benchmark.env.FRAMEWORK": "sglang",
        "benchmark.env.RESULT_DIR": "/logs",
        "benchmark.env.RESULT_FILENAME": "it's: 1",
    }
    opened = Project.open(tmp_path)
    evaluation = opened.bind_environment(opened.matrix(Sweep(evals="all"), env=True).rows[0]["env"])
    assert edits(evaluation, tmp_path / "job")["roles.agg.args.context-length"] == 8192 + 1024 + 256


def test_second_edition_multi_node_job(tmp_path):
    row = {"worker": {"tp": 4, "gpus-per-worker": 4}, "num-nodes": None}
    srt = {"cpu-power-exporter": {"source": "rapl"}}
    result = bound(second_edition(tmp_path, row=row, srt=srt, recipe={"health_check": {"max_attempts": 10}}))
    settings = result.srtslurm()
    assert settings["containers"]["dcgm-exporter"] == "nvcr.io#a/exporter:1"
    assert settings["default_sbatch_directives"] == {"mem": "0"}
    setup = settings["default_host_setup"]
    assert ('chown "$(id -u)"' in setup["commands"][-1], "chown root" in setup["teardown"][0]) == (True, True)
    assert edits(result, tmp_path / "job") == {
        "name": result.point.id.replace("/", "_"),
        "health_check.max_attempts": 720,
    }


def test_older_srtctl_gets_the_variables_and_the_rest_in_its_recipe(tmp_path):
    older = OLDER | {"backend": {"sglang_config": {"aggregated": {"tensor-parallel-size": 4}}}}
    older["resources"] = {"agg_nodes": 1}
    opened = Project.open(second_edition(tmp_path, recipe=older))
    result = opened.bind_environment(opened.points()[0].environment() | {"EVAL_ONLY": "true"})
    result.write_job(tmp_path / "job")
    arguments, environment, _ = call(tmp_path / "job")
    assert (arguments[3:], environment["RESULT_DIR"]) == ([], "/logs")
    recipe = yaml.safe_load((tmp_path / "job/recipe.yaml").read_text())
    assert recipe["srun_options"] == {"gpus-per-node": "4"}
    assert recipe["backend"]["sglang_config"]["aggregated"]["context-length"] == 9472


@pytest.mark.parametrize(("option", "is_told"), [("-y", True), ("--json", False)])
def test_older_srtctl_that_refuses_the_newer_layout_is_named(tmp_path, option, is_told):
    bound(project(tmp_path)).write_job(tmp_path / "job")
    text = "#!/bin/sh\necho called\nexit 7\n"
    (write(tmp_path, {"srtctl": text}) / "srtctl").chmod(0o755)
    environment = {"PATH": os.defpath, "INFX_SRTCTL": str(tmp_path / "srtctl")}
    result = subprocess.run(
        [tmp_path / "job/submit.sh", option], env=environment, capture_output=True, text=True
    )
    assert (result.returncode, result.stdout) == (7, "called\n")
    assert ("needs srtctl 2.x" in result.stderr) == is_told


def test_image_folder_that_cannot_be_read_is_not_taken_for_empty(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    result = bound(project(tmp_path / "project", cluster={"slurm": {"squash": {"dir": f"{tmp_path}/loop"}}}))
    result.srtslurm()
    assert ["cannot tell whether" in warning.message for warning in result.warnings] == [True]


def test_plain_recipe_takes_a_copy_of_the_users_file_that_is_as_private(tmp_path):
    recipe = dump(bound(project(tmp_path / "rows")).recipe)
    root = write(tmp_path / "plain", {"one.yaml": recipe, "srtslurm.yaml": "srtctl_root: .\n"})
    (root / "srtslurm.yaml").chmod(0o600)
    bound(root).write_job(tmp_path / "job")
    copy = tmp_path / "job/srtslurm.yaml"
    assert (yaml.safe_load(copy.read_text()), copy.stat().st_mode & 0o777) == (
        {"srtctl_root": str(root)},
        0o600,
    )
    environment = call(tmp_path / "job")[1]
    assert (environment["SRTSLURM_CONFIG"], "MODEL" in environment) == (str(copy), False)

    result = bound(write(root, {"srtslurm.yaml": None}))
    result.write_job(tmp_path / "job")
    assert (yaml.safe_load(copy.read_text()), len(result.warnings)) == ({}, 1)


@needs_corpus
def test_every_november_point_gets_a_folder(tmp_path):
    opened = Project.open(CORPUS / "november")
    for point in opened.points():
        opened.bind(point).write_job(tmp_path / point.id)
    scripts = list(tmp_path.rglob("submit.sh"))
    assert [subprocess.run(["sh", "-n", script]).returncode for script in scripts] == [0] * 33
