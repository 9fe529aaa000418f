"""Putting each distinct worker of some jobs to the engine, and gathering what it says of each job."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...compile.job import Job
from ...model.diagnostics import Diagnostic, reaching
from ...model.secrets import is_secret, secrets_in, without_secrets
from ..views.worker import Worker, job_workers
from . import session
from .arguments import NotAsked
from .command import EngineCommand
from .configs import ModelConfigs
from .findings import finding_of
from .probe.protocol import Answer, Outcome, not_judged
from .questions import Inquiry, JobQuestions

_WORST_FIRST: tuple[Outcome, ...] = ("refused", "not-judged", "accepted")


class AskedWorker(NamedTuple):
    job: Job
    worker: Worker
    answer: Answer


@dataclass
class EngineVerdicts:
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    """For each job, the worst of its workers'."""
    findings: list[Diagnostic] = field(default_factory=list)
    gaps: dict[str, list[str]] = field(default_factory=dict)
    """Each reason why the engine did not judge a worker, or did not build its model, with the jobs' ids."""


def engine_verdicts(
    command: EngineCommand, ids: Sequence[str], jobs: Sequence[Job], *, is_preview: bool = False
) -> EngineVerdicts:
    """What the engine says of the jobs with these `ids`, of which `jobs` are those that compile."""
    if command.only is not None:
        ids = [id for id in ids if id in command.only]
        jobs = [job for job in jobs if job.point.id in command.only]
    verdicts = EngineVerdicts()
    outcomes: dict[str, list[Outcome]] = {id: [] for id in ids}
    for job, worker, answer in ask(command, jobs, is_preview=is_preview):
        id = job.point.id
        outcomes.setdefault(id, []).append(answer["outcome"])
        if answer["outcome"] == "refused":
            finding = finding_of(job, worker, answer, ran_the_image=command.runs_the_image)
            verdicts.findings += reaching([finding], id)
        elif answer["text"]:
            lead = (
                "accepted, but its model was not built" if answer["outcome"] == "accepted" else "not judged"
            )
            reason = f"{lead}: {' '.join(answer['text'].split())[:400]}"
            verdicts.gaps.setdefault(reason, []).append(id)
    compiled = {job.point.id for job in jobs}
    for id, own in outcomes.items():
        verdicts.outcomes[id] = min(own, key=_WORST_FIRST.index, default="not-judged")
        if not own:
            reason = "has no workers" if id in compiled else "does not compile"
            verdicts.gaps.setdefault(f"not judged: the job {reason}", []).append(id)
    verdicts.gaps = {reason: list(dict.fromkeys(own)) for reason, own in verdicts.gaps.items()}
    return verdicts


def ask(command: EngineCommand, jobs: Sequence[Job], *, is_preview: bool = False) -> Iterator[AskedWorker]:
    """The answer for each worker, on each type of GPU that it may get, in the order of the jobs.

    With `is_preview` the jobs have another image than their recipes name.
    """
    configs = ModelConfigs(command.models)
    batches: dict[tuple[str, ...], dict[str, Inquiry]] = defaultdict(dict)
    asked: list[tuple[Job, Worker, tuple[tuple[str, ...], str] | Answer]] = []
    for job in jobs:
        questions = JobQuestions(job, command.root, configs)
        for worker in job_workers(job).values():
            image = str(worker.image.value)
            for gpu in dict.fromkeys(worker.around.gpus):
                try:
                    inquiry = questions.about(worker, gpu)
                    words = command.words(image, image if is_preview else questions.container(worker))
                except NotAsked as reason:
                    asked.append((job, worker, not_judged(str(reason))))
                    continue
                key = json.dumps([inquiry.question, inquiry.lacking], sort_keys=True)
                batches[words].setdefault(key, inquiry)
                asked.append((job, worker, (words, key)))

    answers = _answers(command, batches)
    for job, worker, place in asked:
        answer = answers[place] if isinstance(place, tuple) else place
        yield AskedWorker(job, worker, _hiding_secrets(answer, worker))


def _answers(
    command: EngineCommand, batches: dict[tuple[str, ...], dict[str, Inquiry]]
) -> dict[tuple[tuple[str, ...], str], Answer]:
    """Run each distinct command once, with all of its questions."""
    answers: dict[tuple[tuple[str, ...], str], Answer] = {}
    total = sum(map(len, batches.values()))
    report = command.progress or (lambda *_: None)
    for words, batch in batches.items():
        report(len(answers), total)
        keys, inquiries = list(batch), list(batch.values())
        folders = {key: folder for inquiry in inquiries for key, folder in inquiry.folders.items()}
        for number, answer in session.answers(words, [inquiry.question for inquiry in inquiries], folders):
            answer["text"] = answer["text"] or inquiries[number].lacking
            answers[words, keys[number]] = answer
            report(len(answers), total)
    return answers


def _hiding_secrets(answer: Answer, worker: Worker) -> Answer:
    """An engine may quote its arguments."""
    secrets: list[str] = []
    for key, node in worker.role.args.items():
        for value in node.plain if isinstance(node.plain, list) else [node.plain]:
            secrets += [str(value)] if is_secret(str(key)) else secrets_in(str(value))
    return answer | {"text": without_secrets(answer["text"], filter(None, secrets))}
