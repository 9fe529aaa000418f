"""What a job asks of sbatch is what its files say, whatever the caller's shell holds."""

import os
import subprocess

import pytest
import yaml

from infx_recipes import CompileError, Project
from infx_recipes.compile.launch.containers import enroot_reference
from support import CLUSTER, RECIPE, bound, dump, findings, infx, project, write

PLAIN = {
    "name": "one",
    "model": {"path": "hf:acme/demo", "container": "lmsysorg/sglang:v0.5.15", "precision": "fp8"},
    "resources": {"gpu_type": "h200", "gpus_per_node": 8, "agg_nodes": 1, "agg_workers": 1},
    "backend": {"type": "sglang", "sglang_config": {"aggregated": {"tp-size": 8}}},
}


def submitted(folder, **variables):
    """The result of `submit.sh`, with a srtctl that prints its environment."""
    environment = {"PATH": os.defpath, "INFX_SRTCTL": str(folder.parent / "srtctl"), **variables}
    (write(folder.parent, {"srtctl": "#!/bin/sh\nenv\n"}) / "srtctl").chmod(0o755)
    return subprocess.run([folder / "submit.sh"], env=environment, capture_output=True, text=True)


def job_file(root, name):
    return yaml.safe_load((bound(root).write_job(root.parent / "job").with_name(name)).read_text())


@pytest.mark.parametrize(
    ("variable", "recipe", "passes"),
    [
        *((name, {}, False) for name in ("PARTITION", "TIMELIMIT", "EXPORT", "OUTPUT", "GRES", "ARRAY_INX")),
        *((name, {}, True) for name in ("QOS", "ACCOUNT", "RESERVATION", "MEM_PER_CPU", "JOB_NAME")),
        ("QOS", {"sbatch_directives": {"qos": "high"}}, False),
        ("MEM_PER_CPU", {"sbatch_directives": {"mem": "0"}}, False),
        ("ACCOUNT", {"slurm": {"account": "team"}}, False),
    ],
)
def test_variable_passes_only_if_the_job_leaves_its_option_open(tmp_path, variable, recipe, passes):
    bound(project(tmp_path, recipe=recipe)).write_job(tmp_path / "job")
    name = f"SBATCH_{variable}"
    result = submitted(tmp_path / "job", **{name: "x"})
    assert (result.returncode, f"{name}=x" in result.stdout, name in result.stderr) == (0, passes, not passes)


@pytest.mark.parametrize("name", ["SBATCH_CLUSTERS", "SLURM_CLUSTERS"])
def test_another_cluster_is_refused_by_name(tmp_path, name):
    bound(project(tmp_path)).write_job(tmp_path / "job")
    result = submitted(tmp_path / "job", **{name: "two"})
    assert (result.returncode, result.stdout, name in result.stderr) == (1, "", True)


@pytest.mark.parametrize(
    ("name", "code"), [("a $(id)", 1), ("a`id`", 1), ('a"b', 1), ("a\\b", 1), ("a\nid", 1), ("it's [a] b", 0)]
)
def test_srtctl_is_not_run_in_a_folder_whose_path_it_would_run(tmp_path, name, code):
    bound(project(tmp_path)).write_job(tmp_path / "job")
    result = submitted((tmp_path / "job").rename(tmp_path / name))
    assert (result.returncode, bool(result.stdout)) == (code, not code)


@pytest.mark.parametrize(
    "parts",
    [
        {"entry": {"image": "a/b:$(id)"}},
        {"recipe": {"name": "a\nid"}},
        {"cluster": {"slurm": {"srt-slurm": {"outputs": "/out/`id`"}}}},
        {"cluster": {"slurm": {"squash": {"dir": "/$(id)", "single-node-import": True}}}},
    ],
)
def test_text_that_the_script_would_run_is_refused(tmp_path, parts):
    with pytest.raises(CompileError, match="as shell code"):
        bound(project(tmp_path, **parts)).write_job(tmp_path / "job")


