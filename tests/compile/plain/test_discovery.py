"""Which files of a folder are recipes, and what `srtslurm.yaml` adds to them."""

import shutil

import pytest
from plain_support import checked, matrix, recipe, values

from infx_recipes import Project
from support import MASTER, dump, errors, findings, infx, project, write

OTHER_YAML = {
    "compose.yaml": "name: app\nservices: {db: {image: a, image: b}}",
    "chart/values.yaml": "image: a\nreplicas: 1\nresources: {limits: {cpu: 1}}\nmodel: {id: a}",
    "trtllm.yaml": "backend: pytorch\nmax_batch_size: 4",
    "training.yaml": "name: run\nmodel: {layers: 12}\nepochs: 3",
    "themes.yaml": "base: dark\nmodel: a",
    "list.yaml": "[1, 2]",
    "empty.yaml": "",
    "srtslurm.yaml": "default_account: lab",
    ".hidden/a.yaml": recipe(),
    "outputs/1234/config.yaml": recipe(),
    "runs/monday/outputs/infx-1a2b/1234/recipe.lock.yaml": recipe(),
    "dry-runs/demo_sweep_20260101/job_001/config.yaml": recipe(),
}


def test_other_yaml_is_passed_over(tmp_path):
    write(tmp_path, OTHER_YAML | {"a.yaml": recipe()})
    assert [point["id"] for point in matrix(tmp_path)] == ["a/demo"]
    assert findings(tmp_path) == []


def test_output_is_no_input_but_a_copy_of_it_is(tmp_path):
    write(tmp_path, {"a.yaml": recipe()})
    infx(tmp_path, "generate", "--output-dir", "out")
    shutil.copy(tmp_path / "out/a/demo.yaml", tmp_path / "copy.yaml")
    assert [point["id"] for point in matrix(tmp_path)] == ["a/demo", "copy/demo"]
    assert checked(tmp_path, "out") == 1


@pytest.mark.parametrize(
    "text",
    [
        recipe().replace("model:", "modle:"),
        "name: demo\nmodel: {path: a}",
        dump({"bsae": values(), "override_x": {"name": "x"}}),
        recipe() + "  broken: [",
        recipe() + "---\n" + recipe(),
        "{[",
    ],
    ids=["misspelt", "unfinished", "no base", "syntax", "two documents", "no keys"],
)
def test_faulty_recipe_is_not_taken_for_other_yaml(tmp_path, text):
    write(tmp_path, {"a.yaml": recipe(), "b.yaml": text})
    assert {error.file for error in errors(tmp_path)} == {"b.yaml"}


def test_file_that_cannot_be_read_is_an_error(tmp_path):
    write(tmp_path, {"a.yaml": recipe()})
    (tmp_path / "latin.yaml").write_bytes(b"# caf\xe9\n" + recipe().encode())
    (tmp_path / "link.yaml").symlink_to("unmounted.yaml")
    assert {error.file for error in errors(tmp_path)} == {"latin.yaml", "link.yaml"}


@pytest.mark.parametrize("text", ["apiVersion: v1\nkind: Pod\n---\nkind: Pod\n", "- password: !vault x\n"])
def test_other_yaml_that_cannot_be_parsed_is_only_a_warning(tmp_path, text):
    write(tmp_path, {"a.yaml": recipe(), "other.yaml": text})
    assert [(each["file"], each["severity"]) for each in findings(tmp_path)] == [("other.yaml", "warning")]


def test_named_file_of_another_format_is_passed_over(tmp_path):
    write(tmp_path, {"a.yaml": recipe(), "b.txt": recipe() + "  broken: ["})
    (tmp_path / "plot.png").write_bytes(b"\x89PNG\xff")
    assert infx(tmp_path, "check", "a.yaml", "plot.png").code == 0
    assert infx(tmp_path, "check", "a.yaml", "b.txt").code == 1


def test_folder_without_a_recipe_fails(tmp_path):
    write(tmp_path, OTHER_YAML)
    run = infx(tmp_path, "check")
    assert run.code == 1
    assert "there is no srt-slurm recipe in this folder" in run.out


