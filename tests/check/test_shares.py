"""Several processes that share a project report what one does, and none is left behind."""

import json
import os
import select
import signal
import subprocess
import sys
import threading

import pytest
from plain_support import bundle, recipe

from infx_recipes import Project
from infx_recipes.check import processes, shares
from infx_recipes.check.formats import as_json
from infx_recipes.check.processes import side_by_side
from infx_recipes.model import limits
from support import infx, write

SWEEP = {"tp": [4, 8, 16], "page": [1, 64]}
SETTINGS = {
    "waivers": [
        {"rule": "worker-gpus", "config-key": "wide/2", "reason": "known"},
        {"rule": "worker-gpus", "config-key": "wide/nowhere", "reason": "misspelt"},
    ]
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(shares, "_FEWEST_FILES", 1)
    files = {
        "infx.yaml": json.dumps(SETTINGS),
        "README.md": "No recipe.\n",
        "fragments/shared.yaml": "environment: {A: '1', A: '2'}\n",
        "fragments/last.yaml": "environment: {B: '1'}\n",
        "fragments/idle.yaml": "environment: {C: '1'}\n",
        "z.yaml": recipe({"tp-size": 8}, fragments=["last"]),
    }
    for number in range(3):
        files[f"wide/{number}.yaml"] = recipe({"tp-size": 16}, fragments=["shared"])
        files[f"swept/{number}.yaml"] = recipe({"tp-size": "{tp}", "page-size": "{page}"}, sweep=SWEEP)
    return write(tmp_path, files)


@pytest.fixture
def forks(monkeypatch):
    """The children that were started."""
    children, fork = [], os.fork

    def recorded():
        children.append(fork())
        return children[-1]

    monkeypatch.setattr(os, "fork", recorded)
    return children


def both_ways(root, *patterns, **options):
    alone, shared = (Project.open(root).check(*patterns, processes=count, **options) for count in (1, 3))
    assert shared == alone
    assert as_json(shared) == as_json(alone)
    return shared


def test_whole_folder_with_waivers_fragments_and_sweeps(folder, forks):
    report = both_ways(folder)
    by_rule = {finding.rule: finding for finding in report.diagnostics}
    assert len(forks) == 2
    assert by_rule["duplicate-key"].points == ("wide/0/demo", "wide/1/demo", "wide/2/demo")
    assert [each.file for each in report.diagnostics if each.rule == "unused-fragment"] == [
        "fragments/idle.yaml"
    ]
    assert by_rule["unused-setting"].message == "no config key matches wide/nowhere"
    assert report.waived == 1


@pytest.mark.parametrize(
    ("patterns", "paths"),
    [
        (["wide/*", "swept/1"], []),
        (["wide/*", "nothing"], []),
        ([], ["wide", "README.md", "swept/2.yaml", "wide/1.yaml"]),
        (["*/1", "z"], ["wide", "swept", "z.yaml"]),
        ([], ["wide", "fragments/last.yaml"]),
        ([], ["wide", "absent.yaml"]),
    ],
)
def test_selections(folder, patterns, paths):
    assert both_ways(folder, *patterns, paths=paths).partial


def test_files_that_do_not_compile(folder):
    write(
        folder,
        {"broken.yaml": "name: [\nmodel: {}\n", "odd.yaml": recipe({}, resourses={}), "b.yaml": bundle()},
    )
    assert {"yaml", "schema"} <= {finding.rule for finding in both_ways(folder).diagnostics}


def test_baseline_of_a_sweep_that_another_process_checked(folder):
    infx(folder, "check", "--update-baseline")
    write(
        folder,
        {"swept/1.yaml": recipe({"tp-size": "{tp}", "page-size": "{page}"}, sweep=SWEEP | {"tp": [16, 32]})},
    )
    report = both_ways(folder)
    (new,) = [finding for finding in report.diagnostics if finding.severity == "error"]
    assert new.message.endswith("uses 32 (2 of the sweep's 4 jobs: tp=32)")


def test_limit_counts_the_jobs_of_all_shares(folder, monkeypatch):
    monkeypatch.setattr(limits, "POINTS", 20)
    assert both_ways(folder).diagnostics[0].rule == "limit"


@pytest.mark.parametrize("patterns", [[], ["*-sglang"], ["nothing"]])
def test_rows_of_masters(tmp_path, monkeypatch, forks, patterns):
    monkeypatch.setattr(shares, "_FEWEST_ROWS", 1)
    infx(tmp_path, "init", "demo")
    root = tmp_path / "demo"
    bind = [
        {"key": "environment.A", "value": "1", "when": {"framework": [name]}}
        for name in ("dynamo-sglang", "x")
    ]
    write(root, {"infx.yaml": json.dumps({"bind": bind}), "recipes/qwen3/old.yaml": "name: old"})
    found = [finding.rule for finding in both_ways(root, *patterns).diagnostics]
    if not patterns:
        assert len(forks) == 2
        assert (found.count("unused-setting"), found.count("orphan-recipe")) == (1, 1)


def test_unreadable_fragment_is_blamed_on_each_line_that_names_it(folder):
    (folder / "fragments/shared.yaml").unlink()
    (folder / "fragments/shared.yaml").symlink_to("nowhere")
    blamed = [finding.file for finding in both_ways(folder).diagnostics if finding.rule == "file"]
    assert blamed == ["wide/0.yaml", "wide/1.yaml", "wide/2.yaml"]


@pytest.mark.parametrize("patterns", [[], ["*", "nothing"]])
def test_repeated_key_in_a_file_that_only_a_rule_reads(folder, patterns):
    write(folder, {"refusals/own.yaml": "version: 1\nengine: sglang\nrefusals: {}\nversion: 1\n"})
    found = [(finding.rule, finding.file) for finding in both_ways(folder, *patterns).diagnostics]
    assert ("duplicate-key", "refusals/own.yaml") in found


@pytest.mark.parametrize(
    ("own", "files", "cores"),
    [
        ("0::/user/session", {"user/cpu.max": "250000 100000", "user/session/cpu.max": "max 100000"}, 2),
        ("0::/", {"cpu.max": "50000 100000"}, 1),
        ("3:cpu:/docker/1", {"cpu/cpu.cfs_quota_us": "300", "cpu/cpu.cfs_period_us": "100"}, 3),
        ("3:cpu:/\n2:memory:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, 8),
    ],
)
def test_cpu_quota_bounds_the_processes(tmp_path, monkeypatch, own, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(processes, "_ALL_GROUPS", write(tmp_path, {"own": own, **files}))
    monkeypatch.setattr(processes, "_OWN_GROUPS", tmp_path / "own")
    assert processes.usable_cores() == cores


def test_caller_with_threads_is_not_forked(folder, forks):
    reports = []
    thread = threading.Thread(target=lambda: reports.append(both_ways(folder)))
    thread.start()
    thread.join()
    assert (reports[0].points, forks) == (22, [])


def test_work_is_done_alone_where_no_process_may_start(folder, monkeypatch):
    def refused():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refused)
    assert both_ways(folder).points == 22


@pytest.mark.parametrize("work", [lambda: 1 / 0, lambda: os.kill(os.getpid(), signal.SIGKILL)])
def test_child_that_fails_gives_no_result_and_the_others_are_ended(work, forks):
    assert side_by_side(int, [work, signal.pause]) is None
    for child in forks:
        with pytest.raises(ChildProcessError):
            os.waitpid(child, os.WNOHANG)


WAITING = """
import time
from infx_recipes.check.processes import side_by_side
try:
    side_by_side(lambda: print(flush=True), [lambda: time.sleep(60)])
except KeyboardInterrupt:
    pass
"""


@pytest.mark.parametrize(("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGKILL)])
def test_children_end_in_silence_with_their_parent(send, number):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([sys.executable, "-c", WAITING], start_new_session=True, **pipes) as parent:
        parent.stdout.readline()
        send(parent.pid, number)
        assert select.select([parent.stdout], [], [], 30)[0]
        assert parent.stdout.read() == b""  # it ends only when the child has closed it too
