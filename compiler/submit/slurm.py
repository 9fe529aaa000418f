"""Slurm's commands, and its states in our words."""

from __future__ import annotations

import os
import re
import subprocess
import time
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from math import inf
from typing import Literal, NamedTuple

from ..model.diagnostics import CompileError, Diagnostic, failure

State = Literal["not-submitted", "pending", "running", "completed", "failed", "cancelled", "unknown"]
ENDED: tuple[State, ...] = ("completed", "failed", "cancelled")

TAG = re.compile(r"infx-[0-9a-f]{12}")
BUSY = re.compile(r"timed out|Unable to contact|temporarily|Zero Bytes", re.IGNORECASE)
"""What a Slurm command says when the controller is too busy to answer it."""
PAUSES: Sequence[float] = (1, 2, 4, 8, 15)
"""Seconds before each further try of a command that failed, where giving up would leave work half done."""

_STATES: dict[State, str] = {
    "pending": "PENDING REQUEUED REQUEUE_HOLD REQUEUE_FED RESV_DEL_HOLD SPECIAL_EXIT EXPEDITING",
    "running": "RUNNING CONFIGURING COMPLETING SUSPENDED STOPPED SIGNALING STAGE_OUT RESIZING "
    "POWER_UP_NODE RECONFIG_FAIL UPDATE_DB",
    "completed": "COMPLETED",
    "cancelled": "CANCELLED",
    "failed": "FAILED TIMEOUT NODE_FAIL OUT_OF_MEMORY BOOT_FAIL DEADLINE PREEMPTED LAUNCH_FAILED",
}
_STATE_OF = {name: state for state, names in _STATES.items() for name in names.split()}
ELSEWHERE = "REVOKED"
"""The state of a federation's copy of a job that another of its clusters runs."""
_FILTERS = ("SQUEUE_", "SACCT_", "SCANCEL_", "SLURM_CLUSTERS")
"""A user's defaults for these commands could hide a job."""
_TIMEOUT_SECONDS = 120
_IDS_AT_ONCE = 5000
"""So many ids fit into one argument."""
_CLOCK_MARGIN_SECONDS = 3600
# The parts of a heterogeneous job are 12+0 and 12+1, and sacct may say `CANCELLED by 1000`.
_ROW = re.compile(r"\s*(?P<part>(?P<id>[0-9]+)[^|]*)\|(?P<state>[A-Z_]+)[^|]*\|(?P<reason>[^|]*)")
_ELAPSED = re.compile(r"\|(?:([0-9]+)-)?(?:([0-9]+):)?([0-9]+):([0-9]+)\s*$")


class SlurmJob(NamedTuple):
    id: str
    slurm_state: str
    reason: str = ""
    seconds: int | None = None

    @property
    def state(self) -> State:
        return _STATE_OF.get(self.slurm_state, "unknown")


JobsByTag = dict[str, list[SlurmJob]]
"""The latest attempt of each job, or of each part of one, by the job's tag."""


class History(NamedTuple):
    jobs: JobsByTag | None
    """None if there is no history to be had."""
    faults: list[Diagnostic]
    """Why an accounting database that exists did not answer."""


class Controller(NamedTuple):
    """What the controller says of itself. The defaults assume nothing of one that does not say."""

    cluster: str | None = None
    memory_seconds: float = 0
    """How long it keeps a job that has ended."""
    hides_jobs: bool = True
    """Whether it may leave other users' jobs out of its answers."""


def queue(users: Iterable[int], pauses: Sequence[float] = ()) -> JobsByTag:
    """The tagged jobs that the controller knows: the active ones, and those that ended lately."""
    options = ["--noheader", "--all", "--states=all", f"--user={_joined(users)}"]
    return _listing(_run("squeue", *options, "--format=%i|%T|%r|%j|%Z|%M", pauses=pauses), has_reason=True)


def history_by_id(ids: Sequence[str]) -> History:
    """Only by id does the database list a job that was cancelled while it waited for another."""
    batches = (ids[start : start + _IDS_AT_ONCE] for start in range(0, len(ids), _IDS_AT_ONCE))
    return _history([[f"--jobs={','.join(batch)}"] for batch in batches])


