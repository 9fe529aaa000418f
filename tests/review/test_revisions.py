"""The base is read as a checkout would have it, and the gate fails where it cannot be."""

import json
import shutil

import pytest

from support import CLUSTER, MASTER, RECIPE, commit, dump, edit, git, infx, project, write

CHANGELOG = "perf-changelog.yaml"
ENTRY = "- config-keys: ['*']\n  description: [x]\n  pr-link: x\n"
POINT = "demo/8k1k-tp8-c4"


@pytest.fixture
def top(tmp_path):
    """A repository with a project in `p`, whose changelog has an old entry that names every key."""
    project(tmp_path / "top/p", files={CHANGELOG: ENTRY})
    return commit(tmp_path / "top")


def gate(folder, *options, base="HEAD", env=None):
    return infx(folder, "diff", "--base", base, "--require-changelog", *options, env=env)


def changed(folder, *options, base="HEAD"):
    return json.loads(gate(folder, "--format", "json", *options, base=base).out)["changed"]


def rename_model(root):
    edit(root / RECIPE, "acme/Demo", "other")


def add_submodule(top, path, source):
    shutil.move(top / path, source)
    commit(top)
    git(top, "-c", "protocol.file.allow=always", "submodule", "add", commit(source), path)
    commit(top)


def test_variables_of_a_hook_in_a_linked_work_tree_do_not_hide_the_base(top, tmp_path):
    git(top, "worktree", "add", tmp_path / "linked")
    rename_model(tmp_path / "linked/p")
    run = gate(tmp_path / "linked", "-C", "p", env={"GIT_DIR": str(top / ".git/worktrees/linked")})
    assert (run.code, run.out.startswith("1 edit changes 1 of 1")) == (1, True)


def test_work_tree_that_is_kept_apart_from_its_repository(top, tmp_path):
    (top / ".git").rename(tmp_path / "store")
    assert gate(top / "p", env={"GIT_DIR": str(tmp_path / "store"), "GIT_WORK_TREE": str(top)}).code == 0


@pytest.mark.parametrize("left_behind", [{}, {"q/README.md": "soon"}])
def test_moved_project_is_said_so_and_its_old_entries_do_not_count(top, left_behind):
    commit(write(top, left_behind))
    shutil.copytree(top / "p", top / "q", dirs_exist_ok=True)
    run = gate(top / "q")
    assert (run.code, "HEAD has no project in q/" in run.out, "no project" in run.err) == (1, True, True)
    assert infx(top / "q", "diff", "--base", "HEAD").code == 0


@pytest.mark.parametrize("only_changelog", [False, True])
def test_move_into_the_inferencex_subfolder_is_followed(tmp_path, only_changelog):
    root = tmp_path / "inferencex-e2e"
    project(root if only_changelog else tmp_path)
    commit(write(tmp_path, {CHANGELOG: ENTRY}))
    root.mkdir(exist_ok=True)
    for name in [CHANGELOG] if only_changelog else [CHANGELOG, "recipes", "fragments", "clusters"]:
        (tmp_path / name).rename(root / name)
    assert gate(root).code == 0
    rename_model(root)
    assert gate(root).code == 1


def test_master_outside_the_project_is_read_at_the_base(top):
    (top / "p" / MASTER).rename(top / "team.yaml")
    commit(top)
    assert gate(top / "p", "--config-file", "../team.yaml").code == 0
    edit(top / "team.yaml", "v0.5.15", "v0.5.16")
    assert changed(top / "p", "--config-file", "../team.yaml") == [POINT]


@pytest.mark.parametrize("place", ["../../team.yaml", "../ignored.yaml"])
def test_master_with_no_history_fails_the_gate(top, place):
    commit(write(top, {".gitignore": "ignored.yaml\n"}))
    shutil.copy(top / "p" / MASTER, top / "p" / place)
    run = gate(top / "p", "--config-file", place)
    assert (run.code, f"git keeps no history of {place}" in run.err) == (1, True)


def test_entries_of_an_ignored_changelog_are_not_new(top):
    git(top, "rm", "--cached", f"p/{CHANGELOG}")
    commit(write(top, {".gitignore": CHANGELOG}))
    rename_model(top / "p")
    assert gate(top / "p").code == 1


