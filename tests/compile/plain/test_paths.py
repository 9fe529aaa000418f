"""`infx check PATH...`, with and without a project around the paths."""

import pytest
from plain_support import arguments, bundle, checked, recipe

from infx_recipes import Project
from infx_recipes.compile.reach import build_reached
from infx_recipes.compile.workspace import open_folder
from support import MASTER, RECIPE, copy_of_repository, findings, infx, project, write

BUNDLE = bundle(override_a1={}, override_a2={}, zip_override_z=arguments({"page-size": [1, 16, 64]}))


@pytest.fixture
def plain(tmp_path):
    files = {
        "one/a.yaml": recipe(fragments=["tuning"]),
        "one/bundle.yaml": BUNDLE,
        "two/b.yaml": recipe({"tp-size": 16}),
        "fragments/tuning.yaml": "environment: {A: b}",
        "notes.yaml": "todo: []",
        "README.md": "# Recipes\n\n```sh\nmake\n```\n",
    }
    return write(tmp_path / "plain", files)


@pytest.mark.parametrize(
    ("paths", "count"),
    [
        (".", 7),
        ("one", 6),
        ("one/ two/b.yaml one/a.yaml", 7),
        ("one/a.yaml notes.yaml", 1),
        ("fragments/tuning.yaml", 1),
        ("one/bundle.yaml", 5),
        ("one/bundle.yaml:base", 1),
        ("one/bundle.yaml:override_a1", 1),
        ("one/bundle.yaml:override_*", 2),
        ("one/bundle.yaml:zip_override_z", 3),
        ("one/bundle.yaml:zip_override_z[2]", 1),
        ("one --config-key one/a", 1),
    ],
)
def test_paths_select_plain_jobs(plain, paths, count):
    assert checked(plain, *paths.split()) == count


@pytest.mark.parametrize(
    ("path", "said"),
    [
        ("one/aa.yaml", "did you mean one/a.yaml?"),
        ("one/bundle.yaml:override_a", "has no variant override_a"),
        ("one/bundle.yaml:x*", "no variant of one/bundle.yaml matches x*"),
        ("one/bundle.yaml:zip_override_z[3]", "has indexes 0 to 2"),
        ("one/a.yaml:base", "has no base"),
        ("README.md", "README.md holds no srt-slurm job"),
        ("notes.yaml", "notes.yaml holds no srt-slurm job"),
    ],
)
def test_path_that_selects_nothing_fails(plain, path, said):
    run = infx(plain, "check", path)
    assert run.code == 1
    assert said in run.out


def test_faults_of_unselected_files_and_variants_do_not_fail_it(plain):
    write(plain, {"one/broken.yaml": "model: [", "one/bundle.yaml": BUNDLE + "override_bad: 3\n"})
    assert infx(plain, "check", "one/a.yaml", "one/bundle.yaml:override_a1").code == 0
    assert infx(plain, "check", "one/bundle.yaml").code == 1


def test_file_anywhere_needs_no_set_up(tmp_path):
    write(tmp_path, {"far/away/a.yaml": recipe({"tp-size": 16}), "here/notes.txt": ""})
    (finding,) = findings(tmp_path / "here", tmp_path / "far/away/a.yaml")
    assert (finding["rule"], finding["file"]) == ("worker-gpus", "a.yaml")


def test_cluster_file_of_the_working_directory_applies_to_a_file_elsewhere(tmp_path):
    text = recipe({"no-such-flag": 1}, model={"container": "engine"})
    write(
        tmp_path,
        {"far/a.yaml": text, "here/srtslurm.yaml": "containers: {engine: 'lmsysorg/sglang:v0.5.15'}"},
    )
    assert findings(tmp_path / "here", "../far/a.yaml", rule="engine-flag")


def test_settings_and_fragments_above_apply_in_a_subfolder(plain):
    write(plain, {"infx.yaml": "rules: {worker-gpus: warning}"})
    assert [(each["file"], each["severity"]) for each in findings(plain / "two")] == [
        ("two/b.yaml", "warning")
    ]
    assert infx(plain / "one", "check", "a.yaml").code == 0
    assert f"run it in {plain}" in infx(plain / "one", "check", "--update-baseline").err


def test_text_names_files_from_the_working_directory(plain):
    assert "\n  ../two/b.yaml:" in infx(plain / "one", "check", "../two").out
    assert "\n  two/b.yaml:" in infx(plain / "one", "-C", "..", "check").out


def test_warning_that_many_files_share_is_shown_once_with_every_place(tmp_path):
    text = recipe(model={"container": "lmsysorg/sglang:latest"})
    out = infx(write(tmp_path, {f"{name}.yaml": text for name in "abcde"}), "check").out
    assert out.count("warning[moving-image]") == 1
    assert all(f" {name}.yaml:" in out for name in "abcde")
    assert "5 warnings" in out


