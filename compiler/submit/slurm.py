"""Slurm's commands, and its states in our words."""

from __future__ import annotations

import os
import re
import subprocess
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from math import inf
from typing import Literal, NamedTuple

from ..model.diagnostics import CompileError, failure

State = Literal["not-submitted", "pending", "running", "completed", "failed", "cancelled", "unknown"]
ENDED: tuple[State, ...] = ("completed", "failed", "cancelled")

TAG = re.compile(r"infx-[0-9a-f]{12}")
_STATES: dict[State, str] = {
    "pending": "PENDING REQUEUED REQUEUE_HOLD REQUEUE_FED RESV_DEL_HOLD SPECIAL_EXIT",
    "running": "RUNNING CONFIGURING COMPLETING SUSPENDED STOPPED SIGNALING STAGE_OUT RESIZING",
    "completed": "COMPLETED",
    "cancelled": "CANCELLED",
    "failed": "FAILED TIMEOUT NODE_FAIL OUT_OF_MEMORY BOOT_FAIL DEADLINE PREEMPTED LAUNCH_FAILED",
}
_STATE_OF = {name: state for state, names in _STATES.items() for name in names.split()}
_FILTERS = ("SQUEUE_", "SACCT_", "SCANCEL_")
"""A user's defaults for these commands could hide a job."""
_TIMEOUT_SECONDS = 120
_DAY = 24 * 3600


class SlurmJob(NamedTuple):
    id: str
    slurm_state: str
    reason: str = ""

    @property
    def state(self) -> State:
        return state_of(self.slurm_state)


JobsByTag = dict[str, list[SlurmJob]]
"""Jobs by their tags."""


def state_of(slurm_state: str) -> State:
    return _STATE_OF.get(slurm_state, "unknown")


def queue(users: Iterable[int]) -> JobsByTag:
    """The tagged jobs that the controller knows: the active ones, and those that ended lately."""
    options = ["--noheader", "--all", "--states=all", f"--user={_joined(users)}", "--format=%i|%T|%r|%j|%Z"]
    return _listing(_run("squeue", *options), has_reason=True)


def history(users: Iterable[int], since: float) -> JobsByTag | None:
    """The tagged jobs in the accounting database, or else in the completion log. None if there is neither."""
    start = f"--starttime=now-{max(0, int(time.time() - since)) + _DAY}"
    options = ["-X", "-n", "-P", f"--user={_joined(users)}", start, "--format=jobid,state,jobname,workdir"]
    with suppress(CompileError):
        return _listing(_run("sacct", *options), has_reason=False)
    with suppress(CompileError):
        # Where only the controller has that log, sacct lists nothing and succeeds, so that proves nothing.
        if text := _run("sacct", "--completion", *options).strip():
            return _listing(text, has_reason=False)
    return None


def memory_seconds() -> float:
    """How long the controller keeps a job that has ended. 0 if it does not say."""
    with suppress(CompileError):
        if match := re.search(r"^MinJobAge *= *([0-9]+)", _run("scontrol", "show", "config"), re.MULTILINE):
            return int(match[1]) or inf
    return 0


def cancel(ids: Collection[str]) -> None:
    if ids:
        _run("scancel", *ids)


def _listing(text: str, *, has_reason: bool) -> JobsByTag:
    listing: JobsByTag = {}
    for line in text.splitlines():
        # The parts of a heterogeneous job are 12+0 and 12+1, and sacct may say `CANCELLED by 1000`.
        if match := re.match(r"\s*([0-9]+)[^|]*\|([A-Z_]+)[^|]*\|([^|]*)", line):
            reason = match[3] if has_reason and match[3] != "None" else ""
            for tag in set(TAG.findall(line)):
                listing.setdefault(tag, []).append(SlurmJob(match[1], match[2], reason))
    return listing


def _joined(users: Iterable[int]) -> str:
    return ",".join(map(str, sorted(set(users))))


def _run(*command: str) -> str:
    environment = {name: value for name, value in os.environ.items() if not name.startswith(_FILTERS)}
    try:
        result = subprocess.run(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
            check=False,
        )
    except OSError as error:
        fix = "run this on a login node of the cluster"
        raise failure("slurm", f"cannot run {command[0]}: {error.strerror}", fix=fix) from None
    except subprocess.TimeoutExpired:
        raise failure("slurm", f"{command[0]} gave no answer in {_TIMEOUT_SECONDS} seconds") from None
    if result.returncode:
        reason = " ".join(result.stderr.split()) or f"exit status {result.returncode}"
        raise failure("slurm", f"{command[0]} failed: {reason}")
    return result.stdout
