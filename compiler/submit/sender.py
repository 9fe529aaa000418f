"""Sending a plan's jobs to srtctl, one at a time, so that none goes twice and none is lost."""

from __future__ import annotations

import os
import re
import secrets
import shutil
import subprocess
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from math import isfinite
from pathlib import Path
from typing import Any

from ..compile.launch.cost import allocation
from ..compile.launch.job_folder import RECIPE, SCRIPT, SETTINGS, job_files
from ..compile.launch.script import NOTICE, SRTCTL_VARIABLE, file_name
from ..compile.launch.srtslurm import job_settings
from ..compile.launch.time_limits import job_minutes
from ..model.diagnostics import failure, raise_errors
from .plan import Due, Plan, recipe_digest
from .process import Process
from .provenance import checkout_of, provenance_of
from .record import RunRecord, Submission, publish
from .sbatch import sbatch_wrapper
from .slots import Placement, SlotHolder, place
from .status import JobStatus, job_status
from .survey import EXIT, PROSE, REPLY, Outcome, recorded_outcome, settled_survey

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


def submit(
    plan: Plan,
    root: Path,
    lock: AbstractContextManager[Any],
    force: bool,
    report: Callable[[JobStatus], object] | None,
) -> list[JobStatus]:
    """`lock` guards the project while a job's files are made. It is not held while srtctl runs."""
    if not force:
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
    def __init__(
        self, record: RunRecord, plan: Plan, root: Path, srtctl: str, lock: AbstractContextManager[Any]
    ) -> None:
        self._record = record
        self._max_nodes = plan.max_nodes
        self._root = root
        self._srtctl = srtctl
        self._lock = lock
        self._checkout = checkout_of(root)
        self._cancellations = record.cancellations()
        self._outcomes: list[Outcome] = []
        """Of every submission that this process has seen."""

    def send(self, due: Due) -> Outcome:
        """Submit a job, unless another process has."""
        while True:
            self._stop_if_cancelled()
            if self._max_nodes or len(self._record.submissions()) > len(self._outcomes):
                self._look()
            for outcome in self._outcomes:
                is_repeated = outcome.number in due.supersedes and not outcome.is_active
                if outcome.submission.id == due.id and outcome.state != "not-submitted" and not is_repeated:
                    return outcome
            if own := self._attempt(due, len(self._outcomes) + 1):
                return own

    def _look(self) -> None:
        self._outcomes = settled_survey(self._record).outcomes
        for outcome in self._outcomes:
            process = outcome.submission.process
            if outcome.may_be_submitting and process.is_alive():
                message = f"an earlier srtctl is still submitting {outcome.submission.id}"
                raise failure("slurm", message, fix=f"submit again when process {process.pid} has ended")

    def _stop_if_cancelled(self) -> None:
        if self._record.cancellations() > self._cancellations:
            raise failure("slurm", "the run was cancelled meanwhile, so no more jobs are submitted")

    def _attempt(self, due: Due, number: int) -> Outcome | None:
        """Run srtctl as submission `number`. None if another process takes that number first."""
        record, tag = self._record, f"infx-{secrets.token_hex(6)}"
        name = f"{number:04}-{file_name(due.id)}.{tag}"
        folder = record.folder / "jobs" / name
        job_name = f"{os.environ.get('SBATCH_JOB_NAME', '')}{file_name(due.id)}.{tag}"
        nodes, minutes = allocation(due.job).nodes, job_minutes(due.job)
        slots, waits_for = self._place(nodes)
        directives = {"dependency": ":".join(["afterany", *waits_for])} if waits_for else {}
        with self._lock:
            files, _ = job_files(due.job, self._root, due.id, directives)
            outputs, options = self._outputs(due, name)
            settings = job_settings(due.job, self._root)[0]
            provenance = provenance_of(due.choice, due.job, settings, self._root, self._checkout)
        environment = self._environment(job_name)
        if wrapper := sbatch_wrapper(folder, job_name, directives):
            files["sbatch"] = wrapper
            environment["PATH"] = f"{folder}:{environment.get('PATH', os.defpath)}"
        command = ["/bin/sh", str(folder / SCRIPT), "--json", "-y", *options]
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
        )
        signal = b""
        try:
            if not record.claim(number, submission, provenance, files[RECIPE].mode & files[SETTINGS].mode):
                return None
            # A cancel that starts after this check finds the claim, and waits for the job.
            self._stop_if_cancelled()
            publish(folder, files)
            signal = b"go\n"
        finally:
            runner.communicate(signal)

        outcome = recorded_outcome(record, number, submission)
        if outcome.slurm_job_id:
            outcome.state, outcome.is_active = "pending", True
            prose = record.note(number, PROSE).splitlines()
            outcome.detail = "\n".join(line for line in prose if line.startswith(NOTICE))
            self._outcomes.append(outcome)
            return outcome
        self._look()  # srtctl may have failed after sbatch took the job
        return self._outcomes[number - 1]

    def _place(self, nodes: int) -> Placement:
        if self._max_nodes is None:
            return Placement([], [])
        active = [
            SlotHolder(str(outcome.slurm_job_id), outcome.submission.slots, outcome.submission.minutes)
            for outcome in self._outcomes
            if outcome.is_active
        ]
        return place(nodes, self._max_nodes, active)

    def _outputs(self, due: Due, name: str) -> tuple[str | None, list[str]]:
        """Where the output goes, and the options that say so: in the run, unless the cluster has a place."""
        if stated := job_settings(due.job, self._root)[0].read("output_dir"):
            return os.path.expandvars(stated), []
        own = str(self._record.folder / "outputs" / name)
        return (own, ["-o", own]) if _SAFE_PATH.fullmatch(own) else (None, [])

    def _environment(self, name: str) -> dict[str, str]:
        environment = dict(os.environ)
        environment.pop("RESULT_FILENAME", None)  # each job needs its own
        # sbatch prefers this variable to the name in srtctl's script.
        return environment | {"SBATCH_JOB_NAME": name, SRTCTL_VARIABLE: self._srtctl}