@pytest.mark.parametrize("key", ["two/b", "two/b.yaml", "two/*"])
def test_waiver_names_a_recipe_with_or_without_its_suffix(plain, key):
    write(plain, {"infx.yaml": f"waivers: [{{rule: worker-gpus, config-key: {key}, reason: meant}}]"})
    assert infx(plain, "check").code == 0


def test_settings_outside_the_repository_do_not_apply(tmp_path):
    files = {
        "infx.yaml": "rules: {worker-gpus: note}",
        "repo/.git/HEAD": "",
        "repo/a.yaml": recipe({"tp-size": 16}),
    }
    assert infx(write(tmp_path, files) / "repo", "check").code == 1


def test_plain_folder_beside_a_master_project_is_its_own(tmp_path):
    write(project(tmp_path), {"scratch/a.yaml": recipe()})
    assert infx(tmp_path, "check", "scratch/a.yaml").code == 0


def test_paths_of_two_projects_are_refused(tmp_path):
    project(tmp_path / "a")
    project(tmp_path / "b")
    run = infx(tmp_path, "check", f"a/{RECIPE}", f"b/{RECIPE}")
    assert run.code == 1
    assert "is outside the project" in run.err


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    return copy_of_repository(tmp_path_factory.mktemp("fleet"))


@pytest.mark.parametrize(
    "file",
    [
        "recipes/amd-master.yaml",
        "recipes/dsr1/sglang/gb200-fp8/8k1k.yaml",
        "fragments/engines/sglang-disagg.yaml",
        "fragments/agentic.yaml",
    ],
)
def test_file_of_a_project_selects_the_points_that_depend_on_it(fleet, file):
    whole = open_folder(fleet)[1]
    build_reached(whole, ["."])
    ids = {point.id for point in build_reached(open_folder(fleet)[1], [file]).points}
    assert ids == whole.graph.points_reached_by(file) != set()


def test_recipe_of_a_project_is_checked_without_reading_the_others(fleet):
    file = "recipes/dsr1/sglang/gb200-fp8/8k1k.yaml"
    workspace = open_folder(fleet)[1]
    build_reached(workspace, [file])
    assert [each.file for each in workspace.reader.documents if each.root.layer == "recipe"] == [file]
    assert Project.open(fleet).check(paths=[fleet / file]).points == 3


def test_selector_takes_the_points_that_chose_the_variant(fleet):
    opened = Project.open(fleet)
    jobs = build_reached(open_folder(fleet)[1], ["recipes/dsv4/sglang/b200-fp4"]).jobs
    for reference in {job.composition.reference for job in jobs}:
        taking = [job for job in jobs if job.composition.reference == reference]
        assert opened.check(paths=[reference]).points == len(taking) < len(jobs)


def test_project_is_found_from_a_path_or_a_subfolder(tmp_path):
    root = project(tmp_path / "deep/project", recipe={"roles": {"agg": {"args": {"no-such-flag": 1}}}})
    for folder, paths in ((tmp_path, [root / RECIPE]), (root / "recipes/demo", []), (root, ["clusters"])):
        assert [each["file"] for each in findings(folder, *paths, rule="engine-flag")] == [RECIPE]


def test_broken_fragment_selects_the_points_that_it_stops(tmp_path):
    project(tmp_path, recipe={"fragments": ["x"]}, files={"fragments/x.yaml": "a: ["})
    assert [each["file"] for each in findings(tmp_path, "fragments/x.yaml", rule="yaml")] == [
        "fragments/x.yaml"
    ]


def test_recipe_that_no_row_selects_does_not_pass(tmp_path):
    project(tmp_path, files={"recipes/demo/old.yaml": recipe()})
    assert infx(tmp_path, "check", "recipes/demo/old.yaml").code == 1
    run = infx(tmp_path, "check", "recipes/demo/old.yaml", MASTER)
    assert run.code == 0
    assert "warning[path]: recipes/demo/old.yaml reaches no selected job" in run.out


@pytest.mark.parametrize("command", [["generate"], ["matrix"], ["graph"], ["schemas"]])
def test_no_command_takes_a_subfolder_for_the_project_that_check_finds_above_it(plain, command):
    write(plain, {"infx.yaml": "rules: {worker-gpus: warning}"})
    run = infx(plain / "two", *command)
    assert (run.code, f"it is part of the one in {plain}" in run.err) == (1, True)
    assert infx(plain, "-C", "two", *command).code == 0


def test_clusters_folder_is_part_of_the_project_for_every_command(tmp_path):
    project(tmp_path)
    assert checked(tmp_path / "clusters") == 1
    assert f"it is part of the one in {tmp_path}" in infx(tmp_path / "clusters", "generate").err
