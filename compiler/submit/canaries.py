"""Of the jobs that have an identical worker, the cheapest goes first, and the rest wait for it."""

from __future__ import annotations

import time
from collections.abc import Sequence

from ..compile.job import Job
from ..compile.launch.cost import allocation
from ..compile.launch.time_limits import job_minutes
from ..model.worker_identity import worker_identities
from ..results.jobs import Interpreter
from .record import RunRecord
from .results import judge_run
from .survey import Outcome, settled_survey

_FRESH_SECONDS = 10
"""Slurm drops a dependency on a job that it has forgotten, so a canary's state must be newer than that."""


def workers_of(job: Job) -> list[str]:
    return sorted(worker_identities(job.recipe).values())


def choose_canaries(jobs: Sequence[Job], tried: set[str], proven: set[str]) -> tuple[list[int], int]:
    """The indexes of the jobs that go first, in that order, and how many jobs wait for another.

    `tried` are the workers of the run's active jobs, and `proven` those of its completed ones.
    """
    first_with: dict[str, int | None] = dict.fromkeys(tried)
    canaries, waiting = set(), 0
    by_cost = sorted(range(len(jobs)), key=lambda index: _cost(jobs[index]))
    for index in by_cost:
        workers = set(workers_of(jobs[index])) - proven
        firsts = {first_with.setdefault(worker, index) for worker in workers} - {index}
        canaries |= firsts
        waiting += bool(firsts)
    return [index for index in by_cost if index in canaries], waiting


def _cost(job: Job) -> tuple[float, int, list[int]]:
    """Between jobs that ask for the same, the lighter load ends sooner, and says most about the worker."""
    gpus = allocation(job).gpus
    loads = [node.value for node in job.workload.concurrencies] if job.workload else []
    return gpus * job_minutes(job), gpus, sorted(loads, reverse=True)


class Canaries:
    """The first job that reached Slurm with each worker."""

    def __init__(self, record: RunRecord, proven: set[str]) -> None:
        self._record = record
        self._first_with: dict[str, int] = {}
        self._outcomes: dict[int, Outcome] = {}
        self._proven = proven
        self._looked = time.monotonic()

    def add(self, outcome: Outcome) -> None:
        """A job that has already ended is none: what is sent after it is a new try."""
        if outcome.state in ("pending", "running"):
            for worker in outcome.submission.workers:
                if self._first_with.setdefault(worker, outcome.number) == outcome.number:
                    self._outcomes[outcome.number] = outcome

    def is_first(self, workers: Sequence[str]) -> bool:
        """Whether a job with these workers would be a canary."""
        return any(worker not in self._proven and worker not in self._first_with for worker in workers)

    def of(self, workers: Sequence[str]) -> list[Outcome]:
        """The jobs that one with these workers waits for."""
        numbers = {
            self._first_with[worker] for worker in set(workers) - self._proven if worker in self._first_with
        }
        if numbers and time.monotonic() - self._looked > _FRESH_SECONDS:
            survey = settled_survey(self._record, sorted(self._outcomes))
            judge_run(survey, Interpreter(None))
            self._outcomes = {outcome.number: outcome for outcome in survey.outcomes}
            self._looked = time.monotonic()
        return [
            self._outcomes[number]
            for number in sorted(numbers)
            if self._outcomes[number].state != "completed"
        ]