@pytest.mark.parametrize("path", [MASTER, RECIPE, CLUSTER, "fragments"])
def test_ignored_file_that_a_job_reads_equals_itself_and_fails_the_gate(top, path):
    git(top, "rm", "-r", "--cached", f"p/{path}")
    commit(write(top, {".gitignore": f"p/{path}\n"}))
    run = gate(top / "p")
    assert (run.code, run.out.startswith("None of 1 job changed; none added")) == (1, True)
    assert f"git keeps no history of {path}" in run.err


def test_ignored_file_that_no_job_reads_and_converted_line_ends_are_no_change(top):
    commit(write(top, {".gitignore": "mine.yaml\n", ".gitattributes": "*.yaml text eol=crlf\n"}))
    shutil.rmtree(top / "p")
    git(top, "restore", "p")
    shutil.copy(top / "p" / CLUSTER, top / "p/clusters/mine.yaml")
    assert b"\r\n" in (top / "p" / CHANGELOG).read_bytes()
    assert gate(top / "p") == (0, "None of 1 job changed; none added, none removed.\n", "")


def test_master_that_a_sparse_checkout_lacks_does_not_pass_for_removed(top):
    other = (top / "p" / MASTER).read_text().replace("demo:", "other:", 1)
    commit(write(top, {"p/recipes/other-master.yaml": other, "docs/site.yaml": "a: 1"}))
    git(top, "sparse-checkout", "set", "p")
    assert gate(top / "p").code == 0
    git(top, "sparse-checkout", "set", "--no-cone", "/*", "!other-master.yaml")
    run = gate(top / "p")
    assert (run.code, "sparse checkout lacks recipes/other-master.yaml" in run.err) == (1, True)


@pytest.mark.parametrize("former", [CHANGELOG, "p/perf-changelog.yml"])
def test_entries_of_a_moved_changelog_are_not_new(top, former):
    (top / "p" / CHANGELOG).rename(top / former)
    commit(top)
    (top / former).rename(top / "p" / CHANGELOG)
    rename_model(top / "p")
    assert gate(top / "p").code == 1


@pytest.mark.parametrize("folder", ["clusters", "recipes", "recipes/demo"])
@pytest.mark.parametrize("kind", ["link", "absolute link", "submodule"])
def test_linked_folder_or_submodule_equals_itself_and_shows_its_edits(top, tmp_path, folder, kind):
    root = top / "p"
    if kind == "submodule":
        add_submodule(top, f"p/{folder}", tmp_path / "source")
    else:
        (root / folder).rename(root / "real")
        (root / folder).symlink_to("../" * folder.count("/") + "real" if kind == "link" else root / "real")
        commit(top)
    assert gate(root) == (0, "None of 1 job changed; none added, none removed.\n", "")
    edit(root / CLUSTER, "eth0", "eth1") if folder == "clusters" else rename_model(root)
    assert changed(root) == [POINT]


def test_submodule_that_is_not_checked_out_is_an_error(top, tmp_path):
    add_submodule(top, "p/clusters", tmp_path / "source")
    git(top, "submodule", "deinit", "--force", "p/clusters")
    run = infx(top / "p", "diff", "--base", "HEAD")
    assert (run.code, "submodule p/clusters is not checked out" in run.err) == (1, True)


@pytest.mark.parametrize("path", [RECIPE, "clusters", CHANGELOG])
def test_object_that_git_lacks_is_an_error(top, path):
    oid = git(top, "rev-parse", f"HEAD:p/{path}").decode().strip()
    (top / ".git/objects" / oid[:2] / oid[2:]).unlink()
    run = infx(top / "p", "diff", "--base", "HEAD")
    assert (run.code, run.out, "is missing or damaged" in run.err) == (1, "", True)


def test_link_out_of_the_project_is_not_read_at_the_base_either(top):
    (top / "p" / RECIPE).rename(top / "outside.yaml")
    (top / "p" / RECIPE).symlink_to("../../../outside.yaml")
    commit(top)
    (top / "outside.yaml").replace(top / "p" / RECIPE)
    assert "it leads outside the project" in gate(top / "p").out


