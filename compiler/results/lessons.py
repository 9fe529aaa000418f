"""What a run showed, as records for a project to keep: footprints, and failures that a retry cannot help.

Each is a file, named by what it is about. So a later run replaces it, and two people's runs merge in git.
`schemas/run-record.schema.json` has the form.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ..catalog.checkpoints.gpus import known_gpu
from ..files.write.atomic import writing
from ..files.write.own import is_intact, write_own_file
from ..files.write.text import Emitter
from ..model.diagnostics import Diagnostic, collecting, printable
from ..model.image import is_alias
from ..model.recipe import Role
from ..model.secrets import hidden, without_secrets
from ..model.values import digest, dotted
from ..model.worker_identity import parallel_sizes, weight_arguments, worker_identities
from .causes import role_of
from .folder import MOUNTS
from .footprints import measured_gib
from .jobs import JudgedJob
from .report import Results

_VERSION = 1


class Lesson(NamedTuple):
    file_name: str
    record: dict[str, Any]
    summary: str


class Lessons(NamedTuple):
    learnt: list[Lesson]
    doubted: list[Lesson]
    """Failures at start-up of workers that came up in another job."""
    disproved: list[str]
    """The names of the records of start-up failures whose workers came up in this run."""


def lessons_of(report: Results) -> Lessons:
    """A worker that has served is not recorded as one that cannot start: something else stopped its twin."""
    served = {
        _startup_file_name(job, role)
        for job in report.jobs
        if any(result.valid for result in job.results)
        for role in job.gpus
    }
    lessons = {}
    for job in report.jobs:
        for lesson in (*_footprints(job, report.path), *_failures(job, report.path)):
            lessons[lesson.file_name] = lesson
    learnt = [lesson for name, lesson in lessons.items() if name not in served]
    return Lessons(learnt, [lesson for name, lesson in lessons.items() if name in served], sorted(served))


def store(lessons: Lessons, folder: Path, faults: list[Diagnostic]) -> tuple[list[Lesson], list[Path]]:
    """Write and delete records, but none that a person has edited. Returns those of each kind."""
    written, deleted = [], []
    for lesson in lessons.learnt:
        with collecting(faults):
            text = f"# Made by infx catalog run.\n{Emitter().mapping(lesson.record)}"
            write_own_file(folder / lesson.file_name, text.encode())
            written.append(lesson)
    for path in (folder / name for name in lessons.disproved):
        if os.path.lexists(path):
            with collecting(faults), writing(path):
                if is_intact(path.read_bytes()):
                    path.unlink()
                    deleted.append(path)
    return written, deleted


def _setup(job: JudgedJob) -> dict[str, str]:
    """What the cluster made of the recipe's names."""
    gpu = known_gpu(job.folder.gpu)
    setup = {
        "gpu": gpu.name if gpu else job.folder.gpu.lower(),
        "image": job.folder.image,
        "checkpoint": job.folder.checkpoint,
    }
    return {key: without_secrets(value) for key, value in setup.items() if value}


def _heading(job: JudgedJob, run: Path, log: Path | None, line: int | None = None) -> dict[str, Any]:
    place = os.path.relpath(
        log or run, Path(os.path.realpath(run) if log and log.is_absolute() else run).parent
    )
    return {
        "version": _VERSION,
        "job": printable(job.id),
        "log": printable(f"{place}:{line}" if line else place),
        **_setup(job),
    }


def _footprints(job: JudgedJob, run: Path) -> Iterator[Lesson]:
    gpu = _setup(job).get("gpu")
    for role in job.folder.recipe.working if gpu and job.model else ():
        for log in (log for log in job.folder.logs if role_of(log) == role.name):
            if figures := measured_gib(job.folder, role, log, str(gpu)):
                yield _footprint(job, role, _heading(job, run, log), figures)
                break


def _footprint(job: JudgedJob, role: Role, heading: dict[str, Any], figures: dict[str, float]) -> Lesson:
    image = str(role.container.value if role.container else role.recipe.tree.read("model", "container"))
    subject = {"model": job.model, "engine": role.engine.name, "gpu": heading["gpu"], **parallel_sizes(role)}
    subject["image"] = heading.get("image", image) if is_alias(image) else without_secrets(image)
    arguments = digest(weight_arguments(role))
    model = re.sub(r"[^\w.-]+", "-", job.model.rstrip("/").rpartition("/")[2], flags=re.ASCII)[:60]
    name = f"footprint-{model}-{digest([subject, arguments, 'draft-gib' in figures])}.yaml"
    summary = (
        f"{job.model} took {figures['weights-gib']:g} of {figures['free-gib']:g} GiB "
        f"on each {heading['gpu']}, at TP {subject['tp']}"
    )
    return Lesson(name, heading | {"footprint": subject | figures, "arguments": arguments}, summary)


def _startup_file_name(job: JudgedJob, role: str) -> str:
    mounts = [job.folder.written.read(key) for key in MOUNTS]
    return f"failure-{digest([worker_identities(job.folder.recipe)[role], _setup(job), mounts])}.yaml"


def _failures(job: JudgedJob, run: Path) -> Iterator[Lesson]:
    cause, recipe = job.cause, job.folder.recipe
    workers = worker_identities(recipe)
    if cause is None or cause.retry != "no" or not workers:
        return
    is_under_load = cause.is_under_load or bool(job.results)
    role = cause.role if cause.is_workers_own and cause.role in workers else None
    failure: dict[str, Any] = {
        "kind": cause.kind,
        "text": printable(cause.text),
        "workers": {role: workers[role]} if role else workers,
        "at-startup": bool(role) and not is_under_load,
        "change": {remedy.path: remedy.direction for remedy in cause.changes},
    }
    # A mount may patch the engine, or bring a file that was missing.
    deciding = [(key,) for key in MOUNTS] + ([] if failure["at-startup"] else list(cause.deciding_paths))
    failure["values"] = {
        dotted(path): digest(hidden(path, job.folder.written.read(*path))) for path in deciding
    }
    if role and failure["at-startup"]:
        name = _startup_file_name(job, role)
    else:
        failure["load"] = _load(job) if is_under_load else {}
        name = f"failure-{digest([failure['workers'], failure['values'], failure['load'], _setup(job)])}.yaml"
    record = _heading(job, run, cause.log, cause.line) | {"failure": failure}
    yield Lesson(name, record, f"{job.id} failed with {cause.kind}")


def _load(job: JudgedJob) -> dict[str, int]:
    """The lengths, and the lowest concurrency that the job did not get through."""
    passed = {result.conc for result in job.results if result.valid}
    isl, osl = job.folder.lengths
    concurrency = min((conc for conc in job.folder.concurrencies if conc not in passed), default=None)
    load = {"isl": isl, "osl": osl, "concurrency": concurrency or max(job.folder.concurrencies, default=None)}
    return {key: value for key, value in load.items() if value is not None}
