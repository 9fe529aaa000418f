"""What the editor shows is what `infx check` says of the same text."""

import re
import shutil
import sys

import pytest
import yaml

from support import CLUSTER, MASTER, RECIPE, dump, edit, findings, infx, project, write

SEVERITIES = {1: "error", 2: "warning", 4: "note"}
SLIP = "tensor-parallel-size: 8", "tensor-parallel-size: 8\n      mem-fraction-statik: 0.8"
PLAIN = """\
name: demo
model: {path: acme/Demo, container: "lmsysorg/sglang:v0.5.15-cu130", precision: fp8}
resources: {gpu_type: h200, gpus_per_node: 8, agg_nodes: 1, agg_workers: 1}
backend:
  sglang_config:
    aggregated:
      tensor-parallel-size: 8
"""


def shown(editor, root):
    editor.rules(root)
    return sorted(
        (
            uri.removeprefix(f"{root.as_uri()}/"),
            diagnostic["range"]["start"]["line"] + 1,
            diagnostic["range"]["start"]["character"] + 1,
            diagnostic["code"],
            SEVERITIES[diagnostic["severity"]],
            diagnostic["message"].partition("\n")[0],
        )
        for uri, diagnostics in editor.diagnostics.items()
        if uri.startswith(f"{root.as_uri()}/")
        for diagnostic in diagnostics
    )


def checked(root, buffers):
    """What `infx check` says of a copy in which the buffers are saved."""
    copy = shutil.copytree(root, root.with_name("saved"), dirs_exist_ok=True)
    fields = ("file", "line", "column", "rule", "severity", "message")
    return sorted(tuple(map(finding.get, fields)) for finding in findings(write(copy, buffers)))


def marked(text, diagnostic):
    start, end = diagnostic["range"]["start"], diagnostic["range"]["end"]
    line = text.split("\n")[start["line"]].encode("utf-16-le")
    return line[2 * start["character"] : 2 * end["character"]].decode("utf-16-le")


def test_unsaved_slip_has_its_range_fix_and_related_place_and_clears(editor, tmp_path):
    recipe = project(tmp_path) / RECIPE
    saved = recipe.read_text()
    assert editor.type(recipe) == []
    (finding,) = editor.type(recipe, saved.replace(*SLIP))
    assert (finding["code"], finding["severity"]) == ("engine-flag", 1)
    assert marked(saved.replace(*SLIP), finding) == "mem-fraction-statik"
    assert finding["message"].endswith("fix: did you mean mem-fraction-static?")
    (related,) = finding["relatedInformation"]
    assert related["location"]["uri"] == (tmp_path / MASTER).as_uri()
    assert marked((tmp_path / MASTER).read_text(), related["location"]).startswith("image: lmsysorg")
    assert editor.type(recipe, saved) == []
    assert recipe.read_text() == saved


@pytest.mark.parametrize(
    ("start", "newline"), [("", "\n"), ("\ufeff", "\r\n"), ("# a line separator\u2028# here\n", "\n")]
)
def test_columns_count_utf16_units_however_the_file_is_saved(editor, tmp_path, start, newline):
    recipe = project(tmp_path / "spa ce é") / RECIPE
    rest = yaml.safe_load(recipe.read_text())
    del rest["roles"]
    roles = "roles: {agg: {env: {A: 🚀🚀}, nodes: 1, workers: 1, gpus: 8, args: {tp-size: 8, bogus: 1}}}\n"
    text = (start + roles + dump(rest)).replace("\n", newline)
    assert [marked(text, finding) for finding in editor.type(recipe, text)] == ["bogus"]


def test_fragment_edit_updates_the_files_that_it_reaches(editor, tmp_path):
    files = {"fragments/tuning.yaml": "environment: {A: b}\n"}
    project(tmp_path, recipe="{fragments: [tuning], roles: {agg: {env: {X: '1'}}}}", files=files)
    editor.type(tmp_path / "fragments/tuning.yaml", "environment: {X: '2'}\n")
    assert editor.rules(tmp_path / RECIPE) == ["shadowed-variable"]
    editor.close(tmp_path / "fragments/tuning.yaml")
    editor.until(lambda: editor.diagnostics[(tmp_path / RECIPE).as_uri()] == [])