def history_since(users: Iterable[int], since: float) -> History:
    """For finding a job whose id is not known."""
    seconds = max(0, int(time.time() - since)) + _CLOCK_MARGIN_SECONDS
    return _history([[f"--user={_joined(users)}", f"--starttime=now-{seconds}"]])


def _history(queries: list[list[str]]) -> History:
    """The tagged jobs in the accounting database, or else in the completion log."""

    def ask(*source: str) -> str:
        # Without --duplicates, a later job that got the same id would hide ours.
        options = [*source, "-X", "-n", "-P", "--duplicates", "--format=jobid,state,jobname,workdir,elapsed"]
        return "\n".join(_run("sacct", *options, *query) for query in queries)

    try:
        return History(_listing(ask(), has_reason=False), [])
    except CompileError as error:
        faults = [fault for fault in error.diagnostics if "storage is disabled" not in fault.message]
    with suppress(CompileError):
        # Where only the controller has that log, sacct lists nothing and succeeds, so that proves nothing.
        if text := ask("--completion").strip():
            return History(_listing(text, has_reason=False), [])
    return History(None, faults)


def controller() -> Controller:
    try:
        text = _run("scontrol", "show", "config")
    except CompileError:
        return Controller()
    settings = dict(re.findall(r"^(\w+) *= *(\S+)", text, re.MULTILINE))
    age = settings.get("MinJobAge", "")
    return Controller(
        settings.get("ClusterName"),
        (int(age) or inf) if age.isdecimal() else 0,
        "jobs" in settings.get("PrivateData", "").split(","),
    )


def cancel(ids: Collection[str], *, only_pending: bool = False) -> None:
    if ids:
        _run("scancel", *(["--state=PENDING"] if only_pending else []), *ids, pauses=PAUSES)


def dependency(ended: Sequence[str], completed: Sequence[str]) -> str:
    """That of a job that starts when the first jobs have ended, and the others have completed."""
    conditions = (("afterany", ended), ("afterok", completed))
    return ",".join(":".join([kind, *ids]) for kind, ids in conditions if ids)


def change_dependency(id: str, text: str) -> None:
    _run("scontrol", "update", f"jobid={id}", f"dependency={text}", pauses=PAUSES[:2])


def _listing(text: str, *, has_reason: bool) -> JobsByTag:
    """A history lists a job's attempts oldest first, so a later row replaces an earlier one."""
    parts: dict[str, dict[str, SlurmJob]] = {}
    for line in text.splitlines():
        if row := _ROW.match(line):
            reason = row["reason"] if has_reason and row["reason"] != "None" else ""
            for tag in set(TAG.findall(line)):
                job = SlurmJob(row["id"], row["state"], reason, _seconds(line))
                parts.setdefault(tag, {})[row["part"]] = job
    return {tag: list(jobs.values()) for tag, jobs in parts.items()}


def _seconds(row: str) -> int | None:
    elapsed = _ELAPSED.search(row)
    if elapsed is None:
        return None
    days, hours, minutes, seconds = map(int, elapsed.groups("0"))
    return ((days * 24 + hours) * 60 + minutes) * 60 + seconds


def _joined(users: Iterable[int]) -> str:
    return ",".join(map(str, sorted(set(users))))


def _run(*command: str, pauses: Sequence[float] = ()) -> str:
    """What a command prints. If it fails, it is tried again after each pause, unless that cannot help."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(_FILTERS)}
    waits = iter(pauses)
    while True:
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
            reason = f"no answer in {_TIMEOUT_SECONDS} seconds"
        else:
            if result.returncode == 0:
                return result.stdout
            reason = " ".join(result.stderr.split()) or f"exit status {result.returncode}"
        pause = None if "permission denied" in reason.lower() else next(waits, None)
        if pause is None:
            raise failure("slurm", f"{command[0]} failed: {reason}")
        time.sleep(pause)