def test_three_dots_name_the_merge_base_and_are_suggested(top):
    git(top, "branch", "--move", "trunk")
    git(top, "branch", "topic")
    rename_model(top / "p")
    commit(top)
    git(top, "switch", "topic")
    assert (changed(top / "p", base="trunk"), changed(top / "p", base="trunk...")) == ([POINT], [])
    assert "use --base trunk..." in gate(top / "p", base="trunk").out
    assert "Note" not in gate(top / "p", base="trunk...HEAD").out + gate(top / "p", base="topic").out


def test_project_is_found_from_the_top_of_its_repository(top):
    assert POINT in infx(top, "matrix").out
    project(top / "deep/er")
    assert "several projects: deep/er, p" in infx(top, "matrix").err
    assert infx(top, "check", "-C", "deep/er").code == 0


@pytest.mark.parametrize(
    ("parts", "script"),
    [
        ({"recipe": {"setup_script": "a.sh"}}, "recipes/configs/a.sh"),
        ({"recipe": {"setup_script": "a.sh"}}, "recipes/configs/patches/a.sh"),
        ({"cluster": {"slurm": {"srt-slurm": {"host-setup": {"script": "tools/a.sh"}}}}}, "tools/a.sh"),
    ],
)
def test_edit_to_a_setup_script_needs_an_entry_unless_it_is_a_comment(tmp_path, parts, script):
    commit(project(tmp_path, files={CHANGELOG: ENTRY, script: "pip install a==1\n"}, **parts))
    edit(tmp_path / script, "pip", "# why\npip")
    assert gate(tmp_path).code == 0
    edit(tmp_path / script, "a==1", "a==2")
    assert (gate(tmp_path).code, changed(tmp_path)) == (1, [POINT])


def test_another_srtctl_command_needs_an_entry(top):
    write(top, {"p/infx.yaml": "srtctl: {command: srtctl}"})
    assert changed(top / "p") == []
    write(top, {"p/infx.yaml": "srtctl: {command: tools/srtctl-2}"})
    assert (gate(top / "p").code, changed(top / "p")) == (1, [POINT])


@pytest.mark.parametrize("is_submodule", [True, False])
def test_another_srtctl_source_needs_an_entry(top, tmp_path, is_submodule):
    commit(write(top, {"p/infx.yaml": "srtctl: {checkout: srt}", "p/srt/src/srtctl/a.py": "a = 1"}))
    if is_submodule:
        add_submodule(top, "p/srt", tmp_path / "source")
    assert changed(top / "p") == []
    edit(top / "p/srt/src/srtctl/a.py", "1", "2")
    if is_submodule:
        commit(top / "p/srt")
    assert (gate(top / "p").code, changed(top / "p")) == (1, [POINT])
    if is_submodule:
        git(commit(top), "submodule", "deinit", "--all")
        assert (changed(top / "p"), changed(top / "p", base="HEAD~")) == ([], [POINT])


def test_deleting_a_srtslurm_puts_the_one_above_it_in_force(tmp_path):
    recipe = {
        "name": "one",
        "model": {"path": "hf:acme/demo", "container": "engine", "precision": "fp8"},
        "resources": {"gpu_type": "h200", "gpus_per_node": 8, "agg_nodes": 1, "agg_workers": 1},
    }
    files = {"p/one.yaml": dump(recipe), f"p/{CHANGELOG}": ENTRY}
    files |= {
        "p/srtslurm.yaml": "containers: {engine: 'a/b:2'}",
        "srtslurm.yaml": "containers: {engine: 'a/b:1'}",
    }
    commit(write(tmp_path, files))
    for deleted, shown in (
        ("p/srtslurm.yaml", '"a/b:2" -> "a/b:1"'),
        ("srtslurm.yaml", '"a/b:1" -> (unset)'),
    ):
        run = gate(write(tmp_path, {deleted: None}) / "p")
        assert (run.code, shown in run.out) == (1, True), run
        commit(tmp_path)