def test_master_cluster_and_settings_are_read_unsaved(editor, tmp_path):
    root = project(tmp_path / "project", recipe={"roles": {"agg": {"args": {"cuda-graph-max-bs": 8}}}})
    buffers = {}
    for file, text, rule in [
        (MASTER, (root / MASTER).read_text().replace("v0.5.15", "v0.5.20"), "engine-flag"),
        ("infx.yaml", "rules: {engine-flag: warning}\n", "engine-flag"),
        (CLUSTER, (root / CLUSTER).read_text() + "gpus: 8\n", "schema"),
    ]:
        buffers[file] = text
        editor.type(root / file, text)
        assert shown(editor, root) == checked(root, buffers)
        assert rule in [finding[3] for finding in shown(editor, root)]


def test_baseline_hides_old_findings_and_a_broken_one_is_a_finding(editor, tmp_path):
    edit(project(tmp_path) / RECIPE, *SLIP)
    assert infx(tmp_path, "check", "--update-baseline").code == 0
    assert editor.type(tmp_path / RECIPE) == []
    assert [finding["code"] for finding in editor.type(tmp_path / "infx-baseline.json", "{")] == ["yaml"]


def test_new_recipe_is_an_orphan_until_an_unsaved_row_selects_it(editor, tmp_path):
    new = project(tmp_path) / "recipes/demo/new.yaml"
    (finding,) = editor.type(new, (tmp_path / RECIPE).read_text().replace(*SLIP))
    assert finding["code"] == "orphan-recipe"
    editor.type(tmp_path / MASTER, (tmp_path / MASTER).read_text().replace("recipe.yaml", "new.yaml"))
    assert (editor.rules(new), editor.rules(tmp_path / RECIPE)) == (["engine-flag"], ["orphan-recipe"])


def test_change_on_disk_is_noticed_without_being_told(editor, tmp_path):
    assert editor.type(project(tmp_path) / MASTER) == []
    edit(tmp_path / RECIPE, *SLIP)
    editor.until(lambda: editor.diagnostics.get((tmp_path / RECIPE).as_uri()))
    assert editor.rules(tmp_path / RECIPE) == ["engine-flag"]
    (tmp_path / RECIPE).unlink()
    editor.notify("workspace/didChangeWatchedFiles", {"changes": []})
    editor.until(lambda: editor.diagnostics[(tmp_path / MASTER).as_uri()])
    assert (editor.rules(tmp_path / MASTER), editor.rules(tmp_path / RECIPE)) == (["reference"], [])


def test_projects_in_subfolders_and_behind_links_are_kept_apart(editor, tmp_path):
    flag = {"roles": {"agg": {"args": {"cuda-graph-max-bs": 8}}}}
    old = project(tmp_path / "a/old", recipe=flag)
    project(tmp_path / "b", recipe=flag, entry={"image": "lmsysorg/sglang:v0.5.20-cu130"})
    (tmp_path / "link").symlink_to("b")
    editor.type(old / MASTER)
    editor.type(tmp_path / "link" / MASTER)
    assert "engine-flag" not in editor.rules(old / RECIPE)
    assert editor.rules(tmp_path / "link" / RECIPE) == ["engine-flag"]


def test_buffer_counts_under_every_name_that_links_give_its_file(editor, tmp_path):
    recipe = project(tmp_path) / RECIPE
    saved = recipe.read_text()
    recipe.parent.rename(tmp_path / "recipes/real")
    recipe.parent.symlink_to("real")
    for path in (recipe, recipe.resolve()):
        assert "engine-flag" in [finding["code"] for finding in editor.type(path, saved.replace(*SLIP))]
    editor.close(recipe.resolve())
    assert editor.rules(recipe.resolve()) == []
    assert "engine-flag" not in [finding["code"] for finding in editor.type(recipe, saved)]


def test_changes_may_come_as_ranges(editor, tmp_path):
    recipe = project(tmp_path) / RECIPE
    editor.type(recipe, "environment: {A: 🚀, B: b}\r\n" + recipe.read_text())
    changes = [
        {
            "range": {"start": {"line": 0, "character": at}, "end": {"line": 0, "character": at + 1}},
            "text": text,
        }
        for at, text in [(21, "SGLANG_B"), (28, "BOGUS")]
    ]
    document = {"uri": recipe.as_uri(), "version": 10**6}
    editor.notify("textDocument/didChange", {"textDocument": document, "contentChanges": changes})
    editor.until(lambda: editor.diagnostics[recipe.as_uri()])
    (finding,) = editor.diagnostics[recipe.as_uri()]
    assert marked("environment: {A: 🚀, SGLANG_BOGUS: b}", finding) == "SGLANG_BOGUS"


