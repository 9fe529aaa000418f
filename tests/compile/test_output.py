"""Whatever happens to a run, every file is whole, old or new, and the next run recovers."""

import itertools
import json
import multiprocessing
import os
import pty
import resource
import signal
import subprocess
import sys
from hashlib import sha256

import pytest

from infx_recipes import Project
from infx_recipes.model import limits
from interruptions import INFX, leftovers, struck
from support import MASTER, RECIPE, contents, edit, infx, project, write


@pytest.fixture
def stale(tmp_path):
    """A project whose generated folder is of an older image, and has a note that someone added."""
    infx(project(tmp_path), "generate")
    write(tmp_path, {"generated/demo/notes.txt": "mine"})
    edit(tmp_path / MASTER, "v0.5.15", "v0.5.16")
    return tmp_path


def killed(root, step, *arguments):
    """Whether a run was killed just before its n-th change to the file system. A fork spares the imports."""
    changes = itertools.count(1)

    def strike(event, details):
        creates = event == "open" and isinstance(details[2], int) and details[2] & os.O_CREAT
        if (creates or event in ("os.rename", "os.link", "os.remove")) and next(changes) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    def run():
        sys.dont_write_bytecode = True
        sys.addaudithook(strike)
        infx(root, *arguments)

    child = multiprocessing.get_context("fork").Process(target=run)
    child.start()
    child.join()
    return child.exitcode == -signal.SIGKILL


def test_manifest(tmp_path):
    (point,) = Project.open(project(tmp_path)).generate(tmp_path / "a/b")
    manifest = json.loads((tmp_path / "a/b/manifest.json").read_text())
    record = {
        "id": point.id,
        "file": f"{point.id}.yaml",
        "config-key": "demo",
        "variant": None,
        "cluster": "lab",
    }
    # Stored manifests and published results hold fingerprints, so this value must never move.
    fingerprint = "20784eb52881ed42b694d6b30f0da66143360d8ecced249407ea06f5f31d6fe6"
    digest = sha256((tmp_path / "a/b" / record["file"]).read_bytes()).hexdigest()[:16]
    assert manifest == {
        "version": 1,
        "recipes": [record | {"matrix": point.matrix, "fingerprint": fingerprint}],
        "digests": {record["file"]: digest},
    }


def test_failed_run_leaves_the_folder_as_it_was(stale):
    edit(stale / RECIPE, "engine:", "enigne:")
    before = contents(stale)
    assert infx(stale, "generate").code == 1
    assert contents(stale) == before


def test_old_recipes_go_and_what_people_added_stays(stale):
    (stale / "generated/empty").mkdir(mode=0o700)
    (stale / "generated/link").symlink_to("../recipes")
    edit(stale / MASTER, "- 4", "- 8")
    assert infx(stale, "generate").code == 0
    names = {
        str(path.relative_to(stale / "generated"))
        for path in (stale / "generated").glob("*/*.*")
        if "link" not in path.parts
    }
    assert (stale / "generated/empty").stat().st_mode & 0o777 == 0o700
    assert names == {"demo/8k1k-tp8-c8.yaml", "demo/notes.txt"}
    assert ((stale / "generated/empty").is_dir(), (stale / "generated/link").is_symlink()) == (True, True)


def test_added_file_is_not_replaced_by_a_new_recipe_of_its_name(stale):
    write(stale, {"generated/demo/8k1k-tp8-c8.yaml": "mine"})
    edit(stale / MASTER, "- 4", "- 8")
    assert infx(stale, "generate").code == 1
    assert (stale / "generated/demo/8k1k-tp8-c8.yaml").read_text() == "mine"


@pytest.mark.parametrize("step", range(1, 9))
def test_generate_killed_at_each_step(stale, step):
    old = contents(stale / "generated")
    assert killed(stale, step, "generate")
    after_kill = contents(stale / "generated")
    assert infx(stale, "generate").code == 0
    new = contents(stale / "generated")
    assert after_kill in (old, new, {})  # it is absent only between two renames
    assert (new["demo/notes.txt"], new != old, leftovers(stale)) == (b"mine", True, [])