@pytest.mark.parametrize(
    ("slurm", "directives", "refused"),
    [
        ({"cpus-per-gpu": 12}, {"cpus-per-task": "64"}, True),
        ({"mem": "0"}, {"mem-per-gpu": "100G"}, True),
        ({}, {"mem": "0", "mem-per-cpu": "1G"}, True),
        ({}, {"ntasks-per-gpu": "1"}, True),
        ({}, {"array": "1-3"}, True),
        ({"mem": "0"}, {"mem": "100G", "cpus-per-task": "4"}, False),
    ],
)
def test_directives_that_sbatch_refuses_together(tmp_path, slurm, directives, refused):
    project(tmp_path, cluster={"slurm": slurm}, recipe={"sbatch_directives": directives})
    found = [(each["severity"], each["file"]) for each in findings(tmp_path, rule="sbatch-directive")]
    assert found == [("error", RECIPE)] * refused
    assert infx(tmp_path, "bind", "demo/8k1k-tp8-c4", "--output-dir", "job").code == refused


def test_plain_recipes_directive_meets_those_of_srtslurm(tmp_path):
    recipe = dump(PLAIN | {"sbatch_directives": {"mem-per-cpu": "1G"}})
    write(tmp_path, {"one.yaml": recipe, "srtslurm.yaml": "default_sbatch_directives: {mem: '0'}"})
    assert len(findings(tmp_path, rule="sbatch-directive")) == 1


@pytest.mark.parametrize(("slurm", "severity"), [({"partition": None}, "warning"), (None, "note")])
def test_check_names_the_facts_that_bind_will_lack(tmp_path, slurm, severity):
    (finding,) = findings(project(tmp_path, cluster={"slurm": slurm, "models": None}), rule="slurm-facts")
    assert (finding["severity"], "slurm.partition" in finding["message"]) == (severity, True)


@pytest.mark.parametrize(
    ("image", "spelling"),
    [
        ("a/b:1", "a/b:1"),
        ("docker.io/a/b:1", "registry-1.docker.io#a/b:1"),
        ("docker://index.docker.io/nginx:1", "registry-1.docker.io#library/nginx:1"),
        ("docker.io#a/b:1@sha256:00", "registry-1.docker.io#a/b:sha256:00"),
        ("localhost:5000/b@sha256:00", "localhost:5000#b:sha256:00"),
        ("me@nvcr.io#a/b:1", "me@nvcr.io#a/b:1"),
    ],
)
def test_spelling_for_enroot(image, spelling):
    assert enroot_reference(image) == spelling


def test_every_image_of_a_job_gets_that_spelling(tmp_path):
    service = {"name": "cache", "command": ["serve"], "container": "docker.io/redis:7"}
    recipe = {"services": [service], "frontend": {"nginx_container": "ghcr.io/a/nginx:1"}}
    table = job_file(project(tmp_path / "rows", recipe=recipe), "srtslurm.yaml")["containers"]
    assert (table["docker.io/redis:7"], table["ghcr.io/a/nginx:1"]) == (
        "registry-1.docker.io#library/redis:7",
        "ghcr.io#a/nginx:1",
    )
    recipe = PLAIN | {"frontend": {"nginx_container": "docker.io/a/nginx:1"}}
    files = {"one.yaml": dump(recipe), "srtslurm.yaml": "containers: {mine: 'nvcr.io/a/b:1'}"}
    assert job_file(write(tmp_path / "plain", files), "srtslurm.yaml")["containers"] == {
        "mine": "nvcr.io#a/b:1",
        "docker.io/a/nginx:1": "registry-1.docker.io#a/nginx:1",
    }


def test_plain_recipes_relative_paths_start_at_the_project(tmp_path):
    model = {"path": "weights", "container": "./engine.sqsh", "precision": "fp8"}
    recipe = PLAIN | {"model": model, "extra_mount": ["./data:/data", "configs:/of-srtctl"]}
    root = write(tmp_path / "plain", {"one.yaml": dump(recipe), "weights/config.json": "{}"})
    launched = job_file(root, "recipe.yaml")
    assert [launched["model"]["path"], launched["model"]["container"], *launched["extra_mount"]] == [
        f"{root}/weights",
        f"{root}/engine.sqsh",
        f"{root}/data:/data",
        "configs:/of-srtctl",
    ]


@pytest.mark.parametrize("private", [CLUSTER, RECIPE, None])
def test_files_are_no_more_readable_than_their_sources(tmp_path, private):
    root, earlier_umask = project(tmp_path / "project"), os.umask(0o022)
    for path in root.rglob("*.yaml"):
        path.chmod(0o600 if path == root / str(private) else 0o444)
    bound(root).write_job(tmp_path / "out/job")
    Project.open(root).generate(tmp_path / "out/generated")
    os.umask(earlier_umask)
    others = {path.stat().st_mode & 0o066 for path in (tmp_path / "out").rglob("*.*")}
    assert others == {0 if private else 0o044}
