"""Sending a plan's jobs to srtctl, one at a time, so that none goes twice and none is lost."""

from __future__ import annotations

import os
import re
import secrets
import shutil
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager
from math import isfinite
from pathlib import Path
from typing import Any

from ..compile.launch.cost import allocation
from ..compile.launch.directives import overriding_variables
from ..compile.launch.facts import RECIPE, SCRIPT, JobFile
from ..compile.launch.job_folder import job_files, launch_of
from ..compile.launch.relocation import Mover
from ..compile.launch.script import NOTICE, SRTCTL_VARIABLE, file_name
from ..compile.launch.time_limits import job_minutes
from ..files.write.text import Emitter
from ..model.diagnostics import failure, raise_errors
from ..model.tree import Node
from . import canary_exit, slurm
from .canaries import Canaries, workers_of
from .plan import Due, Plan, recipe_digest
from .process import Process
from .project_copy import ProjectCopy, Reads
from .provenance import checkout_of, provenance_of
from .record import EXIT, PROSE, REPLY, RunRecord, Submission, publish, reporting
from .slots import Placement, Slots
from .status import JobStatus, job_status
from .survey import (
    WITHDRAWN,
    Outcome,
    blame_canaries,
    recorded_outcome,
    settled_survey,
    was_confirmed,
)

# This shell starts before the record has its entry, so that the entry can name its process, and it does
# nothing until it is told that the entry is there. It has a session of its own, and writes srtctl's answer
# to files. So when infx is killed, srtctl still finishes the job's output folder, and its answer is kept.
_RUNNER = f"""
notes=$1 tag=$2; shift 2
if read -r go; then
  "$@" </dev/null >"$notes/{REPLY}" 2>"$notes/{PROSE}"
else
  grep -q "$tag" "$notes/submission.json" || exit
  echo "infx stopped before it started srtctl" >"$notes/{PROSE}"; false
fi
echo $? >"$notes/{EXIT}"
"""
_SAFE_PATH = re.compile(r"[A-Za-z0-9_./+=@,-]+")
"""srtctl writes the output folder into the job's script without quotes."""
_WORKSPACE_VARIABLE = "INFMAX_WORKSPACE"
_RESEND_PAUSES = (1, 5)
"""Seconds before a job is sent again that a busy controller certainly does not have."""


def submit(
    plan: Plan,
    root: Path,
    lock: AbstractContextManager[Any],
    force: bool,
    report: Callable[[JobStatus], object] | None,
) -> list[JobStatus]:
    """`lock` guards the project while a job's files are made. It is not held while srtctl runs."""
    if plan.failed and not force:
        raise_errors(plan.diagnostics)
    if not plan.due:
        return []
    srtctl = shutil.which(plan.srtctl)
    if srtctl is None:
        fix = "put srtctl on PATH, or name it in infx.yaml: srtctl: {command: /path/to/srtctl}"
        raise failure("slurm", f"there is no program {plan.srtctl}", fix=fix)
    record = RunRecord.create(plan.run_dir, plan.cluster)
    if record.cluster != plan.cluster:
        raise failure("cluster", f"{record.folder} has meanwhile become a run for cluster {record.cluster}")
    sender = _Sender(record, plan, root, str(Path(srtctl).absolute()), lock)
    record.add_request(plan.request)
    statuses = []
    for due in plan.due:
        statuses.append(job_status(record, sender.send(due)))
        if report:
            report(statuses[-1])
    return statuses