@pytest.mark.parametrize("name", ["recipes/master.yaml", "demo-master.yaml", "recipes/demo_master.yaml"])
@pytest.mark.parametrize("paths", [(), ("recipes/demo/recipe.yaml",)])
def test_misnamed_master_does_not_make_a_project_plain_in_silence(tmp_path, name, paths):
    (project(tmp_path) / MASTER).rename(tmp_path / name)
    assert [each["file"] for each in findings(tmp_path, *paths, rule="project")] == [name]


def test_unreadable_master_is_still_a_master(tmp_path):
    (project(tmp_path) / MASTER).unlink()
    (tmp_path / MASTER).symlink_to("unmounted.yaml")
    assert [error.file for error in errors(tmp_path)] == [MASTER]


ALIASED = recipe({"no-such-flag": 1}, model={"path": "demo", "container": "engine"})
ALIASES = "model_paths: {demo: 'hf:acme/Real'}\ncontainers: {engine: 'lmsysorg/sglang:v0.5.15'}\n"


@pytest.mark.parametrize("place", ["a/b/srtslurm.yaml", "a/srtslurm.yaml", "srtslurm.yaml"])
def test_aliases_reach_the_rules_and_stay_in_the_output(tmp_path, place):
    root = write(tmp_path, {place: ALIASES, "a/b/x.yaml": ALIASED}) / "a/b"
    (point,) = matrix(root)
    assert (point["model"], point["image"]) == ("acme/Real", "lmsysorg/sglang:v0.5.15")
    assert findings(root, rule="engine-flag")
    opened = Project.open(root)
    assert opened.bind(opened.points()[0]).recipe["model"]["container"] == "engine"


def test_variable_names_the_cluster_file_for_the_command_but_not_for_the_library(tmp_path, monkeypatch):
    root = write(tmp_path, {"site/mine.yaml": ALIASES, "work/x.yaml": ALIASED}) / "work"
    monkeypatch.setenv("SRTSLURM_CONFIG", str(tmp_path / "site/mine.yaml"))
    assert matrix(root)[0]["model"] == "acme/Real"
    assert Project.open(root).points()[0].read("model") == "demo"
    monkeypatch.setenv("SRTSLURM_CONFIG", "gone.yaml")
    assert "there is no gone.yaml" in findings(root, rule="file")[0]["message"]


def test_identity_names_what_an_alias_hides(tmp_path):
    identity = {"model": {"repo": "acme/Real"}, "container": {"image": "acme/engine:1"}}
    site = "model_paths: {demo: /models/x}\ncontainers: {engine: /images/x.sqsh}"
    text = recipe(model={"path": "demo", "container": "engine"}, identity=identity)
    (point,) = matrix(write(tmp_path, {"srtslurm.yaml": site, "x.yaml": text}))
    assert (point["model"], point["image"]) == ("acme/Real", "acme/engine:1")


def test_schema_2_recipe_takes_the_node_size_of_the_cluster_file(tmp_path):
    roles = {"agg": {"nodes": 1, "workers": 1, "args": {"tp-size": 8}}}
    newer = values(schema=2, engine="sglang", roles=roles) | {"resources": {}}
    del newer["backend"]
    newer["frontend"]["enable_multiple_frontends"] = False
    write(tmp_path, {"x.yaml": dump(newer)})
    assert findings(tmp_path) == []
    write(tmp_path, {"srtslurm.yaml": "gpus_per_node: 4"})
    (finding,) = findings(tmp_path, rule="worker-gpus")
    assert finding["message"] == "each agg worker is given 4 GPUs, but its engine uses 8"


@pytest.mark.parametrize(
    ("text", "severity"), [("default_time_limit: 4:00:00", "warning"), ("[1]", "warning"), ("a: [", "error")]
)
def test_fault_in_the_cluster_file_is_reported_there_and_blocks_no_job(tmp_path, text, severity):
    write(tmp_path, {"srtslurm.yaml": text, "x.yaml": recipe({"tp-size": 16})})
    places = [(each["file"], each["severity"]) for each in findings(tmp_path)]
    assert places == [("srtslurm.yaml", severity), ("x.yaml", "error")]