@pytest.mark.parametrize("step", range(1, 6))
def test_fix_killed_at_each_step(tmp_path, step):
    clean = (project(tmp_path) / RECIPE).read_text()
    pinned = clean + "model: {precision: fp8}\n"
    write(tmp_path, {RECIPE: pinned})
    assert killed(tmp_path, step, "check", "--fix")
    assert (tmp_path / RECIPE).read_text() in (clean, pinned)
    assert (infx(tmp_path, "check", "--fix").code, (tmp_path / RECIPE).read_text()) == (0, clean)


def test_ctrl_c_ends_quietly_and_cleans_up(stale):
    before = contents(stale)
    result = struck(stale, 3, "generate", by=signal.SIGINT)
    assert (result.returncode, result.stderr.strip(), contents(stale)) == (130, b"", before)


def test_no_room_to_write(stale):
    def cap():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    before = contents(stale)
    result = subprocess.run([*INFX, "generate"], cwd=stale, capture_output=True, preexec_fn=cap, check=False)
    assert (result.returncode, result.stderr.startswith(b"error[output]: cannot write")) == (1, True)
    assert contents(stale) == before


def test_several_runs_at_once(stale):
    runs = [subprocess.Popen([*INFX, "generate"], cwd=stale, stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [run.wait() for run in runs] == [0] * 3
    assert (infx(stale, "generate", "--check").code, leftovers(stale)) == (0, [])
    assert (stale / "generated/demo/notes.txt").read_text() == "mine"


def test_closed_pipe_ends_quietly(tmp_path):
    read, closed = os.pipe()
    os.close(read)
    result = subprocess.run(
        [*INFX, "matrix"], cwd=project(tmp_path), stdout=closed, stderr=subprocess.PIPE, check=False
    )
    os.close(closed)
    assert result.stderr == b""


def test_long_run_shows_progress_on_a_terminal_only(tmp_path):
    project(tmp_path, row={"conc-list": list(range(1, 121))})
    assert infx(tmp_path, "generate").err == ""
    screen, terminal = pty.openpty()
    subprocess.run([*INFX, "generate"], cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    assert b"100%" in os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)


def test_sound_project_is_generated_without_importing_jsonschema(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "infx_recipes", "generate"]
    project(tmp_path, row={"kv-offloading": "none"}, cluster={"lanes": None})
    assert b"jsonschema" not in subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stderr


def test_help_imports_none_of_the_heavy_libraries():
    heavy = {"yaml", "jinja2", "jsonschema", "networkx", "ruamel"}
    script = f"import sys, infx_recipes.cli; print({heavy} & set(sys.modules))"
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout == b"set()\n"
    )


@pytest.mark.parametrize("conc", ["4", "8"], ids=["replaced", "deleted"])
def test_recipe_that_was_edited_by_hand_is_never_lost(stale, conc):
    recipe = stale / "generated/demo/8k1k-tp8-c4.yaml"
    edit(recipe, "name: demo", "name: mine")
    edit(stale / MASTER, "- 4", f"- {conc}")
    edited, kept = recipe.read_text(), recipe.with_name(f"{recipe.name}.edited")
    run = infx(stale, "generate")
    assert (run.code, f"is kept as {kept.name}" in run.err) == (0, True)
    assert [infx(stale, "generate", *options)[::2] for options in ([], ["--check"])] == [(0, "")] * 2
    assert kept.read_text() == edited


@pytest.mark.parametrize("change", [("v0.5.15", "v0.5.16"), ("\n", "\r\n")], ids=["merged", "line endings"])
def test_recipe_may_differ_from_its_digest_if_nothing_is_lost(stale, change):
    edit(stale / "generated/demo/8k1k-tp8-c4.yaml", *change, count=-1)
    assert infx(stale, "generate")[::2] == (0, "")


def test_output_past_its_bound_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "GENERATED_TEXT", 1000)
    run = infx(project(tmp_path, row={"conc-list": [1, 2, 3, 4]}), "generate")
    assert (run.code, "error[limit]" in run.err, (tmp_path / "generated").exists()) == (1, True, False)
