"""A change is written whole or not at all, loses nobody's edit, and is never revived."""

import errno
import fcntl
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest

from infx_recipes.compile.workspace import open_folder
from infx_recipes.files.write import lock
from infx_recipes.model.diagnostics import CompileError
from infx_recipes.rewrite.change import Change
from infx_recipes.rewrite.changelog import append_entries
from infx_recipes.rewrite.journal import recover
from infx_recipes.rewrite.uses import Uses
from interruptions import leftovers
from support import MASTER, RECIPE, contents, edit, infx, project, write

NEW_FILE, CHANGELOG, JOURNAL = "recipes/new/deep/recipe.yaml", "perf-changelog.yaml", ".infx-bump.json"
IMAGE = "lmsysorg/sglang:v0.5.20-cu130"
# Dies as it is about to print its first line.
SILENCED = """
import click, os
from infx_recipes.__main__ import main
click.echo = lambda *_, **__: os._exit(9)
main()
"""


@pytest.fixture
def root(tmp_path):
    return project(tmp_path / "project", files={CHANGELOG: "[]\n"})


def planned(root):
    """A change that edits the master, makes a file in new folders, and appends to the changelog."""
    change = Change(open_folder(root)[1])
    Uses(change.before)
    change.edit(MASTER, {}, {("demo", "image"): IMAGE})
    change.create(NEW_FILE, "name: new\n", made_from=[root / "gone, and perhaps private"])
    append_entries(change, [{"config-keys": ["demo"], "description": ["Add"], "pr-link": "XXX"}])
    return change


def apply(change):
    with change.written("add"):
        pass


def killed(root, step):
    """Apply the change in a child that dies just before its n-th write. False if it ends first."""
    change = planned(root)
    if (child := os.fork()) == 0:
        steps = count(1)
        events = ("os.rename", "os.link", "os.remove", "os.mkdir")
        sys.addaudithook(lambda event, _: event in events and next(steps) == step and os._exit(9))
        try:
            apply(change)
        finally:
            os._exit(0)
    return os.waitpid(child, 0)[1] != 0


def half_written(tmp_path):
    """The project after a kill that came when only the changelog had been written."""
    roots = (project(tmp_path / str(step), files={CHANGELOG: "[]\n"}) for step in range(1, 20))
    cut_short = (root for root in roots if killed(root, int(root.name)))
    return next(root for root in cut_short if (root / CHANGELOG).read_text() != "[]\n")


def recovered(root, command="another"):
    return recover(open_folder(root)[1].files, command)


def without_flock(monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "flock", refuse)


def test_change_is_tried_in_memory_and_then_written(root):
    before, change = contents(root), planned(root)
    differences = Uses(change.before).differences(Uses(change.after()), lambda _, tree: tree)
    assert {each.path for _, each in differences} == {("model", "container"), ("image",)}
    assert contents(root) == before
    apply(change)
    assert contents(root) == before | change.contents
    assert (list(change.contents), (root / NEW_FILE).stat().st_mode & 0o777) == (
        [CHANGELOG, MASTER, NEW_FILE],
        0o600,
    )


def test_file_is_never_created_over_another(root):
    with pytest.raises(CompileError, match="already exists"):
        Change(open_folder(root)[1]).create(RECIPE, "name: new\n")


@pytest.mark.parametrize("saved", [MASTER, RECIPE, NEW_FILE, "recipes/other-master.yaml"])
def test_nothing_is_written_once_a_file_that_the_plan_rests_on_is_saved(root, saved):
    change = planned(root)
    before = contents(write(root, {saved: "# mine\n"}))
    with pytest.raises(CompileError, match=f"{saved} changed while"):
        apply(change)
    assert contents(root) == before


def test_line_that_is_saved_at_the_moment_of_the_rename_is_kept(root, monkeypatch):
    before, change, rename = contents(root), planned(root), Path.replace

    def save_first(draft, target):
        if target == root / MASTER and b"# mine" not in draft.read_bytes():
            with target.open("a") as stream:
                stream.write("# mine\n")
        return rename(draft, target)

    monkeypatch.setattr(Path, "replace", save_first)
    with pytest.raises(CompileError, match="changed while"):
        apply(change)
    assert contents(root) == before | {MASTER: before[MASTER] + b"# mine\n"}


@pytest.mark.parametrize("error", [OSError(errno.EIO, "I/O error"), KeyboardInterrupt()])
def test_failure_half_way_puts_everything_back(root, monkeypatch, error):
    before, change, rename = contents(root), planned(root), Path.replace

    def fail(draft, target):
        if target == root / MASTER:
            raise error
        return rename(draft, target)

    monkeypatch.setattr(Path, "replace", fail)
    with pytest.raises((CompileError, KeyboardInterrupt)):
        apply(change)
    assert (contents(root), (root / "recipes/new").exists()) == (before, False)


