"""What the tests of runs share."""

import json
import os

from infx_recipes.submit import slurm as slurm_commands
from support import infx, write

SUBMIT = ("submit", "--run-dir", "run", "--yes")
ONE = ("--conc", "1")
KILL_SRTCTL = "kill -9 0\n"
"""That is its whole process group, with the shell that would note its exit."""
HISTORIES = {
    "database": ("JobComp",),
    "completion-log": ("AccountingStorage",),
    "neither": ("JobComp", "AccountingStorage"),
}
"""What a cluster may keep of ended jobs, and the settings that such a cluster lacks."""


def status(root, *options):
    run = infx(root, "status", "run", "--format=json", *options)
    assert run.code == 0, run
    return json.loads(run.out)["jobs"]


def states(root):
    return [job["state"] for job in status(root)]


def forget(monkeypatch, slurm, history):
    """As a cluster with that history answers once MinJobAge has passed, which is too long to wait for."""
    monkeypatch.setenv("SLURM_CONF", str(slurm.folder / f"{history}.conf"))
    monkeypatch.setattr(slurm_commands, "queue", lambda users, pauses: {})
    real = slurm_commands.controller
    monkeypatch.setattr(slurm_commands, "controller", lambda: real()._replace(memory_seconds=0))


def program(root, monkeypatch, name, script):
    """Put a shell script first on PATH."""
    write(root, {f"hooks/bin/{name}": f"#!/bin/sh\n{script}\n"})
    (root / "hooks/bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{root}/hooks/bin:{os.environ['PATH']}")