def test_plain_recipe_is_checked_and_other_yaml_is_not(editor, tmp_path):
    root = write(tmp_path / "plain", {"a/run.yaml": PLAIN, "compose.yaml": "services: {db: {image: x}}\n"})
    assert editor.type(root / "compose.yaml") == []
    editor.type(root / "a/run.yaml", PLAIN.replace(*SLIP))
    assert "engine-flag" in editor.rules(root / "a/run.yaml")
    assert [finding[1:] for finding in shown(editor, root)] == [
        finding[1:] for finding in checked(root, {"a/run.yaml": PLAIN.replace(*SLIP)})
    ]
    editor.close(root / "a/run.yaml")
    editor.until(lambda: editor.diagnostics[(root / "a/run.yaml").as_uri()] == [])


def test_first_answers_in_a_large_project_are_those_of_a_whole_check(editor, tmp_path):
    """Beyond a few dozen points, an edit is answered by checking only what it reaches."""
    recipe, fragment = "recipes/demo/small.yaml", "fragments/tuning.yaml"
    root = project(
        tmp_path / "project",
        row={"conc-list": list(range(1, 62))},
        files={"recipes/demo/old.yaml": "name: a"},
    )
    master = (root / MASTER).read_text()
    small = re.sub(r"conc-list:[-\s\d]+", "conc-list: [4]\n        ", master).replace(
        "recipe.yaml", "small.yaml"
    )
    write(root, {MASTER: small.replace("demo:", "small:") + master, fragment: "environment: {A: b}\n"})
    write(root, {recipe: "fragments: [tuning]\n" + (root / RECIPE).read_text()})
    edit(root / RECIPE, *SLIP)
    buffers = {file: (root / file).read_text() for file in (recipe, fragment, MASTER)}
    for file in buffers:
        editor.type(root / file)
    for file, old, new in [
        (recipe, *SLIP),
        (fragment, "A: b", "SGLANG_BOGUS: b"),
        (MASTER, "small:", "# moves the images that the findings point to\nsmall:"),
        (MASTER, "0.5.15", "0.5.16"),
        (recipe, "[tuning]", "[tuning"),
    ]:
        buffers[file] = buffers[file].replace(old, new, 1)
        editor.type(root / file, buffers[file])
        assert shown(editor, root) == checked(root, buffers), new
    editor.type(root / recipe, buffers[recipe].replace("[tuning", "[tuning]"))
    editor.until(lambda: editor.diagnostics[(root / "recipes/demo/old.yaml").as_uri()])
    assert editor.rules(root / "recipes/demo/old.yaml") == ["orphan-recipe"]


def test_bad_requests_leave_the_server_running(editor, tmp_path):
    recipe = project(tmp_path) / RECIPE
    assert [finding["code"] for finding in editor.type(recipe, "name: \ud800\0")] == ["yaml"]
    far = {"textDocument": {"uri": recipe.as_uri()}, "position": {"line": 99, "character": 99}}
    assert editor.request("textDocument/completion", far)["items"] == []
    with pytest.raises(RuntimeError, match="Method Not Found"):
        editor.request("infx/nothing", {})
    assert editor.type(recipe, recipe.read_text()) == []


def test_bare_editor_gets_related_places_as_text_and_outlasts_bugs(tmp_path, editor):
    """One test, because each server takes a second to start."""
    sabotage = """
from infx_recipes.lsp import revision as project, server
sound = project.EditorProject.findings
def findings(self, **options):
    assert b"crash" not in self.workspace.files.read("recipes/demo/recipe.yaml")
    return sound(self, **options)
project.EditorProject.findings, server.hover = findings, None
server.serve()
"""
    recipe = project(tmp_path) / RECIPE
    buggy = type(editor)(command=[sys.executable, "-c", sabotage], capabilities={}, workspaceFolders=None)
    with pytest.raises(RuntimeError, match="TypeError"):
        buggy.hover(recipe, "‸" + recipe.read_text())
    change = {"textDocument": {"uri": recipe.as_uri(), "version": 0}, "contentChanges": [{"text": "crash"}]}
    buggy.notify("textDocument/didChange", change)
    buggy.until(lambda: buggy.messages)
    assert "its findings may be old" in buggy.messages[0]
    (finding,) = buggy.type(recipe, recipe.read_text().replace(*SLIP))
    assert f"image: {MASTER}:" in finding["message"]
    assert buggy.quit() == 0


def test_without_the_extra_the_command_says_how_to_install_it(tmp_path, monkeypatch):
    monkeypatch.setattr("infx_recipes.cli.lsp.find_spec", lambda name: None)
    run = infx(tmp_path, "lsp")
    assert run.code == 1
    assert "pip install 'infx-recipes[lsp]'" in run.err