class _Sender:
    """It asks Slurm about each submission once, and not at all about one that srtctl has just confirmed."""

    def __init__(
        self, record: RunRecord, plan: Plan, root: Path, srtctl: str, lock: AbstractContextManager[Any]
    ) -> None:
        self._record = record
        self._root = root
        self._srtctl = srtctl
        self._lock = lock
        with lock:
            self._copy = ProjectCopy(_reads(plan.due, root), record.folder)
        self._checkout = checkout_of(root)
        self._slurm_cluster = slurm.controller().cluster
        self._cancellations = record.cancellations()
        self._slots = Slots(plan.max_nodes) if plan.max_nodes else None
        self._canaries = Canaries(record, plan.proven) if plan.request.canary else None
        self._emitter = Emitter()
        self._seen = 0
        """How many submissions this process knows the outcome of."""
        self._outcomes: dict[str, list[Outcome]] = defaultdict(list)

    def send(self, due: Due) -> Outcome:
        """Submit a job, unless another process has."""
        pauses = iter(_RESEND_PAUSES)
        while True:
            self._stop_if_cancelled()
            self._catch_up()
            for outcome in self._outcomes[due.id]:
                is_repeated = outcome.number in due.supersedes and not outcome.is_active
                if outcome.state != "not-submitted" and not is_repeated:
                    return outcome
            own = self._attempt(due, self._seen + 1)
            if own is None:
                continue
            was_busy = own.state == "not-submitted" and slurm.BUSY.search(own.detail)
            pause = next(pauses, None) if was_busy else None
            if pause is None:
                return own
            time.sleep(pause)

    def _catch_up(self) -> None:
        """Learn what has become of the submissions that are new to this process."""
        numbers = range(self._seen + 1, self._record.count() + 1)
        outcomes = settled_survey(self._record, numbers).outcomes
        for outcome in outcomes:
            if outcome.is_being_submitted:
                message = f"an earlier srtctl is still submitting {outcome.submission.id}"
                fix = f"submit again when process {outcome.submission.process.pid} has ended"
                raise failure("slurm", message, fix=fix)
        if unprepared := [outcome for outcome in outcomes if outcome.is_unprepared]:
            # Each would wait for its nodes, and die on them. Once cancelled, it can be sent again.
            for outcome in unprepared:
                self._record.remember(outcome.number, WITHDRAWN, "yes")
            slurm.cancel([str(outcome.slurm_job_id) for outcome in unprepared], only_pending=True)
            outcomes = settled_survey(self._record, numbers).outcomes
        for outcome in outcomes:
            self._learn(outcome)

    def _learn(self, outcome: Outcome) -> None:
        submission = outcome.submission
        self._seen = outcome.number
        self._outcomes[submission.id].append(outcome)
        if self._slots and outcome.slurm_job_id and (outcome.is_active or outcome.is_hidden):
            self._slots.hold(outcome.slurm_job_id, submission.slots, submission.minutes, submission.canaries)
        if self._canaries:
            self._canaries.add(outcome)

    def _stop_if_cancelled(self) -> None:
        if self._record.cancellations() > self._cancellations:
            raise failure("slurm", "the run was cancelled meanwhile, so no more jobs are submitted")

    def _attempt(self, due: Due, number: int) -> Outcome | None:
        """Run srtctl as submission `number`. None if another process takes that number first."""
        record, tag = self._record, f"infx-{secrets.token_hex(6)}"
        name = f"{number:04}-{file_name(due.id)}.{tag}"
        folder = record.folder / "jobs" / name
        nodes, minutes, workers = allocation(due.job).nodes, job_minutes(due.job), workers_of(due.job)
        slots, waits_for = self._slots.place(nodes) if self._slots else Placement([], [])
        canaries = self._canaries.of(workers) if self._canaries else []
        directives = _directives(waits_for, canaries)
        move = self._copy.mover(due.job)
        with self._lock:
            launch = launch_of(due.job, self._root, due.id, directives, move)
            files = job_files(due.job, self._root, launch, folder, self._emitter)
            workspace = move(("" if due.job.row else os.environ.get(_WORKSPACE_VARIABLE)) or str(self._root))
            provenance = provenance_of(due.choice, due.job, launch, workspace, self._checkout)
        if due.choice.variation.has_secret:
            files = {name: file._replace(mode=file.mode & 0o700) for name, file in files.items()}
        outputs, options = self._outputs(launch.settings, name)
        command = ["/bin/sh", str(folder / SCRIPT), "--json", "-y", *options]
        environment = _inherited(overriding_variables(due.job.tree, launch.settings), move) | {
            # sbatch prefers this variable to the name in srtctl's script.
            "SBATCH_JOB_NAME": f"{os.environ.get('SBATCH_JOB_NAME', '')}{file_name(due.id)}.{tag}",
            "RESULT_FILENAME": provenance.result_name,
            SRTCTL_VARIABLE: self._srtctl,
        }
        if self._canaries and self._canaries.is_first(workers):
            files[canary_exit.FILE] = JobFile(os.fsencode(canary_exit.startup_file(record.folder, number)))
            environment[canary_exit.VARIABLE] = str(folder / canary_exit.FILE)
        runner = subprocess.Popen(
            ["/bin/sh", "-c", _RUNNER, "infx-submit", str(record.notes(number)), tag, *command],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        submission = Submission(
            id=due.id,
            tag=tag,
            folder=f"jobs/{name}",
            outputs=outputs,
            nodes=nodes,
            minutes=minutes if isfinite(minutes) else None,
            slots=slots,
            recipe=recipe_digest(due.job),
            time=time.time(),
            user=os.getuid(),
            process=Process.of(runner.pid),
            slurm_cluster=self._slurm_cluster,
            workers=workers,
            canaries=[canary.number for canary in canaries],
        )
        signal = b""
        try:
            if not record.claim(number, submission, provenance, files[RECIPE].mode):
                return None
            # A cancel that starts after this check finds the claim, and waits for the job.
            self._stop_if_cancelled()
            publish(folder, files)
            if options and outputs:  # srtctl copies the job's variables there, for anyone to read
                with reporting(Path(outputs)):
                    Path(outputs).mkdir(files[SCRIPT].mode, parents=True)
            # Behind a canary that has ended without completing, the entry only records why it is not sent.
            signal = b"go\n" if all(canary.is_active for canary in canaries) else b""
        finally:
            runner.communicate(signal)
        return self._outcome(number, canaries)

    def _outcome(self, number: int, canaries: list[Outcome]) -> Outcome:
        outcome = recorded_outcome(self._record, number)
        if outcome.slurm_job_id and was_confirmed(self._record, number):
            outcome.state, outcome.is_active = "pending", True
            prose = self._record.note(number, PROSE).splitlines()
            outcome.detail = "\n".join(line for line in prose if line.startswith(NOTICE))
            self._learn(outcome)
            return outcome
        self._catch_up()  # srtctl may have failed after sbatch took the job
        (outcome,) = (own for own in self._outcomes[outcome.submission.id] if own.number == number)
        blame_canaries(outcome, canaries)
        return outcome

    def _outputs(self, settings: Node, name: str) -> tuple[str | None, list[str]]:
        """Where the output goes, and the options that say so: in the run, unless the cluster has a place."""
        if stated := settings.read("output_dir"):
            return os.path.expandvars(stated), []
        own = str(self._record.folder / "outputs" / name)
        return (own, ["-o", own]) if _SAFE_PATH.fullmatch(own) else (None, [])


def _inherited(ignored: list[str], move: Mover) -> dict[str, str]:
    """The caller's variables. The plan has warned of the `ignored`, so `submit.sh` need not for each job."""
    environment = {name: value for name, value in os.environ.items() if name not in ignored}
    if workspace := environment.get(_WORKSPACE_VARIABLE):
        environment[_WORKSPACE_VARIABLE] = move(workspace)
    return environment


def _reads(jobs: list[Due], root: Path) -> Reads:
    reads = Reads(root)
    reads.note(os.environ.get(_WORKSPACE_VARIABLE, ""))
    for due in jobs:
        reads.note_job(due.job)
    return reads


def _directives(waits_for: list[str], canaries: list[Outcome]) -> dict[str, str]:
    dependency = slurm.dependency(waits_for, [str(canary.slurm_job_id) for canary in canaries])
    directives = {"dependency": dependency} if dependency else {}
    return directives | ({"kill-on-invalid-dep": "yes"} if canaries else {})