@pytest.mark.parametrize("has_flock", [True, False])
def test_of_changes_at_once_one_is_written_and_the_others_are_refused(root, monkeypatch, has_flock):
    if not has_flock:
        without_flock(monkeypatch)
    changes = [Change(open_folder(root)[1]) for _ in range(4)]
    for number, change in enumerate(changes):
        for file in (MASTER, RECIPE):
            change.replace(file, f"{change.text(file)}# {number}\n")
    before = contents(root)
    with ThreadPoolExecutor(4) as pool:
        results = [pool.submit(apply, change) for change in changes]
    (winner,) = (change for change, result in zip(changes, results, strict=True) if not result.exception())
    assert contents(root) == before | winner.contents


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("has_flock", [True, False])
def test_after_a_kill_at_any_step_the_next_run_finds_all_or_nothing(tmp_path, monkeypatch, has_flock):
    if not has_flock:
        without_flock(monkeypatch)
    outcomes = set()
    for step in count(1):
        root = project(tmp_path / str(step), files={CHANGELOG: "[]\n"})
        states = [contents(root), contents(root) | planned(root).contents]
        if not killed(root, step):
            break
        recovered(root)
        assert leftovers(root) == []
        outcomes.add(states.index(contents(root)))
    assert outcomes == {0, 1}


def test_change_that_a_person_has_undone_is_not_revived(tmp_path):
    root = write(half_written(tmp_path), {CHANGELOG: "[]\n"})
    edit(root / MASTER, "- 4", "- 8")
    assert (recovered(root, "add"), IMAGE in (root / MASTER).read_text(), leftovers(root)) == ("", False, [])


@pytest.mark.parametrize("others", [{}, {NEW_FILE: "name: mine\n"}])
def test_half_written_change_with_an_edit_since_is_left_to_its_owner(tmp_path, others):
    edit((root := write(half_written(tmp_path), others)) / MASTER, "- 4", "- 8")
    files = [root / name for name in (CHANGELOG, MASTER, JOURNAL)]
    before, run = [file.read_text() for file in files], infx(root, "check", "--fix")
    assert (run.code, "has changed since `infx add` was interrupted" in run.err) == (1, True)
    assert [file.read_text() for file in files] == before


def test_commands_that_only_read_warn_of_a_half_written_change(tmp_path):
    root = half_written(tmp_path)
    assert "may be half edited" in infx(root, "check").err
    assert (infx(root, "bump", IMAGE, "--dry-run").code, (root / JOURNAL).stat().st_mode & 0o077) == (1, 0)


@pytest.mark.parametrize(
    "text", ["", "[]", '{"version": 3, "files": {}}', '{"version": 2, "files": {"a": 1}}']
)
def test_damaged_journal_is_an_error(root, text):
    with pytest.raises(CompileError, match="is damaged"):
        recovered(write(root, {JOURNAL: text}))


def test_bump_that_is_killed_before_its_report_gives_it_when_run_again(root, tmp_path):
    whole = project(tmp_path / "whole", files={CHANGELOG: "[]\n"})
    report = infx(whole, "bump", IMAGE).out
    subprocess.run([sys.executable, "-c", SILENCED, "bump", IMAGE], cwd=root, check=False)
    assert (
        infx(root, "bump", IMAGE).out
        == f"Undid an interrupted `infx bump {IMAGE}`, which had edited 2 files.\n{report}"
    )
    assert contents(root) == contents(whole)


def test_claim_from_another_machine_is_waited_for_and_then_named(root, monkeypatch):
    without_flock(monkeypatch)
    monkeypatch.setattr(lock, "_PATIENCE", 0)
    (claim := root / ".generated.infx-lock-00000000-1-1").touch()
    run = infx(root, "generate")
    assert (run.code, f"delete {claim}" in run.err, (root / "generated").exists()) == (1, True, False)


def test_bump_writes_nothing_after_the_end_of_the_changelogs_document(tmp_path):
    project(
        tmp_path,
        files={"perf-changelog.yaml": "- {config-keys: [demo], description: [x], pr-link: x}\n...\n"},
    )
    before = contents(tmp_path)
    run = infx(tmp_path, "bump", "v0.5.16-cu130")
    assert (run.code, "ends with ..." in run.err, contents(tmp_path)) == (1, True, before)
