"""No state that a killed run, a read-only folder or `mkdir -p` leaves loses a file or blocks a later run."""

import errno
import os
import shutil

import pytest
from unprivileged import unprivileged

from interruptions import leftovers
from support import MASTER, contents, edit, infx, project, write

NOTES = {"NOTES": b"mine", "demo/notes.txt": b"mine too", "logs/a/run.log": b"log"}


@pytest.fixture
def root(tmp_path):
    infx(project(tmp_path), "generate")
    write(tmp_path / "generated", {name: text.decode() for name, text in NOTES.items()})
    return tmp_path


def others_after_generate(root):
    """The files of the output that are not its one recipe and its manifest, after a run for another point."""
    edit(root / MASTER, "- 4", "- 8")
    assert (infx(root, "generate").code, leftovers(root)) == (0, [])
    files = contents(root / "generated")
    del files["manifest.json"], files["demo/8k1k-tp8-c8.yaml"]
    return files


@pytest.mark.parametrize(
    ("since", "extra"),
    [
        ({}, {}),
        ({"logs/b.log": "new"}, {"logs/b.log": b"new"}),
        ({"NOTES": "again"}, {"NOTES.recovered-1": b"again"}),
    ],
)
def test_folder_that_was_made_again_after_a_kill_between_the_renames(root, since, extra):
    (root / "generated").rename(root / ".generated.infx-old")
    (root / "generated/logs").mkdir(parents=True)
    write(root / "generated", since)
    assert others_after_generate(root) == NOTES | extra


def test_output_that_git_restored_after_such_a_kill(root):
    (root / "generated").rename(root / ".generated.infx-old")
    shutil.copytree(
        root / ".generated.infx-old", root / "generated", ignore=shutil.ignore_patterns("NOTES", "logs")
    )
    assert others_after_generate(root) == NOTES


def test_old_folder_that_was_half_deleted_brings_no_old_recipe_back(root):
    shutil.copytree(root / "generated", root / ".generated.infx-old")
    (root / ".generated.infx-old/manifest.json").unlink()
    assert others_after_generate(root) == NOTES


def test_file_system_without_hard_links(root, monkeypatch):
    def refuse(*arguments, **options):
        raise OSError(errno.EPERM, "not permitted")

    monkeypatch.setattr(os, "link", refuse)
    assert others_after_generate(root) == NOTES


def test_folders_alone_do_not_block_the_first_run_but_a_file_does(tmp_path):
    (project(tmp_path) / "generated/logs").mkdir(parents=True)
    assert (infx(tmp_path, "generate").code, (tmp_path / "generated/logs").is_dir()) == (0, True)
    assert infx(write(tmp_path, {"out/logs/a": "mine"}), "generate", "--output-dir", "out").code == 1


def test_read_only_folders_keep_their_files_and_modes(root):
    folders = [root / "generated" / name for name in ("logs/a", "logs", "demo", "")]
    for folder in folders:
        folder.chmod(0o555)
    assert ([unprivileged(root, "generate").code for _ in range(2)], leftovers(root)) == ([0, 0], [])
    assert NOTES.items() <= contents(root / "generated").items()
    assert {folder.stat().st_mode & 0o777 for folder in folders} == {0o555}
